// Tells a session's events in turn, and relates each to its call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include <paddock/audit.h>

#include "engine/src/audit/replay/logged_changes.h"
#include "engine/src/model/session_policy.h"

namespace paddock {

class Narrator {
 public:
  // Without `diffs` it passes over session/changed.
  explicit Narrator(AuditDiffs* diffs = nullptr) : diffs_(diffs) {}

  // Takes each event in turn. Absent for one that is not worth a line.
  std::optional<TimelineEntry> Tell(const Event& event);

  // The seqs of the calls whose result, or whose job's end, has not come.
  std::set<std::int64_t> Unended() const;

 private:
  TimelineEntry Word(const Event& event, const Record& record);
  // Numbers the entry by its call.
  void Relate(const Event& event, const Record& record, TimelineEntry& entry);

  struct ShownCall {
    std::int64_t seq = 0;
    std::size_t summary_bytes = 0;
    int ends_to_come = 1;  // Its result, and that of a job.
    int hooks = 0;         // That are running.
  };
  std::map<std::string, ShownCall, std::less<>> calls_;
  std::set<std::int64_t> abandoned_;  // Calls that were open at a fork mark.
  AuditDiffs* diffs_;
  SessionPolicy policy_;
  std::int64_t turn_ = 0;
};

}  // namespace paddock
