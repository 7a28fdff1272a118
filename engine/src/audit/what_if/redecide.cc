#include "engine/src/audit/what_if/redecide.h"

#include "approval/src/gate/glob.h"
#include "engine/src/calls/decide.h"
#include "engine/src/model/resolve.h"
#include "events/src/base/codec.h"

namespace paddock {
namespace {

// Stands for a tool of which only the name and the traits are known.
class LoggedTool final : public Tool {
 public:
  using Tool::Tool;
  Work Plan(const ToolInvocation& /*call*/) const override { return {}; }
};

// The member of canonical JSON that these keys lead to. Its default if there is none.
template <typename T>
T LoggedMember(std::string_view json, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    Fields fields;
    fields.Read(json);
    json = fields.Raw(key);
  }
  T value{};
  return Decode(json, value) ? value : T();
}

std::vector<std::string_view> LoggedList(std::string_view settings, std::string_view section,
                                         std::string_view key) {
  Fields all;
  Fields members;
  all.Read(settings);
  members.Read(all.Raw(section));
  return ListItems(members.Raw(key)).value_or(std::vector<std::string_view>());
}

// Those settings of the time that bear on the gate and on an ask.
Config LoggedConfig(const std::string& settings) {
  Config config;
  // Under a wider preset the model would not have had to ask.
  config.ignore_redundant_escalation = true;
  config.require_denial = LoggedMember<bool>(settings, {"approval", "require_denial"});
  config.guarded = LoggedMember<std::vector<std::string>>(settings, {"gate", "guarded"});
  // The log does not have the engine's own, and the auditor's is another.
  config.sandbox.env_set["HOME"] = LoggedMember<std::string>(settings, {"env", "set", "HOME"});
  for (const std::string_view rule : LoggedList(settings, "gate", "rules")) {
    config.gate_rules.push_back({LoggedMember<std::vector<std::string>>(rule, {"prefix"}),
                                 LoggedMember<CommandClass>(rule, {"class"})});
  }
  for (const std::string_view rule : LoggedList(settings, "approval", "rules")) {
    config.approval_rules.push_back({LoggedMember<std::optional<Mode>>(rule, {"mode"}),
                                     LoggedMember<fs::path>(rule, {"path"}),
                                     LoggedMember<std::string>(rule, {"host"}),
                                     LoggedMember<std::string>(rule, {"answer"}) == "allow"});
  }
  return config;
}

// An ask has its paths as they were resolved. The arguments have them only as they were written.
Widening LoggedRequest(const CallStory& story, const Site& site) {
  if (!story.record.approvals.empty()) return story.record.approvals.back().request;
  if (!story.traits.can_escalate()) return {};
  const std::string& arguments = story.arguments;
  Widening request{LoggedMember<std::optional<Mode>>(arguments, {kWantedMode}),
                   LoggedMember<std::vector<fs::path>>(arguments, {kWantedPaths}),
                   LoggedMember<std::optional<Network>>(arguments, {kWantedNetwork}),
                   LoggedMember<std::vector<std::string>>(arguments, {kWantedHosts})};
  for (fs::path& path : request.write_paths)
    path = Normal(Anchored(path, site.workspace, site.own_home()));
  return request;
}

// Absent if it would refuse nothing. Whether a file said that it was generated is not logged.
std::optional<std::string> GuardedTarget(const Assessment& assessment, const fs::path& workspace,
                                         const Config& config) {
  for (const fs::path& target : assessment.targets) {
    if (!IsWithin(Normal(target), workspace)) continue;
    const std::string relative = Normal(target).lexically_relative(workspace);
    for (const std::string& pattern : config.guarded) {
      if (gate::MatchesGlob(pattern, relative))
        return Cat(relative, " matches the guarded pattern ", pattern);
    }
  }
  return std::nullopt;
}

class Redecision {
 public:
  Redecision(const CallStory& story, const SentCall& sent, const Policy& knobs)
      : story_(story), config_(LoggedConfig(sent.policy->config.value.settings)) {
    session_ = *sent.policy;
    narrower_ = knobs.mode < session_.knobs().mode || knobs.network < session_.knobs().network;
    session_.switches.clear();
    session_.config.value.defaults = knobs;
    session_.header.value.surface.reset();  // The logged result says whether it allowed the tool.

    ToolTraits traits = story.traits;
    if (is_hosts_tool())
      traits = {story.record.gate == CommandClass::kReadOnly ? Effect::kReads : traits.effect};
    call_.tool_name = story.record.tool;
    call_.tool = std::make_shared<LoggedTool>(ToolSpec{story.record.tool, traits});
    call_.arguments = ToolArguments::Parse(story.arguments).value_or(ToolArguments());
    call_.request = LoggedRequest(story, session_.site());
    call_.always_asks = sent.always_asks;
  }

