#include "tools/paddock/cli/invocation.h"

#include <pwd.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <filesystem>
#include <system_error>

#include "tools/paddock/base/passwords.h"
#include "tools/paddock/base/quoting.h"
#include "tools/paddock/cli/command_line.h"
#include "tools/paddock/display/console.h"

namespace paddock::cli {
namespace {

namespace fs = std::filesystem;

// Paddock's folder under an XDG base directory. Empty if the user has no home. A relative value
// is ignored, as the specification asks: it would lead into whatever the workspace is.
fs::path UserFolder(const char* variable, std::string_view under_home) {
  if (const fs::path base = Variable(variable); base.is_absolute()) return base / "paddock";
  fs::path home = Variable("HOME");
  if (!home.is_absolute()) {
    const passwd* user = getpwuid(getuid());  // NOLINT(concurrency-mt-unsafe): no threads yet.
    home = user == nullptr ? "" : user->pw_dir;
  }
  return home.is_absolute() ? home / under_home / "paddock" : fs::path();
}

fs::path Absolute(const fs::path& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  return error ? path : absolute;
}

// The path that a flag names, or else a variable. Empty if neither does.
fs::path NamedPath(const Arguments& arguments, std::string_view flag, const char* variable) {
  return Absolute(arguments.Find<std::string>(flag).value_or(Cat(Variable(variable))));
}

// What a flag chooses, or else a variable. Absent if neither does.
template <NamedEnum Enum>
Result<std::optional<Enum>> NamedChoice(const Arguments& arguments, std::string_view flag,
                                        const char* variable) {
  if (arguments.Has(flag) || Variable(variable).empty()) return arguments.Choice<Enum>(flag);
  const Result<Enum> named = Parse<Enum>(Variable(variable));
  if (!named) return Fail(Code::kInvalidArguments, variable, ": ", named.error().message);
  return *named;
}

// Someone who has asked for neither gets warnings in the form of the program's other messages.
Status ChooseDiagnostics(const Arguments& arguments, EngineOptions& options) {
  const auto level = TRY(NamedChoice<Severity>(arguments, "log_level", "PADDOCK_LOG_LEVEL"));
  const auto format =
      TRY(NamedChoice<DiagnosticFormat>(arguments, "log_format", "PADDOCK_LOG_FORMAT"));
  options.diagnostics_level = level.value_or(Severity::kWarning);
  options.diagnostics = [](const Diagnostic& diagnostic) { Complain(diagnostic.message); };
  if (level || format)
    options.diagnostics = StderrDiagnostics(format.value_or(DiagnosticFormat::kText));
  return {};
}

Result<Engine> OpenEngine(const Invocation& invocation, OpenMode mode, bool jobs,
                          CredentialSource credentials = {}) {
  EngineOptions options = {
      .home = invocation.Home(),
      .config_file = NamedPath(invocation.arguments, "config", "PADDOCK_CONFIG"),
      .mode = mode,
      .jobs = jobs,
      .store = invocation.Store(),
      .machine = Cat(Variable("PADDOCK_MACHINE")),
      .credentials = std::move(credentials)};
  if (options.home.empty()) {
    return Fail(Code::kInvalidArguments, "this user has no home directory to keep the log in; ",
                "name a state directory with --home or PADDOCK_HOME");
  }
  if (options.config_file.empty()) {
    const fs::path folder = UserFolder("XDG_CONFIG_HOME", ".config");
    if (!folder.empty()) options.config_file = folder / "config.toml";
    options.config_optional = true;
  }
  TRY(ChooseDiagnostics(invocation.arguments, options));
  return Engine::Open(std::move(options));
}

}  // namespace

fs::path Invocation::Home() const {
  const fs::path named = NamedPath(arguments, "home", "PADDOCK_HOME");
  return named.empty() ? UserFolder("XDG_STATE_HOME", ".local/state") : named;
}

std::string Invocation::Store() const {
  return arguments.Find<std::string>("store").value_or(Cat(Variable("PADDOCK_STORE")));
}

Result<Engine> Invocation::Open(OpenMode mode) const {
  return OpenEngine(*this, mode, /*jobs=*/false);
}

Result<Engine> Invocation::OpenForServer(CredentialSource credentials) const {
  // Each running call takes several descriptors, and the usual soft limit is 1,024.
  if (rlimit files = {}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
#ifdef __GLIBC__
  // Otherwise one large message teaches the allocator to keep tens of megabytes for good.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);  // NOLINT(concurrency-mt-unsafe)
#endif
  return OpenEngine(*this, OpenMode::kCreate, /*jobs=*/true, std::move(credentials));
}

Result<int> Invocation::Print(const Output& output) const {
  if (json()) {
    TRY(PrintOut(output.json + "\n"));
  } else if (output.text) {
    TRY(PrintOut(output.text()));
  }
  return output.exit_status;
}

std::string Invocation::CommandLine(std::string_view command, Arguments given) const {
  for (const std::string_view flag : {"home", "config"}) {
    if (arguments.Has(flag)) given.Set(flag, Absolute(arguments.String(flag)).string());
  }
  if (arguments.Has("store")) given.Set("store", MayHoldPassword(Store()) ? "URL" : Store());
  std::vector<std::string> words = WordsFor(topics, command, given);
  words.insert(words.begin(), program);
  return ShellCommand(words);
}

}  // namespace paddock::cli
