#include "engine/src/operator/setup_checks.h"

#include <unistd.h>

#include <cstdlib>

#include "engine/src/calls/credential_values.h"
#include "engine/src/model/resolve.h"
#include "engine/src/operator/forecast.h"
#include "engine/src/operator/hook_needs.h"
#include "engine/src/operator/stats.h"
#include "engine/src/sessions/remove_tree.h"
#include "engine/src/sessions/tenancy.h"
#include "events/src/mask/mask.h"
#include "sandbox/src/network/credentials/binding.h"
#include "sandbox/src/network/credentials/libssl.h"
#include "sandbox/src/network/upstream.h"

namespace paddock {
namespace {

Check RootsCheck(const Settings& settings) {
  const Roots roots = settings.RecordFor(settings.ResolveRoots()).roots;
  for (const fs::path& root : roots.write) {
    const Status kept_apart = CheckNotExposing(root, roots);
    if (kept_apart) continue;
    const std::string& why = kept_apart.error().message;
    return {"writable roots", false,
            Cat("every call under workspace-write is ", Code::kStateExposed,
                ": `sandbox.write`'s root ", why.substr(0, why.rfind("; "))),
            "Narrow that root, or keep the state directory and the configuration elsewhere."};
  }
  return {"writable roots", true, "none holds the state directory or the configuration"};
}

Check LogCheck(const Log& log, const Settings& settings) {
  constexpr std::int64_t kLeastRoom = 1 << 20;
  const Result<bool> locked = log.Read(
      [](const Snapshot& snapshot) { return LoadStoreLock(SessionView(snapshot, kStoreChain)); });
  if (!locked) return {"log", false, locked.error().message, "Nothing runs until that is mended."};
  if (const Status here = log.store().and_then(&Store::CheckNotMoved); !here)
    return {"log", false, here.error().message, "Give that server as --store or PADDOCK_STORE."};
  if (*locked) return {"log", false, "every session is locked", "Run `paddock unlock --all`."};
  if (FreeBytesAt(settings.state()) < kLeastRoom) {
    return {"log", false, Cat("the disk of ", settings.state(), " is full"),
            "Make room. `paddock usage` shows what each session takes."};
  }
  return {"log", true, "it is open to calls"};
}

Check CredentialsCheck(const Config& config) {
  if (const Result<Libssl>& libssl = LoadLibssl(); !libssl)
    return {"credentials", false, libssl.error().message};
  std::vector<std::string> faults;
  for (const auto& [name, origin] : config.credentials) {
    const Result<std::string> value = ReadConfiguredValue(origin);
    if (!value) {
      faults.push_back(Cat(name, ": ", value.error().message));
    } else if (const Status fit = CheckCredentialValue(*value); !fit) {
      faults.push_back(Cat(name, ": its value ", fit.error().message));
    }
  }
  if (faults.empty()) return {"credentials", true, "each that is configured has a value"};
  return {"credentials", false, Join(faults, "; "),
          "Give the engine that value. Until then, requests that need it get status 502."};
}

std::optional<Check> UpstreamCheck(const Config& config) {
  const UpstreamRoutes routes = UpstreamRoutes::From(config.sandbox, environ);
  if (routes.ignores_a_variable) {
    return Check{"upstream proxy", false,
                 "a proxy variable names no http:// proxy, so the allow-list connects without it",
                 "Set `network.upstream` to an http:// proxy, or to \"\" for none."};
  }
  if (!routes.for_http && !routes.for_tunnels) return std::nullopt;
  const auto route = [](const std::optional<UpstreamProxy>& proxy) {
    return proxy ? Cat("through ", proxy->address.Text()) : "directly";
  };
  return Check{"upstream proxy", true,
               Cat("tunnels leave ", route(routes.for_tunnels), ", and plain HTTP ",
                   route(routes.for_http))};
}

// Runs Paddock's own small scripts as a new session's hooks would be run, but with no network.
class TrialSession {
 public:
  TrialSession(const Sandbox& sandbox, Confinement confinement)
      : sandbox_(sandbox), confinement_(std::move(confinement)) {
    if (confinement_.mode != Mode::kDangerFullAccess) confinement_.network = Network::kOff;
  }

  Check CallCheck(const std::string& preset) const {
    const Status ran = Try(":", "");
    if (ran) return {"default preset", true, Cat("a command runs under ", preset)};
    return {"default preset", false,
            Cat("no command runs under ", preset, ": ", ran.error().message),
            "Check that `sandbox.hide` leaves the system's programs in sight, and that no writable "
            "root holds the sandbox's own."};
  }

