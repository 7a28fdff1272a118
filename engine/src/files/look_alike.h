// Names that a person or a model takes for one another.
#pragma once

#include <optional>
#include <string>

#include "sandbox/src/fence/fence.h"

namespace paddock {

// For a `place` that does not exist: a readable one whose names differ from its own only in case,
// spacing, accents, Unicode normal form or the style of a quote or a dash.
std::optional<fs::path> FindLookAlike(const Fence& fence, const Location& place);

// `path`, and if it is not all ASCII also its escapes, since that is where the difference hides.
std::string SpeltOut(const fs::path& path);

// `error`, and if that says that `path` was not found, the question whether its look-alike is
// meant.
Error WithLookAlike(Error error, const Fence& fence, const fs::path& path);

// Fence::Find, with that question.
[[nodiscard]] Result<Location> FindOrSuggest(const Fence& fence, const fs::path& path);

}  // namespace paddock