  std::variant<Confinement, Prediction> Run() {
    Inspection& found = state_.inspection.emplace();
    found.operands = call_.OperandsIn(session_.site());
    if (std::optional<Prediction> stopped = PassGate(found)) return *std::move(stopped);
    for (const fs::path& path : call_.request.write_paths) found.paths.push_back({path});
    found.visible = ResolveConfinement(session_);
    found.visible.isolated = false;
    // What the log's own result does not gainsay went well.
    const std::optional<Code> code = story_.record.code;
    state_.precedent.emplace();
    if (code != Code::kEscalationUngrounded) state_.precedent->grounds.emplace();
    if (code == Code::kAlreadyRejected) state_.precedent->rejected_by.emplace();
    if (!story_.traits.job.empty())
      state_.seen.job = ResolveConfinement(session_, found.gating->verdict);
    state_.rehearsal = Status();
    state_.slot = PipelineState::Slot::kHeld;

    const Step next = Decide(config_, call_, state_);
    if (const auto* const start = std::get_if<step::Start>(&next)) return start->confinement;
    if (const auto* const end = std::get_if<step::End>(&next)) return Refusal(end->report.result);
    const auto* const ask = std::get_if<step::OpenAsk>(&next);
    if (ask == nullptr) return Prediction{Would::kUnknown, "the log does not settle its decision"};
    if (!ask->ruling) return Prediction{Would::kAsk, ask->ask.summary};
    if (!Allows(ask->ruling->outcome))
      return Prediction{Would::kBeRefused, Cat(ask->ruling->by, " rejects what it asks for")};
    return ResolveConfinement(session_, found.gating->verdict, ask->ask.request);
  }

 private:
  bool is_hosts_tool() const { return story_.traits.effect == Effect::kChangesElsewhere; }

  std::optional<Prediction> PassGate(Inspection& found) const {
    const Gate gate = session_.knobs().gate;
    if (gate == Gate::kNone) return std::nullopt;
    if (story_.traits.effect == Effect::kRunsCommand && !found.operands.command)
      return Prediction{Would::kUnknown, "the log does not keep the command for the gate to read"};
    if (is_hosts_tool() && !story_.record.gate && gate != Gate::kAuto)
      return Prediction{Would::kUnknown, "the log does not say whether this tool makes changes"};
    Assessment assessment =
        AssessCall(call_.tool->spec(), found.operands, session_.site(), config_);
    assessment.advice.clear();  // It is for a model.
    found.gating = GatingFor(gate, assessment, config_);
    if (!found.gating)
      return Prediction{Would::kBeRefused, std::string(Trim(found.gating.error().message))};
    if (const auto guarded = GuardedTarget(assessment, session_.workspace(), config_))
      return Prediction{Would::kBeRefused, *guarded};
    if (story_.record.code == Code::kTargetRefused)
      return Prediction{Would::kBeRefused, "it changes a guarded file"};
    return std::nullopt;
  }

  Prediction Refusal(const CallResult& result) const {
    if (result.code == Code::kEscalationUngrounded && narrower_)
      return {Would::kUnknown, "it followed no denial, but under this preset it might have"};
    if (result.code == Code::kApprovalDisabled)
      return {Would::kBeRefused, "it needs an approval, and the preset never asks"};
    return {Would::kBeRefused, Cat("it would end with ", result.code.value_or(Code()))};
  }

  const CallStory& story_;
  const Config config_;
  Submission call_;
  PipelineState state_;
  SessionPolicy& session_ = state_.seen.policy;
  bool narrower_ = false;  // The preset may deny what the session was not denied.
};

}  // namespace

std::variant<Confinement, Prediction> Redecide(const CallStory& story, const SentCall& sent,
                                               const Policy& knobs) {
  return Redecision(story, sent, knobs).Run();
}

}  // namespace paddock
