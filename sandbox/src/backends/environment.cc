#include "sandbox/src/backends/environment.h"

#include <fnmatch.h>

#include <array>
#include <charconv>

#include "events/src/base/strings.h"
#include "sandbox/src/backends/jvm.h"
#include "sandbox/src/policy/access.h"
#include "sandbox/src/policy/view.h"

namespace paddock {
namespace {

struct Variables {
  enum Source {
    kEngine,        // The engine's own value.
    kLocale,        // The same, even for an isolated command.
    kCertificates,  // The same, and it names a file or a directory.
    kProxy,         // The same without its login, where the network is the host's.
    kInstalled,     // The same, or else the directory `value` of the user's cache, if it exists.
    kScratch,       // The path `value` in the scratch directory.
    kOwnFile,       // A file in the scratch directory, named after the variable.
    kDefault,       // `value`, unless the variable is passed.
    kFixed,         // Always `value`.
    kReadOnly,      // `value`, under Mode::kReadOnly.
  };
  bool ReadsTheEngines() const {
    return source != kDefault && source != kFixed && source != kReadOnly && source != kOwnFile;
  }

  Source source;
  std::string_view names;  // Parted by spaces. Under kEngine one may end in "*".
  std::string_view value = {};
};

constexpr auto kVariables = std::to_array<Variables>({
    {Variables::kDefault, "PATH", "/usr/local/bin:/usr/bin:/bin"},
    {Variables::kEngine, "PATH HOME SHELL XDG_CONFIG_HOME XDG_DATA_HOME"},
    {Variables::kLocale, "USER LOGNAME LANG LANGUAGE LC_* TZ"},
    // Where toolchains live.
    {Variables::kEngine,
     "ANDROID_HOME ASDF_DIR ASDF_DATA_DIR BUN_INSTALL CARGO_HOME CONDA_PREFIX DOTNET_ROOT GEM_HOME "
     "GEM_PATH GOMODCACHE GOPATH GOROOT GRADLE_HOME GRADLE_USER_HOME JAVA_HOME M2_HOME MAVEN_HOME "
     "NVM_DIR PNPM_HOME PUPPETEER_CACHE_DIR PUPPETEER_EXECUTABLE_PATH PYENV_ROOT PYENV_VERSION "
     "RBENV_ROOT RUSTUP_HOME RUSTUP_TOOLCHAIN SDKMAN_DIR VIRTUAL_ENV VOLTA_HOME"},

    // A company's certificate authority and its proxy.
    {Variables::kCertificates,
     "SSL_CERT_FILE SSL_CERT_DIR AWS_CA_BUNDLE BUNDLE_SSL_CA_CERT CARGO_HTTP_CAINFO "
     "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE COMPOSER_CAFILE CONDA_SSL_VERIFY CURL_CA_BUNDLE DENO_CERT "
     "GIT_SSL_CAINFO GIT_SSL_CAPATH GRPC_DEFAULT_SSL_ROOTS_FILE_PATH HEX_CACERTS_PATH "
     "HTTPLIB2_CA_CERTS NIX_SSL_CERT_FILE NODE_EXTRA_CA_CERTS NPM_CONFIG_CAFILE npm_config_cafile "
     "PIP_CERT REQUESTS_CA_BUNDLE YARN_HTTPS_CA_FILE_PATH"},
    {Variables::kEngine, "DENO_TLS_CA_STORE NODE_USE_SYSTEM_CA UV_NATIVE_TLS"},
    {Variables::kProxy,
     "http_proxy HTTP_PROXY https_proxy HTTPS_PROXY ftp_proxy FTP_PROXY all_proxy ALL_PROXY "
     "no_proxy NO_PROXY"},

    // Nobody sits at an editor, a pager or a prompt, and output is read as it comes.
    {Variables::kDefault, "TERM", "dumb"},
    {Variables::kFixed, "EDITOR VISUAL", "true"},
    {Variables::kFixed, "PAGER GIT_PAGER MANPAGER", "cat"},
    {Variables::kFixed, "GIT_TERMINAL_PROMPT", "0"},
    {Variables::kDefault, "GIT_ASKPASS", ""},
    {Variables::kFixed, "GCM_INTERACTIVE", "never"},
    {Variables::kFixed, "PYTHONUNBUFFERED", "1"},

    // These stop errands that would be refused, and taken for denials.
    {Variables::kFixed, "npm_config_update_notifier", "false"},
    {Variables::kReadOnly, "GIT_OPTIONAL_LOCKS", "0"},
    {Variables::kOwnFile,
     "HISTFILE LESSHISTFILE MYSQL_HISTFILE NODE_REPL_HISTORY PSQL_HISTORY PYTHON_HISTORY "
     "REDISCLI_HISTFILE SQLITE_HISTORY"},

    // Caches move to where they can be written. Programs that were installed in one stay in sight.
    {Variables::kInstalled, "PLAYWRIGHT_BROWSERS_PATH", "ms-playwright"},
    {Variables::kInstalled, "CYPRESS_CACHE_FOLDER", "Cypress"},
    {Variables::kInstalled, "COREPACK_HOME", "node/corepack"},
    {Variables::kScratch, "XDG_CACHE_HOME", "cache"},
    {Variables::kScratch, "npm_config_cache", kNpmCache},
});

// These outrank the user's configuration. Unlike GIT_EDITOR, they yield to a command's `git -c`.
constexpr std::array kGitEditorSettings{"core.editor", "sequence.editor"};

constexpr auto kInjectingPrefixes = std::to_array<std::string_view>(
    {"LD_", "DYLD_", "BASH_", "GCONV_PATH", "GLIBC_TUNABLES", "SHELLOPTS", "BASHOPTS", "PS4",
     "PYTHON", "PERL", "RUBY", "NODE_", "JAVA_TOOL_OPTIONS"});

bool MatchesAnyGlob(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

// The row that has a use for the engine's own value of a variable, or null.
const Variables* RowOf(const std::string& name) {
  for (const Variables& row : kVariables) {
    if (!row.ReadsTheEngines()) continue;
    for (const std::string_view pattern : Split(row.names, ' ')) {
      const std::string_view stem = pattern.substr(0, pattern.find('*'));
      if (stem == pattern ? name == stem : name.starts_with(stem)) return &row;
    }
  }
  return nullptr;
}

// The user's name goes too, since it is often a token. A password may hold any character.
std::string WithoutLogin(std::string url) {
  const size_t at = url.rfind('@');
  if (at == std::string::npos) return url;
  const size_t colon = url.find(':');
  const size_t start = colon < at && url.compare(colon, 3, "://") == 0 ? colon + 3 : 0;
  return url.erase(start, at + 1 - start);
}

fs::path UsersCache(const Environment& passed) {
  const fs::path cache = ValueOf(passed, "XDG_CACHE_HOME");
  return cache.is_absolute() ? cache : fs::path(ValueOf(passed, "HOME")) / ".cache";
}

bool IsInSight(const Confinement& confinement, const fs::path& directory) {
  std::error_code error;
  return directory.is_absolute() && fs::is_directory(directory, error) &&
         AccessAt(confinement, Resolved(directory)) != Access::kHidden;
}

void ApplyRow(const Variables& row, const std::string& name, const SandboxOptions& options,
              const Confinement& confinement, Environment& environment) {
  switch (row.source) {
    case Variables::kEngine:
    case Variables::kLocale:
    case Variables::kCertificates:
      break;
    case Variables::kProxy:
      if (confinement.network != Network::kHost && confinement.mode != Mode::kDangerFullAccess &&
          !MatchesAnyGlob(options.env_pass, name)) {
        environment.erase(name);
      }
      break;
    case Variables::kDefault:
      environment.emplace(name, row.value);
      break;
    case Variables::kInstalled:
      if (const fs::path path = UsersCache(environment) / row.value; IsInSight(confinement, path)) {
        environment.emplace(name, path);
      }
      break;
    case Variables::kFixed:
      environment[name] = row.value;
      break;
    case Variables::kReadOnly:
      if (confinement.mode == Mode::kReadOnly) environment[name] = row.value;
      break;
    case Variables::kScratch:
      if (!confinement.scratch.empty()) environment[name] = confinement.scratch / row.value;
      break;
    case Variables::kOwnFile:
      if (!confinement.scratch.empty()) environment.emplace(name, confinement.scratch / name);
      break;
  }
}

// Whether an isolated command gets a variable of the engine's.
bool Crosses(const std::string& name, const std::string& value, const SandboxOptions& options,
             const Confinement& confinement) {
  if (MatchesAnyGlob(options.env_pass, name)) return true;
  const Variables* const row = RowOf(name);
  if (row == nullptr) return false;
  if (row->source != Variables::kCertificates)
    return row->source == Variables::kLocale || row->source == Variables::kProxy;
  return confinement.image.empty() && AccessAt(confinement, Resolved(value)) == Access::kRead;
}

// After any settings that the operator gives git in the same way.
void SilenceGitEditors(Environment& environment) {
  std::string& count_text = environment["GIT_CONFIG_COUNT"];
  unsigned count = 0;
  std::from_chars(count_text.data(), count_text.data() + count_text.size(), count);
  for (const char* setting : kGitEditorSettings) {
    environment[Cat("GIT_CONFIG_KEY_", count)] = setting;
    environment[Cat("GIT_CONFIG_VALUE_", count++)] = "true";
  }
  count_text = Cat(count);
}

void PrependOptions(Environment& environment, const std::string& name, std::string options) {
  if (options.empty()) return;
  std::string& value = environment[name];
  value = value.empty() ? std::move(options) : Cat(options, " ", value);
}

}  // namespace

Environment PassedEnvironment(const char* const* host, const SandboxOptions& options) {
  Environment passed;
  for (; host != nullptr && *host != nullptr; ++host) {
    const std::string_view entry = *host;
    const size_t equals = entry.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string name(entry.substr(0, equals));
    const std::string value(entry.substr(equals + 1));
    if (Contains(options.secret_variables, name)) continue;
    if (MatchesAnyGlob(options.env_pass, name)) {
      passed.emplace(name, value);
    } else if (name == "JAVA_TOOL_OPTIONS") {
      PrependOptions(passed, name, JvmTrustStoreOptions(value));
    } else if (const Variables* row = RowOf(name)) {
      passed.emplace(name, row->source == Variables::kProxy ? WithoutLogin(value) : value);
    }
  }
  return passed;
}

Environment CommandEnvironment(Environment passed, const SandboxOptions& options,
                               const Confinement& confinement, const fs::path& tmpdir) {
  Environment environment = std::move(passed);
  std::erase_if(environment, [&](const auto& variable) {
    return confinement.isolated && !Crosses(variable.first, variable.second, options, confinement);
  });
  if (!confinement.home.empty()) {
    for (const char* name : {"XDG_CONFIG_HOME", "XDG_DATA_HOME"}) environment.erase(name);
  }
  for (const Variables& row : kVariables) {
    for (const std::string_view name : Split(row.names, ' ')) {
      ApplyRow(row, std::string(name), options, confinement, environment);
    }
  }
  if (!tmpdir.empty()) environment["TMPDIR"] = tmpdir;
  for (const auto& [name, value] : options.env_set) environment[name] = value;
  if (!confinement.home.empty()) environment["HOME"] = confinement.home;
  if (PrivateDirectories(confinement).contains("/tmp")) environment["TMPDIR"] = "/tmp";
  for (const auto& [name, value] : confinement.env) environment[name] = value;
  SilenceGitEditors(environment);
  return environment;
}

void CompleteEnvironment(Environment& environment, const Confinement& confinement,
                         const Environment& proxy) {
  for (const auto& [name, value] : proxy) environment[name] = value;
  const auto either_case = [&](const std::string& upper) {
    const std::string value = ValueOf(environment, AsciiLower(upper));
    return value.empty() ? ValueOf(environment, upper) : value;
  };
  JvmSettings jvm{.http_proxy = either_case("HTTP_PROXY"),
                  .https_proxy = either_case("HTTPS_PROXY"),
                  .no_proxy = either_case("NO_PROXY"),
                  .proxies_loopback = !proxy.empty()};
  if (!jvm.http_proxy.empty() || !jvm.https_proxy.empty()) {
    environment.emplace("NODE_USE_ENV_PROXY", "1");
    PrependOptions(environment, "MAVEN_OPTS", std::string(kMavenProxyOptions));
  }
  // A JVM announces these options on stderr, so it gets none that it can do without.
  if (AccessAt(confinement, "/tmp") != Access::kWrite) jvm.tmpdir = ValueOf(environment, "TMPDIR");
  if (!confinement.home.empty()) jvm.home = ValueOf(environment, "HOME");
  PrependOptions(environment, "JAVA_TOOL_OPTIONS", JvmOptions(jvm));
}

std::vector<fs::path> CertificatePaths(const Environment& passed) {
  std::vector<fs::path> paths;
  for (const auto& [name, value] : passed) {
    const Variables* row = RowOf(name);
    if (row != nullptr && row->source == Variables::kCertificates) paths.emplace_back(value);
  }
  return paths;
}

void TrustOnly(Environment& environment, const std::string& bundle, const std::string& wgetrc) {
  for (const Variables& row : kVariables) {
    if (row.source != Variables::kCertificates) continue;
    for (const std::string_view name : Split(row.names, ' ')) {
      if (name != "SSL_CERT_DIR" && name != "GIT_SSL_CAPATH") environment[Cat(name)] = bundle;
    }
  }
  environment["SYSTEM_WGETRC"] = wgetrc;
}

bool IsManagedVariable(const std::string& name) {
  constexpr auto kOthers =
      std::to_array<std::string_view>({"JAVA_TOOL_OPTIONS", "MAVEN_OPTS", "NODE_OPTIONS",
                                       "NODE_USE_ENV_PROXY", "SYSTEM_WGETRC", "TMPDIR"});
  constexpr std::string_view kOfBash =
      "_ BASH BASHOPTS BASHPID ENV EPOCHREALTIME EPOCHSECONDS EUID GROUPS HISTCMD IFS LINENO "
      "OLDPWD "
      "OPTERR OPTIND PPID PS1 PS2 PS4 PWD RANDOM SECONDS SHELLOPTS SHLVL SRANDOM UID";
  const auto lists = [&](const Variables& row) { return Contains(Split(row.names, ' '), name); };
  return Contains(kOthers, name) || Contains(Split(kOfBash, ' '), name) ||
         std::ranges::any_of(kVariables, lists) || RowOf(name) != nullptr ||
         AsciiLower(name).ends_with("_proxy") || name.starts_with("LD_") ||
         name.starts_with("BASH_") || name.starts_with("GIT_CONFIG_");
}

bool InjectsCode(std::string_view name) {
  return name == "ENV" || std::ranges::any_of(kInjectingPrefixes, [&](std::string_view prefix) {
           return name.starts_with(prefix);
         });
}

std::string ValueOf(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

}  // namespace paddock
