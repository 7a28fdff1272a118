#pragma once

#include <string_view>

namespace paddock::gate {

// Whether the relative `path` matches `pattern`, component by component. "**" stands for any number
// of components, and at the end for at least one. Within a component, *, ? and [...] mean what
// they do to a shell, and also match a leading dot. A pattern that ends in a slash means all that
// the directory holds.
bool MatchesGlob(std::string_view pattern, std::string_view path);

}  // namespace paddock::gate
