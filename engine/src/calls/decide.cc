#include "engine/src/calls/decide.h"

#include "engine/src/calls/escalation.h"
#include "engine/src/calls/gate.h"
#include "engine/src/calls/reports.h"
#include "engine/src/policy/resolve.h"
#include "engine/src/policy/rules.h"
#include "engine/src/policy/widening.h"
#include "engine/src/records/codec.h"
#include "engine/src/records/tags.h"
#include "engine/src/sessions/answers.h"
#include "engine/src/sessions/locks.h"
#include "engine/src/sessions/placement.h"
#include "engine/src/texts/texts.h"
#include "events/src/base/clock.h"

namespace paddock {
namespace {

// The checks of a call that has not started, in their order. A refusal is an error here.
class Admission {
 public:
  Admission(const Core& core, const SessionView& log, const Submission& call,
            const Situation& situation)
      : core_(core), log_(log), call_(call), situation_(situation) {}

  Result<next::Step> Run(const Circumstances& circumstances) const {
    if (situation_.lock)
      return Fail(Code::kSessionLocked, "this session cannot be used: ", *situation_.lock);
    if (call_.fault) return tl::unexpected(*call_.fault);
    const ToolSpec& tool = call_.tool->spec();
    if (!OnSurface(config_, standing_.origin.header.surface, tool.name)) {
      return Fail(Code::kToolNotExposed, "this session may not call ", tool.name,
                  "; use the tools that you were offered");
    }
    if (tool.effect == Effect::kEditsFile) TRY(CheckVerifiable());
    const Gating gating =
        TRY(ApplyGate(standing_.knobs.gate.value, tool, intent_, workspace_, core_));
    if (circumstances.hook_failure) return tl::unexpected(*circumstances.hook_failure);
    if (circumstances.hooks_due) return next::RunHooks{};

    // An answered call has passed the checks of an escalation, and gets what was approved.
    if (situation_.call.ask) return StartApproved(gating, situation_.call.ask->asked);
    const Confinement present = ResolveConfinement(standing_, gating.verdict);
    const Widening request = TRY(WiderRequest(present));
    if (request == Widening() && !gating.question) return StartWith(gating, request);
    return AskFor(gating, request, present);
  }

 private:
  Status CheckVerifiable() const {
    const Turn turn = TRY(FoldTurn(log_, NowMs()));
    const std::vector<Event> outages = TRY(Recent(log_, turn, kUnavailableTag, 1));
    if (outages.empty()) return {};
    return Fail(Code::kEditUnverifiable,
                "no command could run in this turn, so a change could not be tested. Tell the user "
                "that the sandbox is unavailable.");
  }

  Result<Widening> WiderRequest(const Confinement& present) const {
    if (call_.request == Widening()) return Widening();
    Widening asked = call_.request;
    for (fs::path& path : asked.write_paths) path = Anchored(path, workspace_);
    Widening wider = TRY(WiderParts(asked, present, standing_));
    if (wider != Widening() || config_.ignore_redundant_escalation) return wider;
    return Fail(Code::kEscalationNotWider, "this call already has what it asks for (", present.mode,
                ", network ", present.network,
                "). Leave out justification, sandbox_permissions, write_paths, network and hosts.");
  }

  Result<next::Start> StartWith(const Gating& gating, const Widening& request) const {
    Confinement confinement = ResolveConfinement(standing_, gating.verdict, request);
    TRY(CheckRunnable(confinement, standing_, intent_.command.has_value()));
    return next::Start{std::move(confinement), gating.verdict, intent_};
  }

  Result<next::Step> StartApproved(const Gating& gating, const Event& asked) const {
    const Widening request = TRY(DecodeField<Widening>(asked, "request"));
    const std::string shown = TRY(DecodeField<std::string>(asked, "target_digest"));
    const fs::path target = call_.tool->Target(call_.arguments, intent_);
    if (core_.Digest({target.native()}) != shown) {
      return Fail(Code::kRootChanged, "this now leads to ", target,
                  ", which is not what was approved; make a new call");
    }
    next::Start start = TRY(StartWith(gating, request));
    start.intent.approved_target = target;
    return start;
  }

  Result<next::Step> AskFor(const Gating& gating, const Widening& request,
                            const Confinement& present) const {
    const Turn turn = TRY(FoldTurn(log_, NowMs()));
    const std::string subject = call_.SubjectIn(workspace_, core_).exact;
    std::optional<std::vector<Denial>> grounds = std::vector<Denial>();
    if (request != Widening()) grounds = TRY(FindGrounds(log_, turn, request, subject));
    if (!grounds && config_.require_denial) {
      return Fail(Code::kEscalationUngrounded,
                  "nothing has been denied that this would need. Try it without the request and "
                  "the justification first, and ask only after a denial.");
    }
    const bool rejected = TRY(WasRejected(log_, turn, subject));
    if (rejected) {
      return Fail(Code::kAlreadyRejected,
                  "the user has already rejected this in this turn. Do not ask again; go on "
                  "without it, or tell the user.");
    }
    if (standing_.knobs.approval.value == Approval::kNever) {
      return Fail(Code::kApprovalDisabled,
                  "this needs approval, and this session's approval policy is \"never\". Go on "
                  "without it, or tell the user.");
    }
    TRY(StartWith(gating, request));  // Nobody is asked for what could not run.

    std::optional<Answer> ruling = AnswerByRule(config_.approval_rules, request, standing_);
    // A rule speaks for access, and not for the person whom the gate wants to see the command.
    if (ruling && Allows(ruling->outcome) && gating.question) ruling.reset();
    const fs::path target = call_.tool->Target(call_.arguments, intent_);
    const bool narrow = !request.mode && !request.network && request != Widening();
    return next::Put{{.tool = call_.tool_name,
                      .workdir = intent_.workdir,
                      .diff = call_.tool->Preview(call_.arguments, intent_, present, core_),
                      .request = request,
                      .summary = AskSummary(call_.tool->spec(), call_.has_input, request, present,
                                            gating.question),
                      .justification = call_.justification,
                      .denials = grounds.value_or(std::vector<Denial>()),
                      .expires_at = NowMs() + (config_.approval_timeout_s * 1000),
                      .grantable = narrow},
                     ruling,
                     core_.Digest({target.native()})};
  }

