#include "sandbox/src/backends/environment.h"

#include <fnmatch.h>

#include <array>

#include "events/src/base/strings.h"

namespace paddock {
namespace {

// clang-format off
constexpr auto kPassedVariables = std::to_array<const char*>({
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "LC_*", "TZ",
    "XDG_CONFIG_HOME", "XDG_DATA_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR",
    // Where toolchains live.
    "ANDROID_HOME", "ASDF_DIR", "ASDF_DATA_DIR", "BUN_INSTALL", "CARGO_HOME", "CONDA_PREFIX",
    "DOTNET_ROOT", "GEM_HOME", "GEM_PATH", "GOPATH", "GOROOT", "GRADLE_HOME", "GRADLE_USER_HOME",
    "JAVA_HOME", "M2_HOME", "MAVEN_HOME", "NVM_DIR", "PNPM_HOME", "PYENV_ROOT", "PYENV_VERSION",
    "RBENV_ROOT", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "SDKMAN_DIR", "VIRTUAL_ENV", "VOLTA_HOME",
});

constexpr auto kInjectingPrefixes = std::to_array<std::string_view>({
    "LD_", "DYLD_", "BASH_", "GCONV_PATH", "GLIBC_TUNABLES", "SHELLOPTS", "BASHOPTS", "PS4",
    "PYTHON", "PERL", "RUBY", "NODE_",
});
// clang-format on

}  // namespace

Environment PassedEnvironment(const char* const* host, const SandboxOptions& options) {
  Environment passed;
  for (; host != nullptr && *host != nullptr; ++host) {
    const std::string_view entry = *host;
    const size_t equals = entry.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string name(entry.substr(0, equals));
    const auto matches = [&](const std::string& pattern) {
      return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
    };
    if (std::ranges::any_of(kPassedVariables, matches) ||
        std::ranges::any_of(options.env_pass, matches)) {
      passed.emplace(name, entry.substr(equals + 1));
    }
  }
  return passed;
}

Environment CommandEnvironment(Environment passed, const SandboxOptions& options,
                               const Confinement& confinement) {
  Environment environment = std::move(passed);
  environment.emplace("PATH", "/usr/local/bin:/usr/bin:/bin");
  environment.emplace("TERM", "dumb");
  for (const char* pager : {"PAGER", "GIT_PAGER", "MANPAGER"}) environment[pager] = "cat";
  environment["GIT_TERMINAL_PROMPT"] = "0";
  // These two stop errands that would be refused, and taken for denials.
  environment["npm_config_update_notifier"] = "false";
  if (confinement.mode == Mode::kReadOnly) environment["GIT_OPTIONAL_LOCKS"] = "0";
  if (!confinement.scratch.empty()) {
    environment["TMPDIR"] = TemporaryDirectory(confinement);
    environment["XDG_CACHE_HOME"] = confinement.scratch / "cache";
    environment["npm_config_cache"] = confinement.scratch / "cache/npm";
  }
  for (const auto& [name, value] : options.env_set) environment[name] = value;
  return environment;
}

std::filesystem::path TemporaryDirectory(const Confinement& confinement) {
  return confinement.scratch.empty() ? confinement.scratch : confinement.scratch / "tmp";
}

bool InjectsCode(std::string_view name) {
  return name == "ENV" || std::ranges::any_of(kInjectingPrefixes, [&](std::string_view prefix) {
           return name.starts_with(prefix);
         });
}

}  // namespace paddock
