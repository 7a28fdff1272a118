#include "engine/src/calls/decide.h"

#include "engine/src/calls/texts.h"
#include "engine/src/model/header.h"
#include "engine/src/model/resolve.h"
#include "engine/src/model/rules.h"
#include "engine/src/model/widening.h"
#include "engine/src/sessions/placement.h"

namespace paddock {
namespace {

// The checks of a call that has not started, in their order. A refusal is an error here.
class Admission {
 public:
  Admission(const Config& config, const Submission& call, const PipelineState& state)
      : config_(config), call_(call), state_(state) {}

  Result<Step> Run() const {
    TRY(CheckCallable());
    if (seen_.restoring) {
      if (state_.interruption.draining) return step::Return{LeftToOthers()};
      return seen_.call.call ? Step(step::AwaitRestore{}) : step::Enqueue{};
    }
    const AskState* const ask = seen_.call.ask();
    if (state_.inspection) return RunInspected(*state_.inspection, ask);
    if (NeedsInspection(call_, session_, ask != nullptr)) return step::Inspect{};
    return RunInspected({.operands = call_.OperandsIn(session_.site())}, ask);
  }

 private:
  Status CheckCallable() const {
    if (seen_.lock) return Fail(Code::kSessionLocked, "this session cannot be used: ", *seen_.lock);
    TRY(CheckFeatures(session_.header.value));
    if (call_.fault) return tl::unexpected(*call_.fault);
    if (!OnSurface(config_, session_.header.value.surface, call_.tool_name)) {
      return Fail(Code::kToolNotExposed, "this session may not call ", call_.tool_name,
                  "; use the tools that you were offered");
    }
    if (call_.traits().effect != Effect::kEditsFile || !seen_.sandbox_failed) return {};
    return Fail(Code::kEditUnverifiable,
                "no command could run in this turn, so a change could not be tested. Tell the user "
                "that the sandbox is unavailable.");
  }

  // Whether the call was prepared lately, and under the same knobs and settings.
  bool StaysPrepared() const {
    const auto& prepared = seen_.call.prepared;
    return prepared && session_.config.seq >= 0 &&
           std::max(session_.config.seq, session_.last_switch()) < prepared->seq &&
           seen_.now - prepared->time < config_.approval_timeout_s * 1000;
  }

  // Whether a person must see the call, whatever access it wants.
  bool NeedsPerson(const Gating& gating) const { return call_.always_asks || gating.question; }

  Result<Step> RunInspected(const Inspection& found, const AskState* ask) const {
    const Gating gating = TRY(found.gating);
    if (!state_.before_hooks && !StaysPrepared() &&
        config_.HasHooks(HookTime::kBefore, call_.tool_name)) {
      return WithSlot(step::RunHooks{});
    }
    TRY(state_.before_hooks.value_or(Status()));
    // An answered call has passed the checks of an escalation, and gets what was approved.
    if (ask != nullptr) return StartApproved(found, ask->asked.value);
    const Confinement present = ResolveConfinement(session_, gating.verdict);
    if ((call_.request != Widening() || NeedsPerson(gating)) && !state_.precedent) {
      std::vector<fs::path> missing;
      for (const RequestedPath& path : found.paths) {
        if (!path.missing.empty()) missing.push_back(path.missing);
      }
      return step::LoadPrecedent{ResolvedRequest(found), std::move(missing)};
    }
    const Widening request = TRY(WiderRequest(found, present));
    if (request != Widening() || NeedsPerson(gating)) return AskFor(found, request, present);
    step::Start start = TRY(StartWith(found, request));
    if (call_.only_prepares) return step::Ready{StaysPrepared()};
    return WithSlot(std::move(start));
  }

  // A directory whose mkdir was denied is asked for as itself. Any other missing path stands for
  // its parent.
  Widening ResolvedRequest(const Inspection& found) const {
    Widening request = call_.request;
    request.write_paths.clear();
    for (const RequestedPath& path : found.paths) {
      const bool itself =
          state_.precedent && Contains(state_.precedent->denied_directories, path.missing);
      request.write_paths.push_back(itself ? path.missing : path.existing);
    }
    return request;
  }

  Result<Widening> WiderRequest(const Inspection& found, const Confinement& present) const {
    if (call_.request == Widening()) return Widening();
    TRY(CheckInBounds(ResolvedRequest(found), session_.site()));
    Widening wider =
        TRY(WiderParts(ResolvedRequest(found), present, session_.roots(), found.visible));
    if (wider != Widening() || config_.ignore_redundant_escalation) return wider;
    return Fail(Code::kEscalationNotWider, "this call already has what it asks for (", present.mode,
                ", network ", present.network, "). Leave out ", kJustification, ", ", kWantedMode,
                ", ", kWantedPaths, ", ", kWantedNetwork, " and ", kWantedHosts,
                ", or make them empty and \"", kUnchanged, "\".");
  }

