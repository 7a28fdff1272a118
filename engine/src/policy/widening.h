// Requests for more access: what may be asked for, and the least that would answer a denial.
#pragma once

#include <optional>
#include <string>

#include "engine/src/policy/standing.h"

namespace paddock {

// Whether the resolved `path` may be approved or granted. Fails with kStateExposed or
// kInvalidArguments.
[[nodiscard]] Status CheckGrantable(const fs::path& path, const Standing& standing);

// Whether making the resolved `path` writable would change `confinement`.
bool Widens(const Confinement& confinement, const fs::path& path);

// The parts of `request` that go beyond `present`, with its absolute paths resolved to what exists.
[[nodiscard]] Result<Widening> WiderParts(const Widening& request, const Confinement& present,
                                          const Standing& standing);

// The narrowest request under which `denials`, met under `present`, would not have happened. It
// includes what `present` had by an approval, which the retry would otherwise lose.
Widening NarrowestRequest(const std::vector<Denial>& denials, const Confinement& present,
                          const Standing& standing);

}  // namespace paddock
