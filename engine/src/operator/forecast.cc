#include "engine/src/operator/forecast.h"

#include "engine/src/calls/gate.h"
#include "engine/src/model/resolve.h"
#include "engine/src/sessions/placement.h"
#include "sandbox/src/backends/layout.h"
#include "sandbox/src/policy/location.h"

namespace paddock {
namespace {

using VerdictAndReason = std::pair<CommandVerdict, std::string>;

// Where `use` would change something. Absent if it has nothing to do, or fails in any sandbox.
std::optional<fs::path> PlaceOfChange(const fs::path& target, PathUse use) {
  const Location place =
      Locate(target, use == PathUse::kWrite ? LastLink::kFollow : LastLink::kKeep, View());
  const bool idle = place.status ? use == PathUse::kMakeDirectory : use == PathUse::kRemove;
  if (idle || place.error == ENOTDIR) return std::nullopt;
  return place.path;
}

// The first change that the text shows and the sandbox would deny.
std::optional<fs::path> FirstDeniedChange(const Assessment& assessment,
                                          const Confinement& confinement,
                                          const BackendProbe& backend) {
  const Result<Layout> layout = LayOut(confinement);
  if (!layout || layout->rules.empty()) return std::nullopt;
  const auto landlock_rules = WithoutRulesInWritableRoots(layout->rules);
  for (const auto& [target, use] : assessment.uses) {
    std::optional<fs::path> path = PlaceOfChange(target, use);
    if (!path || IsWithin(*path, confinement.scratch) ||
        Contains(kHarmlessDevices, path->native()) ||
        RuleAt(layout->rules, path->native()).access == Access::kWrite) {
      continue;
    }
    const bool in_gap = RuleAt(landlock_rules, path->native()).access == Access::kWrite;
    if (!in_gap || backend() != Backend::kLandlock) return path;
  }
  return std::nullopt;
}

// In the order of a call's own checks.
Result<VerdictAndReason> JudgeCommand(const Config& config, const SessionPolicy& session,
                                      const ToolSpec& bash, std::string_view command,
                                      const Assessment& assessment, const BackendProbe& backend) {
  if (Trim(command).empty()) return Fail(Code::kInvalidArguments, "the command is blank");
  const Operands operands{std::string(command), session.workspace()};
  const Gating gating = TRY(ApplyGate(session, bash, operands, config));
  const Confinement confinement = ResolveConfinement(session, gating.verdict);
  TRY(CheckRunnable(confinement, session, /*can_connect=*/true));
  if (gating.question && session.knobs().approval == Approval::kNever) {
    return Fail(Code::kApprovalDisabled,
                "the gate would ask first, and the approval policy is \"never\"");
  }
  std::string under = Cat("under ", confinement.mode, ", with the network ", confinement.network);
  const std::optional<fs::path> denied = FirstDeniedChange(assessment, confinement, backend);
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
                                        const std::string& preset, const BackendProbe& backend) {
  const Config& config = settings.config();
  Preset chosen = config.default_preset;
  if (!preset.empty()) chosen = TRY(FindPreset(config.presets, preset));
  const SessionPolicy session =
      TRY(TrialPolicy(settings, chosen.policy, workspace, settings.scratch_root() / "new"));
  const Assessment assessment = AssessCommand(command, session.site(), session.workspace(), config);
  const Result<VerdictAndReason> judged =
      JudgeCommand(config, session, bash, command, assessment, backend);
  if (judged)
    return CommandForecast{assessment.explanation, chosen.name, judged->first, judged->second};
  return CommandForecast{assessment.explanation, chosen.name, CommandVerdict::kRefuse,
                         judged.error().message};
}

}  // namespace paddock
