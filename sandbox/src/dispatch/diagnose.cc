#include "sandbox/src/dispatch/diagnose.h"

#include <linux/capability.h>
#include <sys/prctl.h>

#include <csignal>
#include <cstdlib>

#include "events/src/base/fail.h"
#include "events/src/base/io.h"
#include "sandbox/src/dispatch/dispatcher.h"
#include "sandbox/src/network/namespace.h"
#include "sandbox/src/spawn/launcher_file.h"

namespace paddock {
namespace {

constexpr std::string_view kUnmaskProc =
    "unmask a container's /proc (for podman, --security-opt 'unmask=/proc/*')";

bool SysctlIs(const char* name, std::string_view value) {
  return Trim(ReadFile(fs::path("/proc/sys") / name, 64).value_or("")) == value;
}

bool InContainer() {
  std::error_code error;
  return fs::exists("/.dockerenv", error) || fs::exists("/run/.containerenv", error) ||
         std::getenv("container") != nullptr;
}

// From an error that reads "Cause; way out".
Check FailedCheck(std::string name, std::string_view message) {
  const size_t split = message.find("; ");
  return {std::move(name), false, std::string(message.substr(0, split)),
          split == message.npos ? "" : std::string(message.substr(split + 2))};
}

std::string BwrapRemedy(std::string_view failure) {
  constexpr std::string_view kTryByHand =
      "check sandbox.bwrap, and that `bwrap --ro-bind / / --unshare-pid --proc /proc true` runs";
  const auto says = [text = AsciiLower(failure)](std::string_view words) {
    return text.find(words) != std::string::npos;
  };
  if (says("is not installed")) return "install bubblewrap (apt install bubblewrap)";
  if (says("can't open source") && says("not implemented")) {
    return "this build of bubblewrap needs openat2, which systemd's RestrictSUIDSGID= and "
           "DynamicUser= take away: use User= without them, or rely on the landlock backend";
  }
  if (says("execvp")) {
    return "a security module keeps bwrap from running the launcher: look for the denial in the "
           "kernel's audit log, and allow it in bwrap's profile";
  }
  const bool refused = says("namespace") || says("not permitted") || says("permission denied");
  if (!refused || says("cannot run")) return std::string(kTryByHand);
  if (says("mount proc"))
    return Cat("parts of /proc are covered, so no new one can be mounted: ", kUnmaskProc,
               ", and under systemd leave out ProtectKernelTunables= and its like");
  if (::geteuid() == 0 && ::prctl(PR_CAPBSET_READ, CAP_SYS_ADMIN) == 0) {
    return "root lacks CAP_SYS_ADMIN here: add it, or run as an ordinary user, who needs only user "
           "namespaces";
  }
  if (SysctlIs("user/max_user_namespaces", "0")) {
    return "user namespaces are off: sysctl user.max_user_namespaces=15000";
  }
  if (SysctlIs("kernel/unprivileged_userns_clone", "0")) {
    return "user namespaces are closed to ordinary users: sysctl "
           "kernel.unprivileged_userns_clone=1";
  }
  if (SysctlIs("kernel/apparmor_restrict_unprivileged_userns", "1")) {
    return "AppArmor restricts user namespaces: give bwrap a profile that allows userns";
  }
  if (InContainer()) {
    return "this container may not make namespaces: rely on the landlock backend, or start it with "
           "seccomp and AppArmor profiles that allow them";
  }
  return Cat(kTryByHand, "; under systemd, leave out RestrictNamespaces=");
}

std::string BackendRemedy(Backend backend, std::string_view failure) {
  if (failure.find(ErrnoText(EAGAIN)) != failure.npos) {
    return "no more processes may start: raise a container's --pids-limit, a unit's TasksMax=, or "
           "`ulimit -u`";
  }
  switch (backend) {
    case Backend::kBwrap:
      return BwrapRemedy(failure);
    case Backend::kLandlock:
      return "use Linux 5.13 or later with landlock in its lsm= list, and let a container's "
             "seccomp profile pass the landlock_* calls";
    case Backend::kRunnerCommand:
      return "check that sandbox.runner_command runs, and takes bwrap's options";
    default:
      return "set sandbox.backends to [\"bwrap\", \"landlock\"]";
  }
}

// What an ordinary call has: a workspace to write in, with a protected and a hidden path, and a
// scratch directory. Where no temporary directory can be made, a policy that needs none.
class TrialGround {
 public:
  TrialGround() {
    std::error_code error;
    std::string name = fs::temp_directory_path(error) / "paddock-trial-XXXXXX";
    if (error || ::mkdtemp(name.data()) == nullptr) return;
    root_ = Resolved(name);
    for (const char* part : {"workspace/protected", "workspace/hidden", "scratch"}) {
      fs::create_directories(root_ / part, error);
    }
  }
  TrialGround(const TrialGround&) = delete;
  TrialGround& operator=(const TrialGround&) = delete;
  ~TrialGround() {
    std::error_code ignored;
    if (!root_.empty()) fs::remove_all(root_, ignored);
  }