  const Core& core_;
  const SessionView& log_;
  const Submission& call_;
  const Situation& situation_;
  const Config& config_ = core_.config();
  const Standing& standing_ = situation_.standing;
  const fs::path& workspace_ = standing_.origin.header.site.workspace;
  const Intent intent_ = call_.IntentIn(workspace_);
};

// A call that has started is never started again.
Result<next::Step> DecideStarted(const Core& core, const CallState& state, bool closing) {
  if (state.result) {
    Report report = TRY(Decode<Report>(*state.result));
    report.result.replayed = true;
    return next::Return{std::move(report)};
  }
  if (!core.IsAlive(state.engine)) {
    return next::End{
        {.result = {.status = CallStatus::kInterrupted,
                    .notes = "[interrupted: the engine died while this was running, "
                             "and it will not be run again. Check what it got done.]"}}};
  }
  if (!closing) return next::AwaitOwner{};
  return next::Return{LeftToOthers()};
}

// Absent if the call has an approval to go on with.
Result<std::optional<next::Step>> DecideAsked(const Submission& call, const AskState& state,
                                              const Situation& situation,
                                              const Circumstances& circumstances) {
  if (!state.waiting() && !state.approved()) {
    const Ask ask = TRY(DescribeAsk(call.session, state));
    const Effect effect = call.tool ? call.tool->spec().effect : Effect::kChangesElsewhere;
    return next::End{NothingRan(RefusalOf(ask, effect))};
  }
  if (situation.expired) return next::Void{{Core::Itself(), std::string(kExpiredReason)}};
  // A session that follows the configured default can come to this without a switch.
  if (situation.standing.knobs.approval.value == Approval::kNever) {
    return next::Void{{Core::Itself(), "the approval policy has become \"never\""}};
  }
  if (circumstances.cancelled) return next::Void{*circumstances.cancelled};
  if (state.waiting() || circumstances.closing) return next::AwaitAnswer{};
  return std::nullopt;
}

}  // namespace

Result<Situation> Observe(const Core& core, const StoredSession& log, std::string_view call_id) {
  Situation situation;
  situation.standing = TRY(core.StandingOf(log));
  situation.call = TRY(FoldCall(log, call_id));
  situation.lock = TRY(FindLock(log, situation.standing.origin));
  situation.expired = situation.call.ask && NowMs() >= situation.call.ask->expires_at;
  return situation;
}

Result<next::Step> Decide(const Core& core, const SessionView& log, const Submission& call,
                          const Situation& situation, const Circumstances& circumstances) {
  const CallState& state = situation.call;
  if (state.call_seq >= 0 && state.digest != call.digest) {
    return next::Return{NothingRan(
        {Code::kCallConflict, Cat("the call id \"", call.call_id,
                                  "\" was used with other arguments; give each call its own")})};
  }
  if (state.result || state.start_seq >= 0)
    return DecideStarted(core, state, circumstances.closing);
  // Another engine took this call, so it is this one that lacks something, such as a host's tool.
  if (call.fault && state.call_seq >= 0) return next::Return{NothingRan(*call.fault)};
  if (state.ask) {
    auto step = TRY(DecideAsked(call, *state.ask, situation, circumstances));
    if (step) return *std::move(step);
  }
  if (state.cancelled) return next::End{Cancelled(*state.cancelled)};
  if (circumstances.cancelled) return next::End{Cancelled(circumstances.cancelled->reason)};
  if (circumstances.closing) return next::Return{LeftToOthers()};

  Result<next::Step> step = Admission(core, log, call, situation).Run(circumstances);
  if (step || step.error().code == Code::kStorage || step.error().code == Code::kCorruptLog) {
    return step;
  }
  return next::End{NothingRan(step.error())};
}

Status CheckRunnable(const Confinement& confinement, const Standing& standing, bool can_connect) {
  TRY(CheckNotExposing(confinement, standing.config.value.roots));
  if (can_connect && standing.unconfirmed && confinement.network != Network::kOff) {
    return Fail(Code::kSandboxUnavailable,
                "a process of this session may have outlived its call, so it gets no more "
                "network; switch its network off, or make a new session");
  }
  return {};
}

}  // namespace paddock
