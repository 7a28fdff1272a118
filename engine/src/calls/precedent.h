// What a session's past says about a request, before a person is asked.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/src/model/session_policy.h"

namespace paddock {

struct Precedent {
  // The denials that ground it: those of a failed confined run of this command, or of a path or
  // host that it asks for, or else any in this turn. A failed run may have none. Absent if nothing
  // grounds it.
  std::optional<std::vector<Denial>> grounds;
  std::vector<fs::path> denied_directories;  // Of its missing paths, those whose mkdir was denied.
  std::optional<std::string> rejected_by;    // In this turn.
};

// `subject` is Subject::exact. An empty request, which is the command gate's, needs no grounds.
[[nodiscard]] Result<Precedent> LoadPrecedent(const SessionView& log, const SessionPolicy& session,
                                              const Widening& request,
                                              const std::vector<fs::path>& missing,
                                              const std::string& subject);

}  // namespace paddock