  Result<step::Start> StartWith(const Inspection& found, const Widening& request) const {
    Confinement confinement = ResolveConfinement(session_, found.gating->verdict, request);
    TRY(CheckRunnable(confinement, session_, found.operands.command.has_value()));
    step::Start start{std::move(confinement), found.gating->verdict, found.operands};
    if (!seen_.job) return start;
    // Otherwise one approval, or a policy since narrowed, would leave an open shell.
    if (IsWider(*seen_.job, start.confinement)) {
      return Fail(Code::kJobPolicyWider,
                  "this job has more access than the session has now, so it takes no input. "
                  "job_output and job_kill still work; for input, start a new job.");
    }
    start.operands.job = call_.arguments.Text(call_.traits().job);
    return start;
  }

  Result<Step> StartApproved(const Inspection& found, const record::ApprovalAsked& asked) const {
    if (found.target_digest != asked.target_digest) {
      return Fail(Code::kRootChanged, "this now leads to ", Join(found.targets),
                  ", which is not what was approved; make a new call");
    }
    step::Start start = TRY(StartWith(found, asked.ask.request));
    if (call_.only_prepares) return step::Ready{StaysPrepared()};
    start.operands.approved_targets = found.targets;
    if (!asked.new_directories.empty() && !state_.directories)
      return WithSlot(step::MakeDirectories{asked.new_directories});
    TRY(state_.directories.value_or(Status()));
    return WithSlot(std::move(start));
  }

  Status CheckAskable(const Precedent& precedent) const {
    if (!precedent.grounds && config_.require_denial) {
      return Fail(Code::kEscalationUngrounded,
                  "nothing has been denied that this would need. Try it without the request and "
                  "the justification first, and ask only after a denial.");
    }
    if (precedent.rejected_by) {
      return Fail(Code::kAlreadyRejected, RejecterOf(*precedent.rejected_by),
                  " has already rejected this in this turn. Do not ask again; go on without it, "
                  "or tell the user.");
    }
    if (session_.knobs().approval != Approval::kNever) return {};
    return Fail(Code::kApprovalDisabled,
                "this needs approval, and this session's approval policy is \"never\". Go on "
                "without it, or tell the user.");
  }

  Result<Step> AskFor(const Inspection& found, const Widening& request,
                      const Confinement& present) const {
    const Precedent precedent = state_.precedent.value_or(Precedent());
    TRY(CheckAskable(precedent));
    // Nobody is asked for what could not run.
    if (!call_.traits().job.empty() && !seen_.job)
      return Fail(Code::kNotFound, "this session has no such running job; job_list shows its jobs");
    step::Start start = TRY(StartWith(found, request));
    if (found.operands.command && !state_.rehearsal)
      return step::Rehearse{found.operands.workdir, std::move(start.confinement)};
    if (const Status rehearsed = state_.rehearsal.value_or(Status()); !rehearsed) {
      Report report = NothingRan(rehearsed.error());
      report.result.sandbox = {start.confinement.mode, start.confinement.network};
      return step::End{std::move(report)};
    }

    const std::optional<std::string>& question = found.gating->question;
    std::optional<Answer> ruling = AnswerByRule(config_.approval_rules, request, session_);
    // A rule speaks for access, and not for the person who is to see the call itself.
    if (ruling && Allows(ruling->outcome) && NeedsPerson(*found.gating)) ruling.reset();
    Ask ask{.tool = call_.tool_name,
            .workdir = found.operands.workdir,
            .diff = found.preview,
            .request = request,
            .summary = AskSummary(call_, request, present, question),
            .justification = call_.justification,
            .denials = precedent.grounds.value_or(std::vector<Denial>()),
            .expires_at = seen_.now + (config_.approval_timeout_s * 1000),
            .grantable = !request.mode && !request.network && request != Widening()};
    std::vector<fs::path> made = precedent.denied_directories;
    std::erase_if(made, [&](const fs::path& path) { return !Contains(request.write_paths, path); });
    if (!made.empty()) ask.summary += Cat(" This makes the directory ", Join(made, " and "), ".");
    return step::OpenAsk{std::move(ask), std::move(ruling), found.target_digest, std::move(made)};
  }

