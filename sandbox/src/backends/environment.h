// What a command finds in its environment. Pure functions.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include <paddock/sandbox.h>

namespace paddock {

using Environment = std::map<std::string, std::string>;

// The variables of `host`, a null-terminated array, that the allow-list or `options` pass.
Environment PassedEnvironment(const char* const* host, const SandboxOptions& options);

// `passed`, overlaid with Paddock's own settings and then with those of `options`.
Environment CommandEnvironment(Environment passed, const SandboxOptions& options,
                               const Confinement& confinement);

// Where TMPDIR points. Empty without a scratch directory.
std::filesystem::path TemporaryDirectory(const Confinement& confinement);

// Whether the variable makes a shell, an interpreter or the loader run code of its choosing, and
// so must not reach a runner, which is outside the confinement.
bool InjectsCode(std::string_view name);

}  // namespace paddock
