// The one pipeline of every call: decide from the log, commit, and only then act.
//
// A call remembers next to nothing between its steps. Each one starts again from the log, so a
// first send, a resend, a waiter that was woken and a worker after a restart all take one path.

#include "engine/src/calls/pipeline.h"

#include <atomic>

#include "engine/src/calls/decide.h"
#include "engine/src/calls/ending.h"
#include "engine/src/calls/entries.h"
#include "engine/src/calls/hooks.h"
#include "engine/src/calls/reports.h"
#include "engine/src/records/codec.h"
#include "engine/src/sessions/answers.h"
#include "engine/src/sessions/locks.h"
#include "engine/src/texts/texts.h"
#include "events/src/base/clock.h"
#include "events/src/base/crypto.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

constexpr size_t kLongestCallId = 256;
constexpr std::int64_t kOwnerCheckMs = 200;
constexpr std::int64_t kLogRetryMs = 500;

// Every private method runs on `strand_`.
class Pipeline final : public Traffic::Call, public std::enable_shared_from_this<Pipeline> {
 public:
  Pipeline(Core& core, std::string session, CallRequest request, Caller caller)
      : core_(core),
        session_(std::move(session)),
        request_(std::move(request)),
        caller_(std::move(caller)) {}

  void Begin() { Resume (&Pipeline::Receive)(); }

  void Cancel(const Cancellation& why) override {
    Stop([&] { cancelled_ = cancelled_.value_or(why); });
  }
  void Close() override {
    Stop([&] { closing_ = true; });
  }
  void Drain() override {
    draining_ = true;
    Resume (&Pipeline::Wake)();
  }

  // Ends the call for its caller.
  void Return(Report report) {
    report.result.session = session_;
    Name(report);
    caller_.Finish(Finished(std::move(report)));
    Leave();
  }

 private:
  enum class Phase { kDeciding, kWorking, kOver };
  enum class Then { kGoOn, kWait };

  // 1. Decide.

  void Receive() {
    call_ = Submit(core_, session_, request_);
    request_.arguments = std::string();
    local_.hooks_due = HasHooks(core_.config(), HookTime::kBefore, call_.tool_name);
    Advance();
  }

  void Advance() {
    while (phase_ == Phase::kDeciding) {
      watch_.reset();
      const Result<Then> then =
          core_.Read(std::bind_front(&Pipeline::Plan, this)).and_then([&](next::Step step) {
            if (situation_.call.ask && !situation_.call.ask->waiting()) TellOfAsk(/*ended=*/true);
            return std::visit([&](auto& chosen) { return Take(chosen); }, step);
          });
      if (!then) GiveUp(then.error());
      if (then != Then::kGoOn) return;
    }
  }

  Result<next::Step> Plan(const Snapshot& snapshot) {
    if (call_.call_id.size() > kLongestCallId || !IsUtf8(call_.call_id)) {
      return next::Return{
          NothingRan({Code::kInvalidArguments,
                      Cat("a call_id is at most ", kLongestCallId, " bytes of UTF-8")})};
    }
    const StoredSession log(snapshot, session_);
    const Chain chain = TRY(snapshot.Describe(session_));
    if (chain.sealed) return next::Return{NothingRan(RequireNotImported(log).error())};
    situation_ = TRY(Observe(core_, log, call_.call_id));
    position_ = TRY(snapshot.Position());
    if (subject_.exact.empty()) subject_ = call_.SubjectIn(workspace(), core_);
    local_.cancelled = cancellation();
    local_.closing = closing_;
    return Decide(core_, log, call_, situation_, local_);
  }

  // 2. Commit, once for each decision. Logs the settings and the call if they are not yet, and then
  // runs `more`, unless what the decision rested on has changed. Returns whether it had not.

  Result<bool> Commit(const std::function<Status(Transaction&)>& more) {
    Json entry = situation_.call.call_seq < 0 ? CallEntry(core_.config(), call_) : Json();
    Result<bool> logged = core_.Write([&](Writer& writer) -> Result<bool> {
      Transaction transaction(writer, session_);
      // Only another event, or an ask's expiry, can change the situation.
      if (writer.Position() != position_ || situation_.call.ask) {
        const Situation now = TRY(Observe(core_, transaction, call_.call_id));
        if (now != situation_) return false;
      }
      if (situation_.call.start_seq < 0) TRY(LogConfig(transaction, situation_.standing));
      if (situation_.call.call_seq < 0) TRY(LogCall(transaction, call_, std::move(entry)));
      if (more) TRY(more(transaction));
      position_ = TRY(writer.Position());
      return true;
    });
    return logged;
  }