  Step WithSlot(Step run) const {
    const bool runs_nothing =
        call_.traits().effect == Effect::kTendsJob && std::holds_alternative<step::Start>(run);
    if (runs_nothing || state_.slot == PipelineState::Slot::kHeld) return run;
    if (state_.slot == PipelineState::Slot::kNone) return step::ClaimSlot{};
    if (state_.interruption.draining) return step::Return{LeftToOthers()};
    return seen_.call.call ? Step(step::AwaitSlot{}) : step::Enqueue{};
  }

  const Config& config_;
  const Submission& call_;
  const PipelineState& state_;
  const Observation& seen_ = state_.seen;
  const SessionPolicy& session_ = seen_.policy;
};

// A call that has started is never started again.
Step DecideStarted(const Submission& call, const PipelineState& state) {
  if (const std::optional<record::ToolResult>& end = state.seen.call.result) {
    Report report = end->report;
    report.result.replayed = true;
    if (!report.image_digests.empty()) {
      AddNote(report.result, "[the log keeps no image; make a new call to see it]");
    }
    if (state.seen.earlier_turn) {
      AddNote(report.result,
              "[nothing ran now: this is the result of an earlier turn's call with the same id and "
              "arguments. To run it again, make a new call.]");
    }
    return step::Return{std::move(report)};
  }
  if (state.seen.abandoned) return step::End{*state.seen.abandoned};
  if (call.only_prepares) return step::Ready{/*logged=*/true};
  if (state.interruption.closing || state.interruption.draining)
    return step::Return{LeftToOthers()};
  return step::AwaitOwner{};
}

Step DecideWaiting(const Submission& call, const Ask& ask, const PipelineState& state) {
  const bool give_up = state.unanswered && call.on_ask == OnAsk::kFail;
  const bool leaving = state.interruption.closing || state.interruption.draining;
  // An ask that an earlier send left to wait is not this one's to end.
  if (leaving || call.on_ask == OnAsk::kDefer || (give_up && !state.asked_here)) {
    return step::Return{{.result = {.status = CallStatus::kPending, .notes = PendingNotes(ask)}}};
  }
  if (!give_up) return step::AwaitAnswer{};
  return step::SettleAsk{Outcome::kUnavailable, {EngineItself(), "nobody is there to answer"}};
}

// Absent if the call has an approval to go on with.
std::optional<Step> DecideAsked(const Submission& call, const AskState& ask,
                                const PipelineState& state) {
  const auto cancel = [](Cancellation why) {
    return step::SettleAsk{Outcome::kCancelled, std::move(why)};
  };
  if (!ask.open()) {
    return step::End{
        NothingRan(RefusalOf(ask.Describe(call.session, std::nullopt), call.traits().effect))};
  }
  if (state.seen.expired()) return cancel({EngineItself(), std::string(kExpiredReason)});
  // A session that follows the configured default can come to this without a switch.
  if (state.seen.policy.knobs().approval == Approval::kNever) {
    return cancel({EngineItself(), "the approval policy has become \"never\""});
  }
  if (state.interruption.cancelled) return cancel(*state.interruption.cancelled);
  if (ask.waiting() || state.interruption.closing) return DecideWaiting(call, ask.ask(), state);
  return std::nullopt;
}

}  // namespace

Step Decide(const Config& config, const Submission& call, const PipelineState& state) {
  const CallState& logged = state.seen.call;
  const bool stopped = state.interruption.cancelled || state.interruption.closing ||
                       logged.cancel || state.seen.lock;
  if ((state.seen.orphans || state.seen.abandoned) && !state.caught_up && !stopped &&
      !state.seen.policy.header.value.history.empty()) {
    return step::CatchUp{};
  }
  if (state.seen.orphans) return step::CloseOrphans{};
  if (logged.call && logged.call->value.digest != call.digest) {
    return step::Return{NothingRan(
        {Code::kCallConflict, Cat("the call id \"", call.call_id,
                                  "\" was used with other arguments; give each call its own")})};
  }
  if (logged.result || logged.start) return DecideStarted(call, state);
  // Another engine took this call, so it is this one that lacks something, such as a host's tool.
  if (call.fault && logged.call) return step::Return{NothingRan(*call.fault)};
  if (const AskState* const ask = logged.ask()) {
    if (std::optional<Step> next = DecideAsked(call, *ask, state)) return *std::move(next);
  }
  if (logged.cancel) return step::End{Cancelled(logged.cancel->reason)};
  if (const auto& why = state.interruption.cancelled) return step::End{Cancelled(why->reason)};
  if (state.interruption.closing) return step::Return{LeftToOthers()};

  Result<Step> next = Admission(config, call, state).Run();
  return next ? *std::move(next) : step::End{NothingRan(next.error())};
}

}  // namespace paddock