  std::vector<std::string> WritingCommand() const {
    return {"/bin/sh", "-c", root_.empty() ? ":" : "echo >written"};
  }

  Confinement Policy(Backend backend) const {
    if (root_.empty()) {
      return {.mode = backend == Backend::kNone ? Mode::kDangerFullAccess : Mode::kReadOnly,
              .workspace = "/"};
    }
    const fs::path workspace = root_ / "workspace";
    return {.mode = backend == Backend::kNone ? Mode::kDangerFullAccess : Mode::kWorkspaceWrite,
            .workspace = workspace,
            .scratch = root_ / "scratch",
            .writable = {workspace, root_ / "scratch"},
            .protect = {workspace / "protected"},
            .hide = {workspace / "hidden"}};
  }

 private:
  fs::path root_;
};

// With no `argv`, the command writes to its workspace.
Result<SandboxFacts> TryBackend(Backend backend, SandboxOptions options, const Machine& machine,
                                Network network = Network::kOff,
                                std::vector<std::string> argv = {}) {
  options.backends = {backend};
  options.log = nullptr;
  const TrialGround ground;
  try {
    Confinement policy = ground.Policy(backend);
    policy.network = network;
    if (argv.empty()) argv = ground.WritingCommand();
    const Execution execution =
        TRY(Dispatcher(std::move(options), machine)
                .Execute({.argv = std::move(argv), .timeout = std::chrono::seconds(30)},
                         std::move(policy)));
    if (execution.exit_code == 0) return execution.sandbox;
    if (execution.signal == SIGSYS) {
      return Fail(Code::kSandboxUnavailable, launcher::kKilledByFilter);
    }
    return Fail(
        Code::kSandboxUnavailable, "a trial command failed: ",
        execution.ending == Ending::kOutOfMemory ? "out of memory" : Trim(execution.stderr_text));
  } catch (const std::exception& error) {
    return Fail(Code::kSandboxUnavailable, error.what());
  }
}

Check BackendCheck(Backend backend, const Result<SandboxFacts>& facts, const Machine& machine) {
  const std::string name = Cat("backend ", backend);
  if (!facts) {
    std::string_view failure = facts.error().message;
    if (failure.starts_with(Cat(backend, ": "))) failure.remove_prefix(Name(backend).size() + 2);
    if (failure.find("SystemCallFilter=") != failure.npos) {
      Check check = FailedCheck(name, failure);
      if (backend == Backend::kBwrap && InContainer()) {
        check.remedy +=
            Cat(", along with those that make namespaces, as podman's default profile does; then ",
                kUnmaskProc);
      }
      return check;
    }
    return {name, false, std::string(failure), BackendRemedy(backend, failure)};
  }
  if (backend == Backend::kNone) return {name, true, "commands run unconfined, as configured"};
  if (!IsProbed(backend)) return {name, true, "works"};
  return {name, true,
          machine.landlock_abi == 0 ? "works, without Landlock"
                                    : Cat("works, with Landlock ABI ", machine.landlock_abi)};
}

Check WitnessCheck(const SandboxFacts& facts, const SandboxOptions& options,
                   const Machine& machine) {
  if (facts.evidence == Evidence::kSyscall) {
    return {"witness", true, "denials are found by watching system calls"};
  }
  if (!options.witness || !IsProbed(facts.backend.value_or(Backend::kNone))) {
    return {"witness", true, "off, as configured; denials are guessed from stderr"};
  }
  if (const Status permitted = machine.filter.Permits(launcher::kForListener); !permitted) {
    Check check = FailedCheck("witness", permitted.error().message);
    check.detail += ", so denials are guessed from stderr";
    return check;
  }
  return {
      "witness", false, "no seccomp listener can be had, so denials are guessed from stderr",
      "run Paddock outside any other seccomp listener, with kernel.yama.ptrace_scope at most 1"};
}

Check NetworkCheck(Network level, const Result<SandboxFacts>& facts) {
  const std::string name = Cat("network ", level);
  if (!facts) return FailedCheck(name, facts.error().message);
  if (level == Network::kOutbound)
    return {name, true, "slirp4netns attaches to a network namespace"};
  return {name, true,
          Contains(facts->gaps, Name(Gap::kSharedPorts))
              ? "the launcher lets commands through to the proxy"
              : "the proxy listens in a network namespace"};
}

// Fails as "Cause; way out".
Status TryNetworkNamespace(const Machine& machine) {
  TRY(machine.filter.Permits(launcher::kForNamespaces));
  TRY(NetNamespace::Make());
  return {};
}

// The tools run their commands with bash, which a small image may lack.
std::optional<Check> ShellFault(Backend backend, const SandboxOptions& options,
                                const Machine& machine) {
  const Result<SandboxFacts> ran =
      TryBackend(backend, options, machine, Network::kOff, {"bash", "-c", ":"});
  if (ran) return std::nullopt;
  return Check{"bash", false, ran.error().message,
               "install bash, in a directory of the commands' PATH"};
}

void AddNetworkChecks(Backend backend, const SandboxOptions& options, const Machine& machine,
                      bool has_bash, std::vector<Check>& checks) {
  std::vector<std::string> connect;
  if (has_bash) connect = {"bash", "-c", ": <>/dev/tcp/127.0.0.1/${http_proxy##*:}"};
  const Result<SandboxFacts> proxied =
      TryBackend(backend, options, machine, Network::kAllowlist, std::move(connect));
  const Check allowlist = NetworkCheck(Network::kAllowlist, proxied);
  // Commands run under `off` even with no loopback, which needs what the level above does.
  std::string_view loopback = "sessions have no loopback";
  if (proxied) {
    loopback = Contains(proxied->gaps, Name(Gap::kSharedPorts))
                   ? "each session has its own ports on this machine's loopback"
                   : "each session has a private loopback";
  }
  checks.push_back({"network off", allowlist.ok, std::string(loopback), allowlist.remedy});
  checks.push_back(allowlist);
  // Without a namespace, neither slirp4netns nor its device would help.
  const Result<SandboxFacts> routed = TryNetworkNamespace(machine).and_then(
      [&] { return TryBackend(backend, options, machine, Network::kOutbound); });
  checks.push_back(NetworkCheck(Network::kOutbound, routed));
}

// What the backend in use leaves open, including what shows only with a workspace.
void AddFindings(const SandboxFacts& facts, const SandboxOptions& options, const Machine& machine,
                 std::vector<Check>& checks) {
  checks.push_back(WitnessCheck(facts, options, machine));
  std::vector<Gap> gaps;
  if (facts.backend == Backend::kLandlock) gaps = {Gap::kProtectedPaths, Gap::kHiddenPaths};
  for (const std::string& name : facts.gaps) {
    if (const Result<Gap> gap = Parse<Gap>(name); gap && !Contains(gaps, *gap))
      gaps.push_back(*gap);
  }
  for (const Gap gap : gaps) {
    Check& check = checks.emplace_back(ExplainGap(gap));
    Status cause;
    if (gap == Gap::kSharedPorts) cause = TryNetworkNamespace(machine);
    if (gap == Gap::kMetadata || gap == Gap::kTerminal)
      cause = machine.filter.Permits(launcher::kForListener);
    if (!cause) check.remedy = FailedCheck("", cause.error().message).remedy;
  }
}

bool NeedsCgroup(const ResourceLimits& limits) {
  return limits.memory_mb || limits.tasks || limits.cpu_percent;
}

// A cgroup that can be made is not yet one that a confined command can enter and live in.
Check LimitsCheck(std::optional<Backend> backend, const SandboxOptions& options,
                  const Machine& machine) {
  Check check = CheckLimits(options.limits);
  if (!check.ok || !backend || !NeedsCgroup(options.limits)) return check;
  const Result<SandboxFacts> limited = TryBackend(*backend, options, machine);
  if (limited) return check;
  return {check.name, false, limited.error().message,
          "commands run without the limits: raise them, or take them out"};
}

}  // namespace

Diagnosis DiagnoseMachine(const SandboxOptions& options, const Machine& machine) {
  Diagnosis diagnosis;
  std::vector<Check>& checks = diagnosis.checks;
  if (const Result<Fd> program = MakeLauncherFile(); !program) {
    return {.checks = {FailedCheck("launcher", program.error().message)}};
  }
  SandboxOptions unlimited = options;  // The limits have a check of their own.
  unlimited.limits = {.open_files = options.limits.open_files};
  SandboxFacts in_use;
  bool chain_ended = false;
  for (const Backend backend : options.backends) {
    const Result<SandboxFacts> facts = TryBackend(backend, unlimited, machine);
    checks.push_back(BackendCheck(backend, facts, machine));
    if (facts && !chain_ended) {
      diagnosis.backend = backend;
      in_use = *facts;
    }
    chain_ended = chain_ended || facts || !IsProbed(backend);
  }
  if (options.backends.empty()) {
    checks.push_back({"backend", false, "none is configured", BackendRemedy(Backend::kNone, "")});
  }
  const std::optional<Check> no_bash =
      diagnosis.backend ? ShellFault(*diagnosis.backend, unlimited, machine) : std::nullopt;
  if (no_bash) checks.push_back(*no_bash);
  if (in_use.backend) {
    AddFindings(in_use, options, machine, checks);
    AddNetworkChecks(*in_use.backend, unlimited, machine, !no_bash, checks);
  }
  const Check& limits = checks.emplace_back(LimitsCheck(diagnosis.backend, options, machine));
  diagnosis.ok = diagnosis.backend && (limits.ok || !NeedsCgroup(options.limits));
  return diagnosis;
}

}  // namespace paddock