  // 3. Act.

  Result<Then> Take(next::Return& step) {
    if (step.report.result.replayed) step.report.result.approval = CurrentAsk();
    Return(std::move(step.report));
    return Then::kWait;
  }

  Result<Then> Take(next::End& step) {
    Name(step.report);
    const bool logged =
        TRY(Commit([&](Transaction& transaction) { return LogEnd(transaction, step.report); }));
    if (!logged) return Then::kGoOn;
    step.report.result.approval = CurrentAsk();
    Return(std::move(step.report));
    return Then::kWait;
  }

  Result<Then> Take(const next::AwaitOwner& /*step*/) {
    if (draining_) return HandBack();
    return Await({kResultEvent}, NowMs() + kOwnerCheckMs);
  }

  Result<Then> Take(const next::Put& step) {
    Json entry = AskEntry(call_, step);
    asked_here_ = TRY(Commit([&](Transaction& transaction) {
      return LogAsk(transaction, call_, step, subject_, std::move(entry));
    }));
    return Then::kGoOn;
  }

  Result<Then> Take(const next::AwaitAnswer& /*step*/) {
    const Ask ask = CurrentAsk().value_or(Ask{});
    const bool first_sight = TellOfAsk(/*ended=*/false);
    const bool give_up = unanswered_ && request_.on_ask == OnAsk::kFail;
    // An ask that an earlier send left to wait is not this one's to end.
    if (closing_ || draining_ || request_.on_ask == OnAsk::kDefer || (give_up && !asked_here_)) {
      Return({.result = {
                  .status = CallStatus::kPending, .notes = PendingNotes(ask), .approval = ask}});
      return Then::kWait;
    }
    if (give_up)
      return Settle(Outcome::kUnavailable, {Core::Itself(), "nobody is there to answer"});
    if (first_sight) ConsultAnswerers(core_, ask, Resume(&Pipeline::OnUnanswered));
    return Await({kDecidedEvent}, ask.expires_at);
  }

  Result<Then> Take(const next::Void& step) { return Settle(Outcome::kCancelled, step.why); }

  Result<Then> Take(const next::RunHooks& /*step*/) {
    if (!HaveSlot()) return Queue();
    const bool logged = TRY(Commit(nullptr));
    if (!logged) return Then::kGoOn;
    BeginWork();
    Hooks(HookTime::kBefore, std::nullopt, Resume(&Pipeline::OnBeforeHooks));
    return Then::kWait;
  }

  Result<Then> Take(const next::Start& step) {
    if (call_.tool->spec().effect != Effect::kTendsJob && !HaveSlot()) return Queue();
    const auto done = std::bind_front(Resume(&Pipeline::OnReport), ++attempt_);
    // The sandbox is set up while the start is committed. The command waits for `launch`.
    Launch launch =
        call_.tool->Prepare(call_.arguments, {core_, session_, call_.call_id, step.intent,
                                              step.confinement, subject_.exact, request_.input_fd,
                                              caller_.OutputRelay(), stop_.get_token(), done});
    const Result<bool> logged = Commit([&](Transaction& transaction) {
      return LogStart(transaction, core_, call_, situation_, step);
    });
    if (logged != true) {
      ++attempt_;
      return logged.map([](bool) { return Then::kGoOn; });
    }
    BeginWork();
    confinement_ = step.confinement;
    launch_ = std::move(launch);
    launch_();
    return Then::kWait;
  }

  // 4. Log the result, run the after hooks, and return.

  void OnReport(int attempt, Report report) {
    if (attempt != attempt_) return;
    ++attempt_;
    if (report.result.status == CallStatus::kTimeout) stop_.request_stop();  // Tells a host's tool.
    {
      const std::scoped_lock lock(mutex_);
      stop_ = std::stop_source();
    }
    Name(report);
    AdviseOnDenial(report.result, report.ran_under.value_or(confinement_), situation_.standing);
    report.result.approval = CurrentAsk();
    report_ = std::move(report);
    LogReport();
    launch_ = nullptr;
  }

