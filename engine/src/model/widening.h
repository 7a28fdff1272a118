// What may be asked for or granted. Paths are resolved, and `visible` is the session's read-only
// rules with their links followed, so nothing here looks at the disk.
#pragma once

#include "engine/src/model/records.h"

namespace paddock {

// Whether `path` may be made writable. Fails with kStateExposed or kInvalidArguments.
[[nodiscard]] Status CheckGrantable(const fs::path& path, const Roots& roots,
                                    const Confinement& visible);

// Whether making `path` writable would change `confinement`.
bool Widens(const Confinement& confinement, const fs::path& path);

// Whether a process under `one` can do anything that one under `other` cannot.
bool IsWider(const Confinement& one, const Confinement& other);

// Fails with kEscalationOutOfBounds if the session is isolated, and `request` would let it out.
[[nodiscard]] Status CheckInBounds(const Widening& request, const Site& site);

// The parts of `request` that go beyond `present`.
[[nodiscard]] Result<Widening> WiderParts(const Widening& request, const Confinement& present,
                                          const Roots& roots, const Confinement& visible);

}  // namespace paddock
