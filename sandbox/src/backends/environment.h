// What a command finds in its environment. One table in environment.cc has every variable.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/sandbox.h>

#include "sandbox/src/policy/temporary.h"

namespace paddock {

using Environment = std::map<std::string, std::string>;

inline constexpr std::string_view kNpmCache = "cache/npm";  // In the scratch directory.

// The variables of `host`, a null-terminated array, that the table or `options` have a use for.
Environment PassedEnvironment(const char* const* host, const SandboxOptions& options);

// `passed` as the table changes it for one command, overlaid with the variables that `options`
// set. Looks at the disk for installed programs.
Environment CommandEnvironment(Environment passed, const SandboxOptions& options,
                               const Confinement& confinement, const fs::path& tmpdir);

// Adds the variables of the call's own `proxy`, if it has one. Then tells Node and the JVM, which
// do not read the usual variables, of the proxy and the temporary directory.
void CompleteEnvironment(Environment& environment, const Confinement& confinement,
                         const Environment& proxy);

// What the variables for certificate authorities name in `passed`.
std::vector<fs::path> CertificatePaths(const Environment& passed);

// Points every program that has a variable for it to the certificates in `bundle`. wget has none,
// and is given the settings file `wgetrc`.
void TrustOnly(Environment& environment, const std::string& bundle, const std::string& wgetrc);

// Whether the sandbox sets this variable or passes it on, or a shell or the loader depends on it.
bool IsManagedVariable(const std::string& name);

// Whether the variable makes a shell, an interpreter or the loader run code of its choosing, and
// so must not reach a runner, which is outside the confinement.
bool InjectsCode(std::string_view name);

// Empty if the variable is not set.
std::string ValueOf(const Environment& environment, const std::string& name);

}  // namespace paddock
