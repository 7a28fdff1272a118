// What a session is given for life, beyond its workspace: isolation, variables, roots and limits.
#pragma once

#include <functional>

#include <paddock/engine.h>

#include "engine/src/model/records.h"

namespace paddock {

// The backend that commands would run under, if any. Blocks.
using BackendProbe = std::function<std::optional<Backend>()>;

// Puts what `options` ask for into `header`, which has what the session inherits, and checks it
// against this machine. Looks at the disk.
[[nodiscard]] Status ApplyTenancy(const SessionOptions& options, const Roots& roots,
                                  const BackendProbe& probe, Header& header);

// Whether an isolated session's own directories are apart from what others read. Needs no disk.
[[nodiscard]] Status CheckApartFromSystem(const Site& site, const Roots& roots);

}  // namespace paddock
