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

// The narrowest request under which the denials in `facts` would not have happened.
Widening NarrowestRequest(const SandboxFacts& facts, const Standing& standing);

}  // namespace paddock
