#include "engine/src/operator/forecast.h"

#include "engine/src/calls/gate.h"
#include "engine/src/model/resolve.h"
#include "engine/src/sessions/placement.h"
#include "sandbox/src/backends/layout.h"

namespace paddock {
namespace {

using VerdictAndReason = std::pair<CommandVerdict, std::string>;

// The first of `targets` that the sandbox would keep from being changed.
std::optional<fs::path> FirstDeniedTarget(const std::vector<fs::path>& targets,
                                          const Confinement& confinement) {
  const Result<Layout> layout = LayOut(confinement);
  if (!layout || layout->rules.empty()) return std::nullopt;
  for (const fs::path& target : targets) {
    const fs::path path = Resolved(target);
    if (IsWithin(path, confinement.scratch) || Contains(kHarmlessDevices, path.native())) continue;
    if (RuleAt(layout->rules, path.native()).access != Access::kWrite) return path;
  }
  return std::nullopt;
}

// In the order of a call's own checks.
Result<VerdictAndReason> JudgeCommand(const Config& config, const SessionPolicy& session,
                                      const ToolSpec& bash, std::string_view command,
                                      const Assessment& assessment) {
  const Operands operands{std::string(command), session.workspace()};
  const Gating gating = TRY(ApplyGate(session, bash, operands, config));
  const Confinement confinement = ResolveConfinement(session, gating.verdict);
  TRY(CheckRunnable(confinement, session, /*can_connect=*/true));
  if (gating.question && session.knobs().approval == Approval::kNever) {
    return Fail(Code::kApprovalDisabled,
                "the gate would ask first, and the approval policy is \"never\"");
  }
  std::string under = Cat("under ", confinement.mode, ", with the network ", confinement.network);
  const std::optional<fs::path> denied = FirstDeniedTarget(assessment.targets, confinement);
  if (denied) under += Cat(", where it may not change ", *denied);
  if (gating.question)
    return VerdictAndReason(CommandVerdict::kAsk, "the gate asks first; it then runs " + under);
  return VerdictAndReason(denied ? CommandVerdict::kDeny : CommandVerdict::kRun,
                          "it runs " + under);
}

}  // namespace

Result<SessionPolicy> TrialPolicy(const Settings& settings, const Policy& knobs,
                                  const fs::path& workspace, const fs::path& scratch) {
  SessionPolicy session;
  session.config.value = settings.RecordFor(settings.ResolveRoots());
  session.config.value.defaults = knobs;
  session.header.value.site = TRY(PlaceSession(workspace, scratch, session.roots()));
  return session;
}

Result<CommandForecast> ForecastCommand(const Settings& settings, const ToolSpec& bash,
                                        std::string_view command, const fs::path& workspace,
                                        const std::string& preset) {
  const Config& config = settings.config();
  Preset chosen = config.default_preset;
  if (!preset.empty()) chosen = TRY(FindPreset(config.presets, preset));
  const SessionPolicy session =
      TRY(TrialPolicy(settings, chosen.policy, workspace, settings.scratch_root() / "new"));
  const Assessment assessment = AssessCommand(command, session.site(), session.workspace(), config);
  const Result<VerdictAndReason> judged = JudgeCommand(config, session, bash, command, assessment);
  if (judged)
    return CommandForecast{assessment.explanation, chosen.name, judged->first, judged->second};
  return CommandForecast{assessment.explanation, chosen.name, CommandVerdict::kRefuse,
                         judged.error().message};
}

}  // namespace paddock
