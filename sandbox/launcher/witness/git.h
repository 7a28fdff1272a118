// Git changes its configuration by renaming config.lock over it, which the mount that protects the
// file refuses. The launcher makes the routine changes itself.
#pragma once

#include <string>

#include "sandbox/launcher/protocol.h"

namespace paddock::launcher {

// Puts the plan's git_config in kGitConfigFd. Call it before the mounts are made.
void OpenGitConfig(const Plan& plan);

// Does what renaming `from` to the protected `to` would, if `from` is its lock file and holds the
// same bytes or a routine change. Otherwise changes nothing and returns false.
bool CommitLockFile(const Plan& plan, const std::string& from, const std::string& to);

}  // namespace paddock::launcher