  Check HooksCheck(const std::vector<Hook>& hooks) const {
    std::vector<std::string> faults;
    for (size_t index = 0; index < hooks.size(); ++index) {
      const auto add = [&](const auto&... fault) {
        faults.push_back(
            MaskText(Cat("hook ", index + 1, " (", hooks[index].when, ") ", fault...)));
      };
      const std::string& command = hooks[index].command;
      if (!Try(R"(bash -n -c -- "$1")", command)) add("is not valid bash");
      for (const auto& [name, script] : NeedsOfHook(command, HomeDirectory())) {
        if (!Try(script ? R"([ -r "$1" ] && [ -f "$1" ])" : R"(type -- "$1")", name)) {
          add("needs ", name, ", which is missing, hidden or not ",
              script ? "readable" : "executable");
        } else if (const Status starts = script ? Status() : Try(kFindInterpreter, name); !starts) {
          add("needs ", starts.error().message, ", which the first line of ", name, " names");
        }
      }
    }
    if (faults.empty()) return {"hooks", true, "the programs that they plainly name are there"};
    return {"hooks", false, Join(faults, "; "),
            "Install it where a confined command finds it, or correct the hook."};
  }

  // The hooks' is left out if there are none, or if no command runs at all.
  std::vector<Check> Checks(const Config& config) const {
    std::vector<Check> checks = {CallCheck(config.default_preset.name)};
    if (checks.back().ok && !config.hooks.empty()) checks.push_back(HooksCheck(config.hooks));
    return checks;
  }

 private:
  // Fails, and prints its name, if the program "$1" is a script whose interpreter is missing.
  static constexpr const char* kFindInterpreter = R"sh(
    [[ $(type -t -- "$1") == file ]] && read -r -n 255 line <"$(type -P -- "$1")"
    shape='^#![[:blank:]]*([^[:blank:]]+)[[:blank:]]*([^[:blank:]]*)'
    [[ $line =~ $shape ]] || exit 0
    name=${BASH_REMATCH[1]} argument=${BASH_REMATCH[2]}
    [[ $name == */env && -x $name && $argument == [!-]* && $argument != *=* ]] && name=$argument
    type -P -- "$name" || { printf %q "$name" >&2; exit 1; })sh";

  Status Try(const std::string& script, const std::string& argument) const {
    const Execution ran = TRY(sandbox_.Run(
        {.argv = {"bash", "-c", script, "bash", argument}, .timeout = std::chrono::seconds(30)},
        confinement_));
    return ran.exit_code == 0 ? Status() : Fail(Code::kSpawnFailed, Trim(ran.stderr_text));
  }

  const Sandbox& sandbox_;
  Confinement confinement_;
};

// Whether a machine has isolated sessions is not known, so what fails only there fails no check.
void NoteIsolatedFaults(SessionPolicy session, const fs::path& root, const Config& config,
                        const Sandbox& sandbox, std::optional<Backend> backend,
                        std::vector<Check>& checks) {
  session.config.value.roots.system = config.system;
  if (session.knobs().mode == Mode::kDangerFullAccess ||
      !ApplyTenancy(
          {.isolated = true}, session.roots(), [=] { return backend; }, session.header.value)) {
    return;
  }
  const TrialSession trial(sandbox, WithoutOwnSettings(ResolveConfinement(session), root));
  for (const Check& isolated : trial.Checks(config)) {
    const auto plain = std::ranges::find(checks, isolated.name, &Check::name);
    if (isolated.ok || plain == checks.end() || !plain->ok) continue;
    plain->detail +=
        Cat("; but in an isolated session, which sees only `sandbox.system`, ", isolated.detail);
  }
}

// Gives none where there is no temporary directory to try them in.
std::vector<Check> TrialChecks(const Settings& settings, const Sandbox& sandbox,
                               std::optional<Backend> backend) {
  const Config& config = settings.config();
  std::error_code error;
  std::string name = fs::temp_directory_path(error) / "paddock-trial-XXXXXX";
  if (error || ::mkdtemp(name.data()) == nullptr) return {};
  const fs::path root = Resolved(name);
  for (const char* part : {"workspace", "scratch", "empty"})
    fs::create_directory(root / part, error);
  std::vector<Check> checks;
  if (const Result<SessionPolicy> session = TrialPolicy(settings, config.default_preset.policy,
                                                        root / "workspace", root / "scratch")) {
    checks = TrialSession(sandbox, HookConfinement(*session)).Checks(config);
    NoteIsolatedFaults(*session, root, config, sandbox, backend, checks);
  }
  std::ignore = RemoveTree(root);
  return checks;
}

}  // namespace

void CheckSetup(const Log& log, const Settings& settings, const Sandbox& sandbox,
                Diagnosis& diagnosis) {
  // Where the sandbox itself has failed, a trial would only say so again.
  std::vector<Check> checks =
      diagnosis.ok ? TrialChecks(settings, sandbox, diagnosis.backend) : std::vector<Check>();
  checks.push_back(RootsCheck(settings));
  checks.push_back(LogCheck(log, settings));
  for (Check& check : checks) {
    diagnosis.ok = diagnosis.ok && check.ok;
    diagnosis.checks.push_back(std::move(check));
  }
  // Commands run without these.
  const Config& config = settings.config();
  if (!config.credentials.empty()) diagnosis.checks.push_back(CredentialsCheck(config));
  if (std::optional<Check> check = UpstreamCheck(config))
    diagnosis.checks.push_back(*std::move(check));
}

}  // namespace paddock