  void LogReport() {
    watch_.reset();
    Report report = report_;
    const Status logged = core_.Write(
        [&](Writer& writer) -> Status {
          Transaction transaction(writer, session_);
          TRY(LogEnd(transaction, report));
          position_ = TRY(writer.Position());
          return {};
        },
        Priority::kStop);
    if (!logged) {
      OnUnlogged(logged.error());
      return;
    }
    const CallStatus status = report.result.status;
    if (closing_ || status == CallStatus::kCancelled || status == CallStatus::kError ||
        !HasHooks(core_.config(), HookTime::kAfter, call_.tool_name)) {
      Return(std::move(report));
      return;
    }
    report_ = std::move(report);
    BeginWork();
    Hooks(HookTime::kAfter, Finished(report_), Resume(&Pipeline::OnAfterHooks));
  }

  // A cancel does not wait for the log, so the call's end may get there first.
  Status LogEnd(Transaction& transaction, Report& report) {
    if (const std::optional<Cancellation> why = cancellation()) {
      TRY(CancelCalls(transaction, call_.call_id, why->by, why->reason));
    }
    return LogResult(transaction, core_.config(), report, subject_);
  }

  // The caller hears at once. The result is kept and tried again, so that a resend finds it.
  void OnUnlogged(const Error& error) {
    slot_.reset();
    caller_.Finish(Fail(error.code, "the call ran and ended as \"", report_.result.status,
                        "\", but its result could not be logged: ", error.message));
    if (error.code != Code::kStorage || closing_ || core_.IsLost()) {
      Leave();
      return;
    }
    watch_ = core_.watcher().Add(
        {.deadline = NowMs() + kLogRetryMs, .wake = Resume(&Pipeline::LogReport)});
  }

  void OnAfterHooks(const Status& hooks) {
    if (!hooks) AddNote(report_.result, Cat("[", hooks.error().message, "]"));
    Return(std::move(report_));
  }

  // Asking.

  std::optional<Ask> CurrentAsk() const {
    if (!situation_.call.ask) return std::nullopt;
    const Result<Ask> ask = DescribeAsk(session_, *situation_.call.ask);
    return ask ? std::optional(*ask) : std::nullopt;
  }

  // Tells the caller once that the ask waits, and then once that it has ended.
  bool TellOfAsk(bool ended) {
    if (told_ != ended) return false;
    told_ = !ended;
    if (std::optional<Ask> ask = CurrentAsk()) caller_.Tell(*std::move(ask));
    return true;
  }

  void OnUnanswered() {
    unanswered_ = true;
    Advance();
  }

  Result<Then> Settle(Outcome outcome, const Cancellation& why) {
    const AskState ask = situation_.call.ask.value_or(AskState{});
    TRY(Commit([&](Transaction& transaction) {
      return ask.waiting() ? AnswerAsk(transaction, ask, outcome, why.by, why.reason)
                           : VoidAsk(transaction, ask, why.by, why.reason);
    }));
    return Then::kGoOn;
  }

  // Hooks.

  void Hooks(HookTime when, const std::optional<CallResult>& result, decltype(HookRun::done) done) {
    Json input = {{"when", when},
                  {"session", session_},
                  {"call_id", call_.call_id},
                  {"tool", call_.tool_name},
                  {"arguments", call_.arguments},
                  {"workspace", workspace()}};
    if (result) input["result"] = *result;
    RunHooks(core_, {when, session_, call_.call_id, call_.tool_name, Dump(input) + "\n",
                     stop_.get_token(), std::move(done)});
  }

  void OnBeforeHooks(const Status& hooks) {
    local_.hooks_due = false;
    if (!hooks) local_.hook_failure = hooks.error();
    phase_ = Phase::kDeciding;
    Advance();
  }

  // Waiting, which holds no thread.

  // A callback for any thread, which goes on with `method` on the strand unless the call is over.
  template <typename... Values>
  std::function<void(Values...)> Resume(void (Pipeline::*method)(Values...)) {
    return [weak = weak_from_this(), strand = strand_, method](Values... values) {
      strand([weak, method, ... values = std::forward<Values>(values)]() mutable {
        const std::shared_ptr<Pipeline> self = weak.lock();
        if (!self || self->phase_ == Phase::kOver) return;
        try {
          std::invoke(method, *self, std::move(values)...);
        } catch (const std::exception& error) {
          self->stop_.request_stop();
          self->GiveUp({Code::kIoError, Cat("the call was given up: ", error.what())});
        }
      });
    };
  }

