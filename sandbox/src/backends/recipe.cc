#include "sandbox/src/backends/recipe.h"

#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "events/src/base/fail.h"
#include "sandbox/src/backends/bwrap.h"
#include "sandbox/src/backends/seatbelt.h"
#include "sandbox/src/spawn/programs.h"

namespace paddock {
namespace {

using Words = std::vector<std::string>;

void AppendWords(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

Status UseBwrap(Recipe& recipe, const PreparedCommand& call, const SandboxOptions& options,
                const Machine& machine) {
  const fs::path bwrap =
      TRY(FindProgram(options.bwrap.empty() ? "bwrap" : options.bwrap, call.confinement));
  TRY(machine.filter.Permits(launcher::kForMounts | launcher::kForNamespaces |
                             launcher::kForAnyCommand));
  launcher::Plan& plan = recipe.plan;
  plan.barrier = launcher::Barrier::kMounts;
  plan.rules = TRY(call.layout.pinned);
  // ABI 1 would forbid every rename between directories, and hold little that the mounts do not.
  plan.landlock_abi = machine.landlock_abi >= 2 ? machine.landlock_abi : 0;
  plan.listen = machine.seccomp_listener && options.witness;
  if (plan.listen) plan.git_config = call.layout.git_config;
  Words& argv = recipe.confined.argv;
  AppendWords(argv, {Cat(launcher::kEnter), bwrap, "--as-pid-1", "--chdir", "/"});
  // Isolation covers a dozen files in /etc. A host that needs the copy gives the launcher no
  // capabilities; elsewhere it drops them.
  const bool eagerly = call.confinement.isolated && !call.copy_launcher;
  if (LeaveMountsToLauncher(plan.rules, eagerly)) AppendWords(argv, {"--cap-add", "CAP_SYS_ADMIN"});
  if (machine.root) AppendWords(argv, {"--cap-add", "ALL"});
  // Only a /dev of bwrap's own making can take the copy, and it ends up read-only.
  plan.copy_image = call.copy_launcher && RuleAt(plan.rules, kDevices).access == Access::kHidden;
  const std::string program(plan.copy_image ? launcher::kImageCopyPath : launcher::kImagePath);
  const Words copy{"--perms", "0500", "--file", std::to_string(launcher::kImageFd), program};
  AppendWords(argv, BwrapOptions(plan.rules, plan.copy_image ? copy : Words()));
  AppendWords(argv, {"--", program, Cat(launcher::kInside)});
  recipe.confined.denial_signatures = {"read-only file system"};
  return {};
}

Status UseLandlock(Recipe& recipe, const PreparedCommand& call, const Machine& machine) {
  TRY(machine.filter.Permits(launcher::kForLandlock | launcher::kForAnyCommand));
  if (machine.landlock_abi == 0) {
    return Fail(Code::kSandboxUnavailable, "this kernel has no Landlock, or it is switched off");
  }
  launcher::Plan& plan = recipe.plan;
  plan.barrier = launcher::Barrier::kLandlock;
  if (!call.confinement.image.empty())
    return Fail(Code::kSandboxUnavailable, "only bwrap can run a command in an image");
  std::vector<Rule> wanted = call.layout.rules;
  std::erase_if(wanted, [](const Rule& rule) { return !rule.source.empty(); });
  plan.rules = WithoutRulesInWritableRoots(wanted);
  if (call.confinement.isolated) recipe.gaps.push_back(Gap::kVisibleNames);
  std::ranges::replace(recipe.exec_args.environment,
                       call.confinement.private_tmp ? Cat("TMPDIR=/tmp") : "",
                       Cat("TMPDIR=", TemporaryDirectory(call.confinement)));
  plan.landlock_abi = machine.landlock_abi;
  plan.listen = machine.seccomp_listener;
  plan.unshare_ipc = machine.filter.Permits(launcher::kForNamespaces).has_value();
  for (const Rule& rule : wanted) {
    if (RuleAt(plan.rules, rule.path).access == rule.access) continue;
    recipe.gaps.push_back(rule.access == Access::kHidden ? Gap::kHiddenPaths
                                                         : Gap::kProtectedPaths);
  }
  recipe.confined.denial_signatures = {"permission denied"};
  return {};
}

// Other hidden paths that Landlock cannot hold are only a gap.
Status CheckSecretsHidden(const Recipe& recipe, const SandboxOptions& options) {
  for (const fs::path& file : options.secret_files) {
    if (RuleAt(recipe.plan.rules, file.native()).access != Access::kWrite) continue;
    return Fail(Code::kSandboxUnavailable, "it cannot hide the secret file ", file,
                " within a writable directory; keep that file elsewhere");
  }
  return {};
}

// Leaves a runner without the variables that would run code in it, and returns those.
Environment WithholdFromRunner(launcher::ExecArgs& exec_args, const Environment& environment) {
  Environment withheld;
  exec_args.environment.clear();
  for (const auto& [name, value] : environment) {
    if (InjectsCode(name)) {
      withheld.emplace(name, value);
    } else {
      exec_args.environment.push_back(Cat(name, "=", value));
    }
  }
  return withheld;
}

Status UseRunner(Recipe& recipe, const PreparedCommand& call, const SandboxOptions& options,
                 const Machine& machine) {
  const fs::path runner = TRY(FindProgram(options.runner_command.front(), call.confinement));
  const std::vector<Rule> rules = TRY(call.layout.pinned);
  Words argv = options.runner_command;
  argv.front() = runner;
  AppendWords(argv, {"--die-with-parent", "--new-session", "--chdir", call.workdir});
  if (machine.root) {
    AppendWords(argv, {"--cap-drop", "ALL"});
    for (const char* kept : {"CAP_CHOWN", "CAP_FOWNER", "CAP_FSETID", "CAP_DAC_OVERRIDE"}) {
      AppendWords(argv, {"--cap-add", kept});
    }
  }
  AppendWords(argv, BwrapOptions(rules));
  for (const auto& [name, value] : WithholdFromRunner(recipe.exec_args, call.environment)) {
    AppendWords(argv, {"--setenv", name, value});
  }
  argv.emplace_back("--");
  AppendWords(argv, call.argv);
  if (!call.argv.empty()) recipe.exec_args.argv = std::move(argv);
  recipe.confined.denial_signatures = {"read-only file system", "permission denied"};
  recipe.confined.failure_rules = {{.informational_lines = options.runner_informational_lines,
                                    .fatal_signatures = options.runner_failure_signatures}};
  return {};
}

Status UseSeatbelt(Recipe& recipe, const PreparedCommand& call, const Machine& machine) {
  const fs::path runner = TRY(FindProgram(machine.sandbox_exec, call.confinement));
  const std::vector<Rule> rules = TRY(call.layout.pinned);
  Words argv{runner, "-p", SeatbeltProfile(rules, call.confinement.network), "--", "/usr/bin/env"};
  for (const auto& [name, value] : WithholdFromRunner(recipe.exec_args, call.environment)) {
    argv.push_back(Cat(name, "=", value));
  }
  AppendWords(argv, call.argv);
  if (!call.argv.empty()) recipe.exec_args.argv = std::move(argv);
  recipe.gaps.insert(recipe.gaps.end(), {Gap::kTerminal, Gap::kIpc});
  recipe.confined.denial_signatures = {"operation not permitted"};
  recipe.confined.failure_rules = {{.fatal_signatures = {"sandbox-exec: "}}};
  return {};
}

Status UseBackend(Backend backend, Recipe& recipe, const PreparedCommand& call,
                  const SandboxOptions& options, const Machine& machine) {
  if (call.confinement.isolated && !IsProbed(backend))
    return Fail(Code::kSandboxUnavailable, "only bwrap and landlock can isolate a command");
  switch (backend) {
    case Backend::kBwrap:
      return UseBwrap(recipe, call, options, machine);
    case Backend::kLandlock:
      return UseLandlock(recipe, call, machine);
    case Backend::kRunnerCommand:
      return UseRunner(recipe, call, options, machine);
    case Backend::kSeatbelt:
      return UseSeatbelt(recipe, call, machine);
    case Backend::kNone:
      break;
  }
  return Fail(Code::kSandboxUnavailable,
              "confinement is switched off, so only danger-full-access can run");
}

// A command with no network can do without the Broker, and then has no sockets at all.
Status UseBroker(launcher::Plan& plan, const PreparedCommand& call, const Machine& machine) {
  plan.needs_broker = call.confinement.network != Network::kOff;
  if (plan.landlock_abi >= 4 && machine.seccomp_listener) {
    plan.listen = true;
    plan.reserved_ports = call.reserved_ports;
    return {};
  }
  plan.reach = launcher::Reach::kNothing;
  if (!plan.needs_broker) return {};
  if (plan.landlock_abi >= 4) TRY(machine.filter.Permits(launcher::kForListener));
  return Fail(Code::kSandboxUnavailable, "the ", call.confinement.network,
              " network needs a network namespace, or else a seccomp listener and the Landlock of "
              "Linux 6.7; allow this program namespaces, or use a newer kernel");
}

}  // namespace

Machine Machine::Detect() {
  HostFilter filter = HostFilter::Detect();
  const long abi =
      filter.Permits(launcher::kForLandlock)
          ? ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION)
          : 0;
  return {.landlock_abi = static_cast<int>(std::max(abi, 0L)),
          .seccomp_listener = filter.Permits(launcher::kForListener).has_value(),
          .network_namespaces = filter.Permits(launcher::kForNamespaces).has_value(),
          .root = ::geteuid() == 0,
          .sandbox_exec = "/usr/bin/sandbox-exec",
          .filter = std::move(filter)};
}

SandboxFacts Recipe::Facts(int assets) const {
  SandboxFacts facts = confined.sandbox;
  if (!facts.backend) return facts;
  SetGaps(facts, gaps, plan, assets);
  const bool watched = plan.witness && (assets & launcher::kListener) != 0;
  facts.evidence = watched ? Evidence::kSyscall : Evidence::kStderr;
  return facts;
}

Result<Recipe> Compose(std::optional<Backend> backend, const PreparedCommand& call,
                       const SandboxOptions& options, const Machine& machine) {
  const Confinement& confinement = call.confinement;
  Recipe recipe;
  recipe.confined.argv = {Cat(launcher::kImagePath)};
  recipe.confined.sandbox = {.mode = confinement.mode,
                             .network = backend ? confinement.network : Network::kHost,
                             .backend = backend};
  recipe.exec_args = {.argv = call.argv, .workdir = call.workdir};
  recipe.plan = {.workspace = confinement.workspace,
                 .scratch = confinement.scratch,
                 .barrier = launcher::Barrier::kOther,
                 .reach = call.reach,
                 .open_files = options.limits.open_files,
                 .witness = options.witness};
  for (const auto& [name, value] : call.environment) {
    recipe.exec_args.environment.push_back(Cat(name, "=", value));
  }
  if (call.layout.protects_through_link) recipe.gaps.push_back(Gap::kProtectedPaths);
  if (call.layout.hides_through_link) recipe.gaps.push_back(Gap::kHiddenPaths);
  if (backend) TRY(UseBackend(*backend, recipe, call, options, machine));
  if (backend == Backend::kLandlock) TRY(CheckSecretsHidden(recipe, options));
  if (call.reach == launcher::Reach::kBrokered) TRY(UseBroker(recipe.plan, call, machine));
  return recipe;
}

}  // namespace paddock
