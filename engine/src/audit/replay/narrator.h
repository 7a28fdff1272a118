// Puts a session's events into words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include <paddock/audit.h>

#include "engine/src/audit/base/fields.h"

namespace paddock {

// ", by" and the event's actor. Empty if it names none.
std::string ByWhom(const Fields& fields);

class Narrator {
 public:
  // Takes each event in turn. Absent for one that is not Paddock's own, or not worth a line.
  std::optional<TimelineEntry> Tell(const Event& event);

 private:
  Result<TimelineEntry> TellOfCall(const Event& event);
  TimelineEntry TellOfSession(const Event& event) const;

  Fields fields_;
  struct OpenCall {
    std::int64_t seq = 0;
    std::size_t summary_bytes = 0;
    int ends_to_come = 1;  // Its result, and that of a job.
  };
  std::map<std::string, OpenCall> calls_;
};

}  // namespace paddock
