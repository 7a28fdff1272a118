// What a Confinement allows at a path. The backends, the witness and the fence must agree with it.
#pragma once

#include <paddock/confinement.h>

#include "events/src/base/paths.h"

namespace paddock {

// Ordered from strict to lax.
enum class Access { kHidden, kRead, kWrite };

// `path` is absolute and resolved. Goes by the text of the paths alone.
Access AccessAt(const Confinement& confinement, const fs::path& path);

}  // namespace paddock