  void WatchFor(std::vector<std::string_view> types, std::int64_t deadline,
                void (Pipeline::*method)()) {
    watch_ = core_.watcher().Add(
        {session_, call_.call_id, std::move(types), position_, deadline, Resume(method)});
  }

  Then Await(std::vector<std::string_view> types, std::int64_t deadline) {
    slot_.reset();
    WatchFor(std::move(types), deadline, &Pipeline::Advance);
    return Then::kWait;
  }

  bool HaveSlot() {
    if (!slot_ && !queued_) slot_ = core_.traffic().TakeSlot(Resume(&Pipeline::OnSlot));
    queued_ = queued_ || !slot_;
    return slot_ != nullptr;
  }

  // The call is logged first, so that a cancel from another process can find it.
  Result<Then> Queue() {
    if (draining_) return HandBack();
    if (situation_.call.call_seq >= 0) return Await({kCancelEvent, kResultEvent}, kEndOfLog);
    TRY(Commit(nullptr));
    return Then::kGoOn;
  }

  Then HandBack() {
    Return(LeftToOthers());
    return Then::kWait;
  }

  void OnSlot(Traffic::Slot slot) {
    queued_ = false;
    slot_ = std::move(slot);
    Advance();
  }

  void BeginWork() {
    phase_ = Phase::kWorking;
    WatchFor({kCancelEvent}, kEndOfLog, &Pipeline::OnInterrupt);
  }

  // From any thread. The workers may all be waiting for the log, so this needs none of them.
  void Stop(const std::function<void()>& note_why) {
    std::unique_lock lock(mutex_);
    note_why();
    const std::stop_source stop = stop_;
    lock.unlock();
    stop.request_stop();
    Resume (&Pipeline::OnInterrupt)();
  }

  std::optional<Cancellation> cancellation() {
    const std::scoped_lock lock(mutex_);
    return cancelled_;
  }

  void OnInterrupt() {
    stop_.request_stop();
    Wake();
  }

  void Wake() {
    if (!subject_.exact.empty()) Advance();
  }

  // Ending.

  void Name(Report& report) const {
    report.result.call_id = request_.call_id;
    report.result.tool = ToUtf8(FirstChars(request_.tool, 80));
  }

  void GiveUp(const Error& error) {
    caller_.Finish(tl::unexpected(error));
    Leave();
  }

  void Leave() {
    phase_ = Phase::kOver;
    watch_.reset();
    slot_.reset();
    core_.traffic().Leave(this);
  }

  const fs::path& workspace() const { return situation_.standing.origin.header.site.workspace; }

  Core& core_;
  const std::string session_;
  CallRequest request_;
  Caller caller_;
  const Executor strand_ = core_.workers().MakeStrand();
  std::mutex mutex_;  // For `cancelled_`, and for replacing `stop_`.
  std::optional<Cancellation> cancelled_;
  std::atomic<bool> draining_ = false;
  std::atomic<bool> closing_ = false;

  Submission call_;
  Subject subject_;
  Situation situation_;        // As last seen,
  std::int64_t position_ = 0;  // and when.
  Circumstances local_;
  Phase phase_ = Phase::kDeciding;
  bool asked_here_ = false;
  bool told_ = false;
  bool unanswered_ = false;  // Every answerer has passed.
  bool queued_ = false;
  int attempt_ = 0;  // Tells the report that is awaited from that of an abandoned task.
  Watch watch_;
  Traffic::Slot slot_;
  std::stop_source stop_;
  Confinement confinement_;
  Launch launch_;
  Report report_;
};

}  // namespace

void StartCall(Core& core, const std::string& session, CallRequest request,
               const Caller::Done& done, bool done_blocks) {
  if (request.call_id.empty()) request.call_id = "c" + RandomHex(8);
  const std::string call_id = request.call_id;
  const size_t bytes = request.arguments.size();
  Caller caller(core, request, done, done_blocks);
  const auto pipeline =
      std::make_shared<Pipeline>(core, session, std::move(request), std::move(caller));
  Status admitted = core.traffic().Enter(pipeline, session, call_id, bytes);
  if (admitted) {
    pipeline->Begin();
  } else if (admitted.error().code == Code::kEngineClosed) {
    done(tl::unexpected(admitted.error()));
  } else {
    pipeline->Return(NothingRan(admitted.error()));
  }
}

}  // namespace paddock
