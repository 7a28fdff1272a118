// The changes that a command may make to a protected .git/config. Pure, and compiled into the
// launcher too.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace paddock {

// Whether a command could write to the repository at a local path, and so give it hooks.
using IsWritablePath = std::function<bool(const std::string&)>;

// Whether the text `after` differs from `before` only in upstreams that name a remote, renamed and
// deleted branches, new remotes and submodules with plain URLs, and the user's name and address.
bool IsRoutineGitChange(std::string_view before, std::string_view after,
                        const IsWritablePath& is_writable);

}  // namespace paddock
