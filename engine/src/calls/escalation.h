// The checks that look back over the log before a person is asked.
#pragma once

#include <string>
#include <vector>

#include "engine/src/policy/turn.h"
#include "engine/src/records/records.h"

namespace paddock {

// The denials that ground `request`: those of a failed confined run of this command, or of a path
// or host that it asks for, or else any in this turn. A failed run may have none. Absent if
// nothing grounds it.
[[nodiscard]] Result<std::optional<std::vector<Denial>>> FindGrounds(const SessionView& log,
                                                                     const Turn& turn,
                                                                     const Widening& request,
                                                                     const std::string& subject);

[[nodiscard]] Result<bool> WasRejected(const SessionView& log, const Turn& turn,
                                       const std::string& subject);

}  // namespace paddock
