// Puts a session's events into words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include <paddock/audit.h>

#include "engine/src/audit/replay/logged_changes.h"
#include "engine/src/model/records.h"

namespace paddock {

// ", by" and the actor. Empty if it names nobody.
std::string ByWhom(const Actor& actor);

class Narrator {
 public:
  // Without `diffs` it passes over session/changed.
  explicit Narrator(AuditDiffs* diffs = nullptr) : diffs_(diffs) {}

  // Takes each event in turn. Absent for one that is not Paddock's own, or not worth a line.
  std::optional<TimelineEntry> Tell(const Event& event);

 private:
  // Numbers the entry by its call.
  void Relate(const Event& event, const Record& record, TimelineEntry& entry);

  struct ShownCall {
    std::int64_t seq = 0;
    std::size_t summary_bytes = 0;
    int ends_to_come = 1;  // Its result, and that of a job.
  };
  std::map<std::string, ShownCall, std::less<>> calls_;
  AuditDiffs* diffs_;
};

}  // namespace paddock
