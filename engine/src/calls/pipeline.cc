// The one pipeline of every call: observe the log, decide, commit, and only then act.
//
// Each round starts again from the log, so a first send, a resend, a waiter that was woken and a
// worker after a restart all take one path.

#include "engine/src/calls/pipeline.h"

#include "engine/src/calls/decide.h"
#include "engine/src/calls/ending.h"
#include "engine/src/calls/hooks.h"
#include "engine/src/calls/jobs.h"
#include "engine/src/calls/journal.h"
#include "engine/src/calls/texts.h"
#include "engine/src/history/changes.h"
#include "engine/src/runtime/on_strand.h"
#include "engine/src/sessions/asks.h"
#include "engine/src/sessions/restore.h"
#include "events/src/base/crypto.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

constexpr size_t kLongestCallId = 4096;
constexpr std::chrono::milliseconds kOwnerCheck{200};
// The store's clock may jump, and this machine's timers would not notice.
constexpr std::chrono::milliseconds kExpiryCheck{30'000};

class CallPipeline final : public OnStrand<CallPipeline> {
 public:
  CallPipeline(const CallServices& services, std::string session, std::string tenant,
               CallRequest request, Goal goal, Callbacks callbacks)
      : OnStrand(services.supervisor.pools.workers.MakeStrand()),
        services_(services),
        tenant_(std::move(tenant)),
        request_(std::move(request)),
        goal_(goal),
        callbacks_(std::move(callbacks)),
        call_{.session = std::move(session),
              .call_id = request_.call_id,
              .tool_name = ToUtf8(FirstChars(request_.tool, 80))} {}

  // On the sender's thread. Fails if the engine is closing.
  Status Begin() {
    if (call_.call_id.empty()) {
      Return(NothingRan({Code::kInvalidArguments,
                         "to be prepared a call needs a call_id, by which it is sent again"}));
      return {};
    }
    if (call_.call_id.size() > kLongestCallId || !IsUtf8(call_.call_id)) {
      Return(NothingRan({Code::kInvalidArguments,
                         Cat("a call_id is at most ", kLongestCallId, " bytes of UTF-8")}));
      return {};
    }
    Live();
    auto ticket =
        services_.in_flight.Admit(tenant_, call_.session, call_.call_id, request_.arguments.size(),
                                  Resume(&CallPipeline::Advance));
    if (ticket) {
      ticket_ = *std::move(ticket);
      const Task receive = Resume(&CallPipeline::Receive);
      if (intake_.Request(receive)) receive();
    } else if (ticket.error().code == Code::kEngineClosed) {
      Leave();
      return tl::unexpected(ticket.error());
    } else {
      Return(NothingRan(ticket.error()));
    }
    return {};
  }

 private:
  enum class Then { kDecideAgain, kObserveAgain, kWait };

  // 1. Observe and decide.

  void Receive() {
    call_ = Submit(log_, services_.tools, call_.session, std::exchange(request_, {}));
    call_.only_prepares = goal_ == Goal::kPrepare;
    busy_ = false;
    Advance();
    intake_.Release();
  }

  void Advance() {
    if (busy_) return;
    watch_.reset();
    Result<Then> then = Then::kObserveAgain;
    while (then && then != Then::kWait)
      then = then == Then::kObserveAgain ? Look() : DecideAndTake();
    if (!then) GiveUp(then.error());
    if (!inspecting_) callbacks_.Accept();
  }

  Result<Then> Look() {
    Result<Observation> seen = Observe(supervisor_, call_, tenant_, /*sweep=*/!swept_);
    if (!seen && seen.error().code == Code::kWrongMachine) return Return(NothingRan(seen.error()));
    state_.seen = TRY(std::move(seen));
    if (seen_.ancestors.size() > 1) ticket_->SetAncestors(seen_.ancestors);
    if (seen_.chain.sealed) return Return(NothingRan(ImportIsLocked(call_.session)));
    if (subject_.exact.empty()) subject_ = call_.SubjectIn(seen_.policy.site(), log_);
    if (seen_.call.call && seen_.call.call->value.always_asks) call_.always_asks = true;
    swept_ = !seen_.orphans;
    if (seen_.abandoned && state_.caught_up == true) TRY(AddAbandonedChanges());
    state_.precedent.reset();
    if (state_.inspection && state_.inspection->policy != seen_.policy) state_.inspection.reset();
    if (!state_.inspection) state_.rehearsal.reset();
    if (seen_.call.ask() != nullptr && !seen_.call.ask()->waiting()) TellOfAsk(/*ended=*/true);
    return Then::kDecideAgain;
  }

  Status AddAbandonedChanges() {
    const Contents contents(log_, supervisor_.settings, seen_.policy.header.value);
    return log_.Read([&](const Snapshot& snapshot) {
      return SummarizeChanges(SessionView(snapshot, call_.session), seen_.policy.workspace(),
                              {seen_.call.start->seq}, &contents, state_.seen.abandoned->result);
    });
  }

  Result<Then> DecideAndTake() {
    using enum PipelineState::Slot;
    state_.interruption = ticket_->interruption();
    state_.slot = kNone;
    if (slot_) state_.slot = slot_->held() ? kHeld : kQueued;
    Step next = Decide(config_, call_, state_);
    return std::visit([&](auto& chosen) -> Result<Then> { return Take(chosen); }, next);
  }

  // 2. Learn more.

  Then Take(const step::Inspect& /*step*/) {
    if (!std::exchange(inspecting_, true)) {
      look_ = supervisor_.pools.inspections.Post(
          tenant_,
          [&config = config_, call = call_, policy = seen_.policy,
           asked = seen_.call.ask() != nullptr, then = Resume(&CallPipeline::OnInspected)] {
            try {
              then(Inspect(config, call, policy, asked));
            } catch (const std::exception& error) {
              then({.policy = policy, .gating = Fail(Code::kIoError, error.what())});
            }
          });
    }
    return AwaitLook();
  }

  void OnInspected(Inspection found) {
    queued_ += std::exchange(look_, nullptr)->waited();
    inspecting_ = false;
    found.target_digest = log_.Digest({Join(found.targets, std::string(1, '\0'))});
    state_.inspection = std::move(found);
    Advance();
  }

  Result<Then> Take(const step::LoadPrecedent& step) {
    state_.precedent = TRY(log_.Peek([&](const Snapshot& snapshot) {
      return LoadPrecedent(SessionView(snapshot, call_.session), seen_.policy, step.request,
                           step.missing, subject_.exact);
    }));
    return Then::kDecideAgain;
  }

  Then Take(step::Rehearse& step) {
    step.confinement.scratch.clear();  // So it has a network of its own, which no command joins.
    if (!std::exchange(inspecting_, true)) {
      rehearsal_ = supervisor_.sandbox.Rehearse(step.workdir, std::move(step.confinement),
                                                Resume(&CallPipeline::OnRehearsed));
    }
    return AwaitLook();
  }

  void OnRehearsed(Status rehearsed) {
    inspecting_ = false;
    state_.rehearsal = std::move(rehearsed);
    Advance();
  }

  Then AwaitLook() {
    if (seen_.call.call) WatchFor({record::ToolCancel::kType});
    return Then::kWait;
  }

  Then Take(const step::ClaimSlot& /*step*/) {
    ClaimSlot(Resume(&CallPipeline::Advance));
    return Then::kDecideAgain;
  }

  // Returns whether it is held now. If not, `granted` is called once it is.
  bool ClaimSlot(Task granted) {
    return slot_.emplace(services_.slots, tenant_, SlotQuotas(seen_.limits))
        .Request(std::move(granted));
  }

  std::chrono::milliseconds Queued() const {
    return queued_ + intake_.waited() + (slot_ ? slot_->waited() : std::chrono::milliseconds(0));
  }

  // 3. Commit.

  // Runs `more` after the preamble. Returns false, with nothing logged, if the decision is stale.
  Result<bool> Commit(const std::function<Status(Transaction&)>& more) {
    const Preamble preamble(supervisor_.settings, call_, seen_);
    return log_.Change(call_.session, [&](Transaction& transaction) -> Result<bool> {
      const std::optional<SessionPolicy> policy = TRY(preamble.Write(transaction));
      if (policy && more) TRY(more(transaction));
      return policy.has_value();
    });
  }

  Then Take(const step::CatchUp& /*step*/) {
    if (!std::exchange(inspecting_, true)) {
      look_ = supervisor_.pools.history.Post(
          tenant_, [&history = supervisor_.history, header = seen_.policy.header.value,
                    then = Resume(&CallPipeline::OnCaughtUp)] {
            then(history.CatchUp(header).has_value());
          });
    }
    return AwaitLook();
  }

  void OnCaughtUp(bool complete) {
    queued_ += std::exchange(look_, nullptr)->waited();
    inspecting_ = false;
    state_.caught_up = complete;
    Advance();
  }

  // This call can do without it, so a failure is left to the next.
  Then Take(const step::CloseOrphans& /*step*/) {
    const auto close = [&](Transaction& transaction) {
      return supervisor_.orphans.Close(transaction, config_, call_.call_id,
                                       state_.caught_up == true);
    };
    swept_ = true;
    std::ignore = log_.Change(call_.session, close, Priority::kStop);
    return Then::kObserveAgain;
  }

  Result<Then> Take(const step::Enqueue& /*step*/) {
    TRY(Commit(nullptr));
    return Then::kObserveAgain;
  }

  Result<Then> Take(step::OpenAsk& step) {
    const record::ApprovalAsked asked{MaskedAsk(call_, std::move(step.ask)), step.target_digest,
                                      subject_.exact, std::move(step.new_directories)};
    state_.asked_here = TRY(Commit([&](Transaction& transaction) -> Status {
      TRY(transaction.Append(asked));
      if (const std::optional<Answer>& ruling = step.ruling) {
        TRY(transaction.Append(record::ApprovalDecided{.id = asked.ask.id,
                                                       .call_id = call_.call_id,
                                                       .outcome = ruling->outcome,
                                                       .actor = {ruling->by, call_.by.uid}}));
      }
      return {};
    }));
    return Then::kObserveAgain;
  }

  Result<Then> Take(const step::SettleAsk& step) {
    const AskState& ask = *seen_.call.ask();
    TRY(Commit([&](Transaction& transaction) {
      return ask.waiting() ? AnswerAsk(transaction, ask, step.outcome, step.why.by, step.why.reason)
                           : VoidAsk(transaction, ask, step.why.by, step.why.reason);
    }));
    return Then::kObserveAgain;
  }

  Result<Then> Take(step::End& step) {
    Name(step.report);
    step.report.result.queued_ms = Queued().count();
    const RunEnd end = PrepareEnd(log_, config_, step.report, subject_);
    bool stalled = false;
    const bool logged = TRY(Commit([&](Transaction& transaction) -> Status {
      stalled = TRY(LogEnd(transaction, config_, end, state_.interruption.cancelled));
      return {};
    }));
    if (!logged) return Then::kObserveAgain;
    if (stalled) NoteStall(step.report.result, config_);
    step.report.result.approval = CurrentAsk();
    return Return(std::move(step.report));
  }

  Result<Then> Take(const step::Ready& step) {
    const auto log_it = [&](Transaction& transaction) -> Status {
      TRY(transaction.Append(record::ToolPrepared{call_.call_id, call_.by}));
      return {};
    };
    const bool logged = step.logged || TRY(Commit(log_it));
    return logged ? Return({.result = {.status = CallStatus::kPending}}) : Then::kObserveAgain;
  }

  Then Take(step::Return& step) {
    CallResult& result = step.report.result;
    if (result.status == CallStatus::kPending) TellOfAsk(/*ended=*/false);
    if (result.status == CallStatus::kPending || result.replayed) result.approval = CurrentAsk();
    return Return(std::move(step.report));
  }

  // 4. Wait, which holds no thread. The disk may change meanwhile.

  Then Take(const step::AwaitOwner& /*step*/) {
    slot_.reset();
    return Await({record::ToolResult::kType}, kOwnerCheck);
  }

  Then Take(const step::AwaitSlot& /*step*/) {
    return Await({record::ToolCancel::kType, record::ToolResult::kType});
  }

  Then Take(const step::AwaitRestore& /*step*/) {
    slot_.reset();
    if (!finishing_) {
      // It may outlast this call, so it takes nothing of the call's.
      finishing_ = supervisor_.pools.history.Post(
          tenant_, [services = HistoryServices{log_, supervisor_.settings, supervisor_.history},
                    session = call_.session, then = Resume(&CallPipeline::OnRestoreTried)] {
            then(FinishRestore(services, session));
          });
    }
    return Await({record::ToolCancel::kType}, kOwnerCheck);
  }

  void OnRestoreTried(const Result<bool>& finished) {
    finishing_ = nullptr;
    if (busy_) return;
    if (!finished && finished.error().code != Code::kSessionLocked) return GiveUp(finished.error());
    if (finished.value_or(true)) Advance();
  }

  Then Take(const step::AwaitAnswer& /*step*/) {
    slot_.reset();
    const Ask ask = CurrentAsk().value_or(Ask());
    if (TellOfAsk(/*ended=*/false))
      services_.answerers.Consult(ask, Resume(&CallPipeline::OnUnanswered));
    return Await({record::ApprovalDecided::kType},
                 std::min(kExpiryCheck, std::chrono::milliseconds(ask.expires_at - seen_.now)));
  }

  void OnUnanswered() {
    state_.unanswered = true;
    Advance();
  }

  Then Await(std::vector<std::string_view> types,
             std::optional<std::chrono::milliseconds> delay = {}) {
    state_.inspection.reset();
    WatchFor(std::move(types), delay);
    return Then::kWait;
  }

  void WatchFor(std::vector<std::string_view> types,
                std::optional<std::chrono::milliseconds> delay = {}) {
    watch_ = log_.watcher().Add({call_.session, seen_.chain.events, call_.call_id, std::move(types),
                                 delay, Resume(&CallPipeline::Advance)});
  }

  // 5. Run: the before hooks, the tool's work, and the after hooks.

  Result<Then> Take(const step::RunHooks& /*step*/) {
    const bool logged = TRY(Commit(nullptr));
    if (!logged) return Then::kObserveAgain;
    busy_ = true;
    RunHooks(supervisor_, owner(), seen_.policy.workspace(), std::nullopt,
             Resume(&CallPipeline::OnBeforeHooks));
    return Then::kWait;
  }

  void OnBeforeHooks(const Status& hooks) {
    busy_ = false;
    state_.before_hooks = hooks;
    state_.inspection.reset();
    if (!hooks && Contains(std::array{Code::kStorage, Code::kCorruptLog}, hooks.error().code))
      return GiveUp(hooks.error());
    Advance();
  }

  Then Take(const step::MakeDirectories& step) {
    if (!std::exchange(inspecting_, true)) {
      look_ = supervisor_.pools.inspections.Post(
          tenant_, [step, then = Resume(&CallPipeline::OnDirectories)] {
            then(MakeApprovedDirectories(step.paths));
          });
    }
    return AwaitLook();
  }

  void OnDirectories(Status made) {
    queued_ += std::exchange(look_, nullptr)->waited();
    inspecting_ = false;
    state_.directories = std::move(made);
    Advance();
  }

  Result<Then> Take(const step::Start& step) {
    Work work = call_.tool->Plan({call_.session, call_.call_id, call_.arguments, step.operands,
                                  step.confinement, call_.input_fd,
                                  SeenFiles{log_.shared_from_this(), call_.session}});
    if (auto* const run = std::get_if<work::RunCommand>(&work); run != nullptr && run->background) {
      work = StartAsJob(supervisor_, services_.jobs, owner(), std::move(*run),
                        step.operands.command.value_or(""), callbacks_.job());
    }
    const Preamble preamble(supervisor_.settings, call_, seen_);
    const auto log_start = [&](Transaction& transaction,
                               const std::string& engine) -> Result<std::optional<std::int64_t>> {
      const std::optional<SessionPolicy> policy = TRY(preamble.Write(transaction));
      if (!policy) return std::nullopt;
      return transaction.Append(StartRecordOf(supervisor_, engine, seen_.call, *policy, step));
    };
    busy_ = TRY(supervisor_.Start(owner(), {.work = std::move(work),
                                            .policy = seen_.policy,
                                            .confinement = step.confinement,
                                            .command = step.operands.command.value_or(""),
                                            .observer = {.on_output = callbacks_.OutputRelay()},
                                            .log_start = log_start,
                                            .done = Resume(&CallPipeline::OnEnded),
                                            .queued = Queued()}));
    return busy_ ? Then::kWait : Then::kObserveAgain;
  }

  void OnEnded(Report report, const Status& logged) {
    const CallStatus status = report.result.status;
    if (!logged) {
      return GiveUp({logged.error().code,
                     Cat("the call ran and ended as \"", status,
                         "\", but its result could not be logged: ", logged.error().message)});
    }
    report.result.approval = CurrentAsk();
    RunAfterHooks(std::move(report));
  }

  void RunAfterHooks(Report report) {
    const CallStatus status = report.result.status;
    if (status == CallStatus::kCancelled || status == CallStatus::kError ||
        status == CallStatus::kInterrupted ||
        !config_.HasHooks(HookTime::kAfter, call_.tool_name) || ticket_->interruption().closing) {
      Return(std::move(report));
      return;
    }
    // A call that tends a job has needed none so far.
    if (!slot_ && !ClaimSlot(std::bind_front(Resume(&CallPipeline::RunAfterHooks), report))) return;
    Name(report);
    RunHooks(supervisor_, owner(), seen_.policy.workspace(), Finished(report),
             std::bind_front(Resume(&CallPipeline::OnAfterHooks), report));
  }

  void OnAfterHooks(Report report, const Status& hooks) {
    if (!hooks) AddNote(report.result, Cat("[", hooks.error().message, "]"));
    Return(std::move(report));
  }

  // The sender's side.

  std::optional<Ask> CurrentAsk() const {
    const AskState* const ask = seen_.call.ask();
    return ask == nullptr ? std::nullopt : std::optional(ask->Describe(call_.session, seen_.now));
  }

  // Tells the sender once that the ask waits, and then once that it has ended.
  bool TellOfAsk(bool ended) {
    if (told_ != ended) return false;
    told_ = !ended;
    if (std::optional<Ask> ask = CurrentAsk()) callbacks_.Tell(*std::move(ask));
    return true;
  }

  void Name(Report& report) const {
    report.result.session = call_.session;
    report.result.call_id = call_.call_id;
    report.result.tool = call_.tool_name;
  }

  Then Return(Report report) {
    Name(report);
    if (const AskState* const ask = seen_.call.ask();
        report.result.approval && ask->approved() && ask->decided->value.reason) {
      AddNote(report.result, AllowedNote(*ask->decided->value.reason));
    }
    Finish(Finished(std::move(report)));
    return Then::kWait;
  }

  void GiveUp(const Error& error) override { Finish(tl::unexpected(error)); }

  void Finish(Result<CallResult> result) {
    intake_.Release();
    slot_.reset();
    callbacks_.Finish(std::move(result));
    Leave();
  }

  RunOwner owner() const {
    return {call_, subject_, *ticket_, strand(), tenant_, seen_.limits, seen_.policy.header.value};
  }

  std::unique_ptr<InFlight::Ticket> ticket_;  // First, so that it goes last.
  const CallServices& services_;
  const Supervisor& supervisor_ = services_.supervisor;
  Log& log_ = supervisor_.log;
  const Config& config_ = supervisor_.settings.config();
  const std::string tenant_;
  CallRequest request_;  // Until it is received.
  const Goal goal_;
  Callbacks callbacks_;
  Submission call_;
  Subject subject_;

  PipelineState state_;
  const Observation& seen_ = state_.seen;

  // What is under way for it. No decision depends on these.
  bool busy_ = true;  // It is yet to be received, or something runs.
  bool inspecting_ = false;
  bool swept_ = false;  // The session had no orphans, or an attempt was made to close them.
  bool told_ = false;
  FairQueue::Claim intake_{supervisor_.pools.intake, tenant_};
  FairPool::Turn look_;
  FairPool::Turn finishing_;
  std::chrono::milliseconds queued_{};  // For earlier looks.
  std::optional<FairQueue::Claim> slot_;
  Process rehearsal_;
  Watch watch_;
};

}  // namespace

void StartCall(const CallServices& services, const std::string& session, const std::string& tenant,
               CallRequest request, Goal goal, const Callbacks::Done& done, bool done_blocks) {
  if (request.call_id.empty() && goal == Goal::kRun) request.call_id = "c" + RandomHex(8);
  Callbacks callbacks(services.supervisor.pools.callbacks.MakeStrand(), request, done, done_blocks);
  const Task on_accepted = request.on_accepted;
  const Status begun = std::make_shared<CallPipeline>(services, session, tenant, std::move(request),
                                                      goal, std::move(callbacks))
                           ->Begin();
  if (begun) return;
  if (on_accepted) on_accepted();
  done(tl::unexpected(begun.error()));
}

}  // namespace paddock
