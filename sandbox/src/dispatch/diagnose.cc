#include "sandbox/src/dispatch/diagnose.h"

#include "events/src/base/fail.h"
#include "events/src/base/io.h"
#include "sandbox/src/dispatch/dispatcher.h"

namespace paddock {
namespace {

bool SysctlIs(const char* name, std::string_view value) {
  return Trim(ReadFile(fs::path("/proc/sys") / name, 64).value_or("")) == value;
}

std::string BwrapRemedy(std::string_view failure) {
  constexpr std::string_view kTryByHand =
      "check sandbox.bwrap, and that `bwrap --ro-bind / / --unshare-pid --proc /proc true` runs";
  const auto says = [text = AsciiLower(failure)](std::string_view words) {
    return text.find(words) != std::string::npos;
  };
  if (says("is not installed")) return "install bubblewrap (apt install bubblewrap)";
  const bool refused = says("namespace") || says("not permitted") || says("permission denied");
  if (!refused || says("cannot run")) return std::string(kTryByHand);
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
  std::error_code error;
  if (fs::exists("/.dockerenv", error) || fs::exists("/run/.containerenv", error)) {
    return "this container may not make namespaces: rely on the landlock backend, or start it with "
           "a seccomp profile that allows them and an unmasked /proc";
  }
  return std::string(kTryByHand);
}

std::string BackendRemedy(Backend backend, std::string_view failure) {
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

// The limits have a check of their own.
Result<SandboxFacts> TryBackend(Backend backend, SandboxOptions options, const Machine& machine,
                                Network network = Network::kOff) {
  options.backends = {backend};
  options.limits = {};
  options.log = nullptr;
  const Mode mode = backend == Backend::kNone ? Mode::kDangerFullAccess : Mode::kReadOnly;
  try {
    const Execution execution =
        TRY(Dispatcher(std::move(options), machine)
                .Execute({.argv = {"/bin/sh", "-c", ":"}, .timeout = std::chrono::seconds(30)},
                         {.mode = mode, .network = network, .workspace = "/"}));
    if (execution.exit_code == 0) return execution.sandbox;
    return Fail(Code::kSandboxUnavailable,
                "an empty command failed: ", Trim(execution.stderr_text));
  } catch (const std::exception& error) {
    return Fail(Code::kSandboxUnavailable, error.what());
  }
}

Check BackendCheck(Backend backend, const Result<SandboxFacts>& facts, const Machine& machine) {
  const std::string name = Cat("backend ", backend);
  if (!facts) {
    std::string_view failure = facts.error().message;
    if (failure.starts_with(Cat(backend, ": "))) failure.remove_prefix(Name(backend).size() + 2);
    return {name, false, std::string(failure), BackendRemedy(backend, failure)};
  }
  if (backend == Backend::kNone) return {name, true, "commands run unconfined, as configured"};
  if (!IsProbed(backend)) return {name, true, "works"};
  return {name, true,
          machine.landlock_abi == 0 ? "works, without Landlock"
                                    : Cat("works, with Landlock ABI ", machine.landlock_abi)};
}

Check WitnessCheck(const SandboxFacts& facts, const SandboxOptions& options) {
  if (facts.evidence == Evidence::kSyscall) {
    return {"witness", true, "denials are found by watching system calls"};
  }
  if (!options.witness || !IsProbed(facts.backend.value_or(Backend::kNone))) {
    return {"witness", true, "off, as configured; denials are guessed from stderr"};
  }
  return {
      "witness", false, "no seccomp listener can be had, so denials are guessed from stderr",
      "run Paddock outside any other seccomp listener, with kernel.yama.ptrace_scope at most 1"};
}

Check NetworkCheck(Network level, const Result<SandboxFacts>& facts) {
  const std::string name = Cat("network ", level);
  if (!facts) {
    const std::string& message = facts.error().message;  // "Cause; way out".
    const size_t split = message.find("; ");
    return {name, false, message.substr(0, split),
            split == std::string::npos ? "" : message.substr(split + 2)};
  }
  if (level == Network::kOutbound)
    return {name, true, "slirp4netns attaches to a network namespace"};
  return {name, true,
          Contains(facts->gaps, Name(Gap::kSharedPorts))
              ? "the launcher lets commands through to the proxy"
              : "the proxy listens in a network namespace"};
}

void AddNetworkChecks(Backend backend, const SandboxOptions& options, const Machine& machine,
                      std::vector<Check>& checks) {
  const Result<SandboxFacts> proxied = TryBackend(backend, options, machine, Network::kAllowlist);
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
  checks.push_back(
      NetworkCheck(Network::kOutbound, TryBackend(backend, options, machine, Network::kOutbound)));
}

// What the backend in use leaves open, including what shows only with a workspace.
void AddFindings(const SandboxFacts& facts, const SandboxOptions& options,
                 std::vector<Check>& checks) {
  checks.push_back(WitnessCheck(facts, options));
  if (facts.backend == Backend::kLandlock) {
    checks.push_back(ExplainGap(Gap::kProtectedPaths));
    checks.push_back(ExplainGap(Gap::kHiddenPaths));
  }
  for (const std::string& name : facts.gaps) {
    if (const Result<Gap> gap = Parse<Gap>(name)) checks.push_back(ExplainGap(*gap));
  }
}

}  // namespace

Diagnosis DiagnoseMachine(const SandboxOptions& options, const Machine& machine) {
  Diagnosis diagnosis;
  std::vector<Check>& checks = diagnosis.checks;
  SandboxFacts in_use;
  bool chain_ended = false;
  for (const Backend backend : options.backends) {
    const Result<SandboxFacts> facts = TryBackend(backend, options, machine);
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
  if (in_use.backend) {
    AddFindings(in_use, options, checks);
    AddNetworkChecks(*in_use.backend, options, machine, checks);
  }
  const Check& limits = checks.emplace_back(CheckLimits(options.limits));
  diagnosis.ok = diagnosis.backend && limits.ok;
  return diagnosis;
}

}  // namespace paddock
