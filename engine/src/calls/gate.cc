#include "engine/src/calls/gate.h"

#include "approval/src/gate/guard.h"
#include "sandbox/src/backends/environment.h"

namespace paddock {

Assessment AssessCall(const ToolSpec& tool, const Operands& operands, const Site& site,
                      const Config& config) {
  if (operands.command) return AssessCommand(*operands.command, site, operands.workdir, config);
  if (!tool.traits.job.empty()) {
    constexpr CommandClass kUnknown = CommandClass::kShellComplex;
    return {.explanation = {kUnknown, true, true, "what a job does with its input cannot be told"},
            .part_classes = {kUnknown}};
  }
  const CommandClass kind =
      tool.traits.only_reads() ? CommandClass::kReadOnly : CommandClass::kWorkspaceMutating;
  // What these tools do is known, so there is no misjudgement to guard against by narrowing.
  Assessment assessment{.explanation = {kind, true, true, tool.name + " makes changes"},
                        .part_classes = {kind},
                        .advice = "Describe the change to the user instead."};
  if (tool.traits.effect == Effect::kEditsFile) assessment.targets = operands.paths;
  return assessment;
}

Assessment AssessCommand(std::string_view command, const Site& site, const fs::path& workdir,
                         const Config& config) {
  // As the command will find them, the strongest first.
  Environment variables = site.env;
  if (!site.own_home().empty()) variables.emplace("HOME", site.own_home());
  if (site.private_tmp) variables.emplace("TMPDIR", "/tmp");
  variables.insert(config.sandbox.env_set.begin(), config.sandbox.env_set.end());
  variables.emplace("HOME", HomeDirectory());
  variables.emplace("TMPDIR", TemporaryDirectory({.scratch = site.scratch}));
  std::vector<fs::path> scratch = {site.scratch, TmpdirLink(site.scratch)};
  if (site.private_tmp) scratch.emplace_back("/tmp");
  return Assess(command, {.workspace = site.workspace,
                          .workdir = workdir,
                          .rules = config.gate_rules,
                          .home = variables["HOME"],
                          .scratch = std::move(scratch),
                          .temporary = variables["TMPDIR"]});
}

Result<Gating> GatingFor(Gate gate, const Assessment& assessment, const Config& config) {
  const Explanation& found = assessment.explanation;
  std::vector<CommandClass> classes = assessment.part_classes;
  classes.push_back(found.command_class);
  const GateAction action = ActionFor(gate, classes);
  if (action == GateAction::kRefuse) {
    return Fail(Code::kCommandRefused, "the command gate \"", gate, "\" does not let this run (",
                found.command_class, ": ", found.reason, "). ", assessment.advice);
  }

  GateVerdict verdict{found.command_class, assessment.rule, found.needs_write, found.needs_network};
  if (config.unconfined())
    verdict.write = verdict.network = true;  // There is nothing to narrow with.
  if (action == GateAction::kRunReadOnly) verdict.write = verdict.network = false;
  Gating gating{verdict};
  if (action == GateAction::kAsk) gating.question = Cat(found.command_class, ": ", found.reason);
  return gating;
}

Result<Gating> ApplyGate(const SessionPolicy& session, const ToolSpec& tool,
                         const Operands& operands, const Config& config) {
  const Gate gate = session.knobs().gate;
  if (gate == Gate::kNone) return Gating{};
  const Assessment assessment = AssessCall(tool, operands, session.site(), config);
  Gating gating = TRY(GatingFor(gate, assessment, config));
  for (const fs::path& target : assessment.targets) {
    const std::optional<std::string> guard =
        GuardReason(target, session.workspace(), config.guarded, session.roots().state);
    if (guard) return Fail(Code::kTargetRefused, *guard);
  }
  return gating;
}

}  // namespace paddock
