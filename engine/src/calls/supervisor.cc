#include "engine/src/calls/supervisor.h"

#include <sys/stat.h>

#include <chrono>

#include "engine/src/calls/advice.h"
#include "engine/src/calls/ending.h"
#include "engine/src/calls/texts.h"
#include "engine/src/runtime/on_strand.h"
#include "engine/src/tools/process.h"
#include "events/src/base/io.h"
#include "events/src/log/lease.h"

namespace paddock {
namespace {

constexpr std::chrono::milliseconds kLogRetry{500};
// How long a stopped run still waits for the disk.
constexpr std::chrono::milliseconds kDiskGrace{500};

Report ReportCommand(const work::RunCommand& run, Result<Execution> execution,
                     Transcript* transcript) {
  if (!run.digest || !execution) return ReportExecution(run, std::move(execution), transcript);
  if (execution->ending != Ending::kExited) {
    execution->stdout_text.clear();
    return ReportExecution(run, std::move(execution), nullptr);
  }
  Report report = run.digest(*execution);
  report.all_dead = execution->all_dead;
  return report;
}

// A hook is the operator's, and if it failed for want of room it would refuse the call that makes
// some.
bool MayUseDisk(const RunPlan& plan) {
  const auto* const files = std::get_if<work::UseFiles>(&plan.work);
  return files != nullptr
             ? files->changes
             : plan.kind != RunKind::kHook && std::holds_alternative<work::RunCommand>(plan.work);
}

bool MayWriteWorkspace(const Confinement& confinement) {
  return confinement.mode == Mode::kDangerFullAccess ||
         std::ranges::any_of(confinement.writable, [&](const fs::path& root) {
           return IsWithin(root, confinement.workspace) || IsWithin(confinement.workspace, root);
         });
}

bool MayChangeWorkspace(const RunPlan& plan) {
  return std::visit(
      Overloaded{[](const work::RunCommand& run) { return MayWriteWorkspace(run.confinement); },
                 [&](const work::UseFiles& files) {
                   return files.changes && MayWriteWorkspace(plan.confinement);
                 },
                 [](const work::Await& await) { return await.changes; }},
      plan.work);
}

// A model would otherwise take the empty variable for a fault of its own.
void NoteUnsetCredentials(const RunPlan& plan, CallResult& result) {
  if (!result.sandbox || plan.confinement.network == Network::kAllowlist) return;
  for (const auto& [name, active] : plan.policy.credentials) {
    if (plan.command.find(name) == std::string::npos) continue;
    AddNote(result, Cat("[$", name, " was not set: a credential works only under the allowlist ",
                        "network, and this call had ", plan.confinement.network, "]"));
  }
}

class SupervisedRun final : public OnStrand<SupervisedRun> {
 public:
  SupervisedRun(const Supervisor& supervisor, const RunOwner& owner, RunPlan plan)
      : OnStrand(owner.strand),
        supervisor_(supervisor),
        session_(owner.call.session),
        call_id_(owner.call.call_id),
        tool_(owner.call.tool_name),
        subject_(owner.subject),
        tenant_(owner.tenant),
        limits_(owner.limits),
        with_history_(owner.header.history.empty() ? std::nullopt : std::optional(owner.header)),
        plan_(std::move(plan)),
        ticket_(owner.ticket.ForRun(plan_.kind)) {}

  // 1. Log the start.

  Result<bool> Start() {
    lease_ = TRY(log_.TakeLease());
    const std::string engine = lease_ ? lease_->name() : log_.engine();
    if (MayUseDisk(plan_)) disk_ = supervisor_.disk.Watch(limits_);
    // The sandbox is set up during the commit. The command waits for Release.
    if (auto* const run = std::get_if<work::RunCommand>(&plan_.work)) Spawn(*run);
    bool appended = false;
    const auto log_start = [&](Transaction& transaction) {
      auto start = plan_.log_start(transaction, engine);
      appended = start && *start;
      return start;
    };
    const auto seq = log_.Change(session_, log_start, Priority::kNormal, lease_);
    plan_.log_start = nullptr;
    if (!seq && appended) Disown();
    start_seq_ = TRY(seq);
    if (!start_seq_) return false;

    Live();
    const Task stop = [source = stop_] { source.request_stop(); };
    cancel_ = log_.watcher().Add({.session = session_,
                                  .from = *start_seq_ + 1,
                                  .call_id = call_id_,
                                  .types = {record::ToolCancel::kType},
                                  .wake = stop});
    on_plans_stop_.emplace(plan_.stop, stop);
    if (lease_) on_lease_end_.emplace(lease_->ended(), stop);
    on_stop_.emplace(stop_.get_token(), Resume(&SupervisedRun::OnStop));
    RunStep(&SupervisedRun::Launch);
    return true;
  }

 private:
  enum class Phase {
    kKeeping,
    kCommand,
    kFiles,
    kAwait,
    kMeasuring,
    kRecording,
    kAdvice,
    kLogging
  };

  // The commit failed, but may have gone through. Others would then wait for this engine for ever.
  void Disown() {
    phase_ = Phase::kLogging;
    process_.Cancel();
    ticket_->Disown();
    Live();
    Resume (&SupervisedRun::CloseIfOrphaned)();
  }

  void CloseIfOrphaned() {
    const auto close = [&](Transaction& transaction) {
      return supervisor_.orphans.Close(transaction, config_);
    };
    RetryOrFinish(log_.Change(session_, close, Priority::kStop), &SupervisedRun::CloseIfOrphaned);
  }

  // 2. Do the work.

  void Launch() {
    began_ = std::chrono::steady_clock::now();
    if (!with_history_ || !MayChangeWorkspace(plan_)) return BeginWork();
    phase_ = Phase::kKeeping;
    if (std::holds_alternative<work::RunCommand>(plan_.work)) KillOnStop();
    history_turn_ = supervisor_.pools.history.Post(
        tenant_,
        [&history = supervisor_.history, header = *with_history_,
         author = ChangeAuthor{ChangeOwner::kSession, call_id_, start_seq_}, kind = plan_.kind,
         stop = stop_.get_token(), then = Resume(&SupervisedRun::OnKept)] {
          then(history.Begin(header, author, kind, stop));
        });
  }

  void OnKept(Recording recording) {
    if (phase_ != Phase::kKeeping || stop_.stop_requested()) return;
    plan_.queued += history_turn_->waited();
    recording_ = std::move(recording);
    BeginWork();
  }

  // The lease's own thread may not have run yet, as just after this process was continued.
  static void StopIfEnded(const std::shared_ptr<const Lease>& lease, const std::stop_source& stop) {
    if (lease && !lease->live()) stop.request_stop();
  }

  void BeginWork() {
    StopIfEnded(lease_, stop_);
    std::visit([&](auto& chosen) { Begin(chosen); }, plan_.work);
  }

  // On the thread that stops it, since the workers may all be waiting for the log.
  void KillOnStop() {
    kill_.emplace(stop_.get_token(), [this] { process_.Cancel(); });
  }

  std::shared_ptr<RunJournal> journal() const { return recording_ ? recording_->journal : nullptr; }

  void Spawn(work::RunCommand& run) {
    // If this fails, the sandbox reports what it finds missing.
    const fs::path& scratch = run.confinement.scratch;
    if (const Status made = scratch.empty() ? Status() : MakePrivateDirectories(scratch); !made) {
      log_.Warn(Severity::kWarning, made.error().message, session_, call_id_);
    }
    if (const fs::path& home = run.confinement.home; IsWithin(home, supervisor_.settings.state()))
      ::mkdir(home.c_str(), 0700);
    ProcessObserver observer = run.digest ? ProcessObserver() : plan_.observer;
    observer.on_end = Resume(&SupervisedRun::OnExit);
    if (!run.digest && !run.background) {
      transcript_ = std::make_shared<Transcript>(run.command.output_chars);
      observer.on_read = std::bind_front(&Transcript::Add, transcript_);
    }
    if (disk_) observer.on_process = disk_->ProcessTeller();
    run.command.groups = LimitGroups(limits_);
    if (lease_) run.command.deadline_fd = lease_->timer();
    if (!run.confinement.credentials.empty())
      run.command.credentials = Resume(&SupervisedRun::LookUpCredential);
    process_ = supervisor_.sandbox.Start(run.command, run.confinement, std::move(observer));
  }

  void Begin(work::RunCommand& run) {
    phase_ = Phase::kCommand;
    KillOnStop();
    if (!run.confinement.credentials.empty()) {
      revocations_ = log_.watcher().Add({.session = session_,
                                         .from = *start_seq_ + 1,
                                         .wake = Resume(&SupervisedRun::PassOnRevocations)});
    }
    WhenMeasured(&SupervisedRun::ReleaseCommand);
  }

  void Begin(work::UseFiles& /*files*/) {
    phase_ = Phase::kFiles;
    WhenMeasured(&SupervisedRun::UseFiles);
  }

  // Growth can be told only from what was there before.
  void WhenMeasured(void (SupervisedRun::*step)(DiskRoom)) {
    if (!disk_) return (this->*step)({});
    disk_->Begin(Resume(step), Resume(&SupervisedRun::OnDiskLimit));
  }

  // NOLINTNEXTLINE(performance-unnecessary-value-param): it has the signature of UseFiles.
  void ReleaseCommand(DiskRoom /*room*/) {
    if (phase_ != Phase::kCommand || stop_.stop_requested()) return;
    if (journal()) return process_.Release(journal()->HandOver());
    process_.Release();
  }

  // The log is read each time, so no request that comes after a revocation or a lock gets a value.
  void LookUpCredential(std::string name, std::stop_token stop, CredentialReply reply) {
    const Status bound = log_.Read([&](const Snapshot& snapshot) {
      return CheckStillBound(SessionView(snapshot, session_), *start_seq_, name);
    });
    if (!bound) return reply(tl::unexpected(bound.error()));
    supervisor_.credentials.Get(tenant_, {session_, std::move(name), std::move(stop)},
                                std::move(reply));
  }

  // For the connections that are open.
  void PassOnRevocations() {
    if (phase_ != Phase::kCommand) return;
    const auto revoked = log_.Read([&](const Snapshot& snapshot) {
      return RevokedSince(SessionView(snapshot, session_), *start_seq_);
    });
    if (!revoked) return After(kLogRetry, &SupervisedRun::PassOnRevocations);
    for (const std::string& name : *revoked) process_.RevokeCredential(name);
  }

  void OnDiskLimit(std::string excess) {
    disk_excess_ = std::move(excess);
    if (phase_ == Phase::kCommand) process_.Cancel();
  }

  void UseFiles(DiskRoom room) {
    if (phase_ != Phase::kFiles) return;
    auto& files = std::get<work::UseFiles>(plan_.work);
    const ChangeAnnouncer announce = [journal = journal(), lease = lease_,
                                      stop = stop_](const fs::path& path) {
      if (journal) journal->Announce(path);
      StopIfEnded(lease, stop);
    };
    turn_ = supervisor_.pools.files.Post(
        tenant_, [announce, run = std::move(files.run), room = std::move(room),
                  stop = stop_.get_token(), then = Resume(&SupervisedRun::OnFiles)] {
          try {
            then(stop.stop_requested() ? Cancelled() : run(stop, room, announce));
          } catch (const std::exception& error) {
            then(Report{.result = {.status = CallStatus::kFailed,
                                   .code = Code::kIoError,
                                   .notes = Cat("[", error.what(), "]")}});
          }
        });
  }

  void Begin(work::Await& await) {
    phase_ = Phase::kAwait;
    if (journal()) journal()->Unwitnessed();
    if (await.timeout) After(*await.timeout, &SupervisedRun::OnTimeout);
    if (!stop_.stop_requested())
      std::exchange(await.begin, {})(Resume(&SupervisedRun::OnAwaited), stop_.get_token());
    if (await.poll) Poll();
  }

  void Poll() {
    if (phase_ != Phase::kAwait) return;
    if (const auto delay = std::get<work::Await>(plan_.work).poll()) {
      poll_ = log_.watcher().Add({.delay = delay, .wake = Resume(&SupervisedRun::Poll)});
    }
  }

  void OnExit(Result<Execution> execution) {
    if (phase_ != Phase::kCommand && phase_ != Phase::kKeeping) return;
    if (!execution && journal()) journal()->NothingRan();
    outlived_lease_ = execution && execution->deadline_passed;
    const bool ended_for_disk = !disk_excess_.empty() && !stop_.stop_requested();
    if (execution && execution->ending == Ending::kCancelled && ended_for_disk)
      execution->ending = execution->signal ? Ending::kSignalled : Ending::kExited;
    const std::string exhausted = execution ? execution->exhausted_group : "";
    Report report = ReportCommand(std::get<work::RunCommand>(plan_.work), std::move(execution),
                                  transcript_.get());
    if (const auto tree = std::ranges::find(limits_, exhausted, &LimitedTree::key);
        tree != limits_.end()) {
      AddNote(report.result, Cat("[the limit was that of the session ", tree->session, ": ",
                                 tree->Find(TenantLimit::kMemoryMb).value_or(0),
                                 " MB for all of its and its descendants' commands together]"));
    }
    Conclude(std::move(report));
  }

  void OnFiles(work::UseFiles::Next next) {
    if (phase_ != Phase::kFiles) return;
    if (auto* const report = std::get_if<Report>(&next)) return Conclude(std::move(*report));
    auto& run = plan_.work.emplace<work::RunCommand>(std::get<work::RunCommand>(std::move(next)));
    Spawn(run);
    Begin(run);
  }

  void OnAwaited(const work::Await::MakeReport& make) {
    if (phase_ == Phase::kAwait) Conclude(make());
  }

  void OnTimeout() {
    if (phase_ != Phase::kAwait) return;
    stop_.request_stop();  // Tells a host's tool.
    Conclude(std::get<work::Await>(plan_.work).on_timeout());
  }

  void OnStop() {
    const bool command = std::holds_alternative<work::RunCommand>(plan_.work);
    if (phase_ == Phase::kAwait || (phase_ == Phase::kKeeping && !command))
      return Conclude(Cancelled());
    using enum Phase;
    if (Contains(std::array{kFiles, kMeasuring, kRecording, kAdvice}, phase_))
      After(kDiskGrace, &SupervisedRun::LeaveTheDisk);
  }

  void LeaveTheDisk() {
    if (phase_ == Phase::kFiles) {
      Report report = Cancelled();
      if (std::get<work::UseFiles>(plan_.work).changes) {
        AddNote(report.result, "[the disk was slow, so the change may or may not have been made]");
      }
      Conclude(std::move(report));
    } else if (phase_ == Phase::kMeasuring) {
      OnMeasured();
    } else if (phase_ == Phase::kRecording) {
      OnRecorded({});
    } else if (phase_ == Phase::kAdvice) {
      OnAdvice({});
    }
  }

  // 3. Log the end.

  void Conclude(Report report) {
    report_ = std::move(report);
    CallResult& result = report_.result;
    result.call_id = call_id_;
    result.tool = tool_;
    revocations_.reset();
    supervisor_.credentials.BlankKnown(tenant_, report_);
    NoteUnsetCredentials(plan_, result);
    if (result.duration_ms == 0 && result.status != CallStatus::kError) {
      result.duration_ms =
          (std::chrono::steady_clock::now() - began_) / std::chrono::milliseconds(1);
    }
    result.queued_ms = (turn_ ? plan_.queued + turn_->waited() : plan_.queued).count();
    phase_ = Phase::kMeasuring;
    if (!disk_ || stop_.stop_requested() || !ImpliesStart(result.status)) return OnMeasured();
    disk_->End(result.changed_paths.value_or(std::vector<fs::path>()),
               Resume(&SupervisedRun::OnMeasured));
  }

  void OnMeasured() {
    if (phase_ != Phase::kMeasuring) return;
    disk_.reset();
    CallResult& result = report_.result;
    if (!disk_excess_.empty() && ImpliesStart(result.status)) {
      result.status = CallStatus::kFailed;
      result.code = Code::kDiskLimit;
      AddNote(result, Cat("[", disk_excess_,
                          ". What this call wrote is still there. Delete files to make room.]"));
    }
    phase_ = Phase::kRecording;
    if (!recording_) {
      // The result that gives a job's end has the job's changes.
      if (with_history_ && MayHaveRun(result.status) && !result.job_id) result.changes.emplace();
      return SeekAdvice();
    }
    history_turn_ = supervisor_.pools.history.Post(
        tenant_, [&history = supervisor_.history, recording = *std::exchange(recording_, {}),
                  then = Resume(&SupervisedRun::OnRecorded)] {
          CallResult recorded;
          history.End(recording, recorded);
          then(std::move(recorded));
        });
    if (stop_.stop_requested()) After(kDiskGrace, &SupervisedRun::LeaveTheDisk);
  }

  void OnRecorded(CallResult recorded) {
    if (phase_ != Phase::kRecording) return;
    CallResult& result = report_.result;
    result.changes = std::move(recorded.changes);
    result.not_kept = std::move(recorded.not_kept);
    result.changes_cut = recorded.changes_cut;
    AddNote(result, recorded.notes);
    SeekAdvice();
  }

  void SeekAdvice() {
    const CallResult& result = report_.result;
    if (plan_.kind != RunKind::kCall || !NeedsAdvice(result)) return Seal();
    phase_ = Phase::kAdvice;
    turn_ = supervisor_.pools.inspections.Post(
        tenant_,
        [result, command = plan_.command, policy = plan_.policy, rules = config_.approval_rules,
         under = report_.ran_under.value_or(plan_.confinement),
         then = Resume(&SupervisedRun::OnAdvice)] {
          then(Advise(result, command, under, policy, rules));
        });
    if (stop_.stop_requested()) After(kDiskGrace, &SupervisedRun::LeaveTheDisk);
  }

  // A hint names no network that this machine cannot give.
  void OnAdvice(Advice advice) {
    if (phase_ != Phase::kAdvice) return;
    advice_ = std::move(advice);
    const Widening retry = advice_.retry.value_or(Widening());
    const Network level =
        retry.network.value_or(retry.hosts.empty() ? Network::kHost : Network::kAllowlist);
    if (level == Network::kHost || level == plan_.confinement.network) return OnRehearsed({});
    rehearsal_ = supervisor_.sandbox.Rehearse("/", {.network = level, .workspace = "/"},
                                              Resume(&SupervisedRun::OnRehearsed));
  }

  void OnRehearsed(const Status& rehearsed) {
    if (phase_ != Phase::kAdvice) return;
    if (!rehearsed && plan_.confinement.isolated) advice_.retry.reset();
    if (!rehearsed && advice_.retry) {
      advice_.retry->network = Network::kHost;
      advice_.retry->hosts.clear();
    }
    AddAdvice(report_.result, std::move(advice_));
    Seal();
  }

  void Seal() {
    phase_ = Phase::kLogging;
    cancel_.reset();
    end_ = PrepareEnd(log_, config_, report_, subject_, plan_.kind, start_seq_);
    LogTheEnd();
  }

  // The owner hears at once, whether or not this succeeds.
  void LogTheEnd() {
    const Result<bool> stalled = WriteEnd();
    const Status logged = stalled.map([](bool) {});
    if (stalled == true) NoteStall(report_.result, config_);
    if (plan_.done) std::exchange(plan_.done, {})(std::move(report_), logged);
    RetryOrFinish(logged, &SupervisedRun::LogTheEnd);
  }

  // Once its lease has ended, any engine may have closed the run and told its sender so. The only
  // end that is sure to agree with that is the same one, and it takes no lease.
  Result<bool> WriteEnd() {
    if (lease_ && (outlived_lease_ || !lease_->live())) EndAsInterrupted();
    const std::optional<Cancellation> cancelled = ticket_->interruption().cancelled;
    bool closed = false;
    const auto log_end = [&](Transaction& transaction) -> Result<bool> {
      const CallState* const call = TRY(transaction.Call(call_id_));
      closed = start_seq_ && call->FindRun(*start_seq_) == nullptr;
      return LogEnd(transaction, config_, end_, cancelled);
    };
    Result<bool> stalled = log_.Change(session_, log_end, Priority::kStop, lease_);
    // The lease ran out during the write, which then had nothing to append and so met no fence.
    if (lease_ && closed) EndAsInterrupted();
    return stalled;
  }

  void EndAsInterrupted() {
    on_lease_end_.reset();
    lease_.reset();
    const bool all_dead = report_.all_dead;
    report_ = LeaseEnded();
    report_.all_dead = all_dead;
    report_.result.call_id = call_id_;
    report_.result.tool = tool_;
    end_ = PrepareEnd(log_, config_, report_, subject_, plan_.kind, start_seq_);
  }

  // What is given up here is an orphan, which a later call closes.
  void RetryOrFinish(const Status& logged, void (SupervisedRun::*again)()) {
    if (!logged && logged.error().code == Code::kStorage && !ticket_->interruption().closing &&
        !log_.lost()) {
      return After(kLogRetry, again);
    }
    Leave();
  }

  void GiveUp(const Error& error) override {
    stop_.request_stop();
    if (plan_.done)
      std::exchange(plan_.done, {})(Interrupted(/*engine_died=*/false), tl::unexpected(error));
    Leave();
  }

  void After(std::chrono::milliseconds delay, void (SupervisedRun::*step)()) {
    timer_ = log_.watcher().Add({.delay = delay, .wake = Resume(step)});
  }

  using OnStopRequest = std::optional<std::stop_callback<Task>>;

  const Supervisor& supervisor_;
  Log& log_ = supervisor_.log;
  const Config& config_ = supervisor_.settings.config();
  const std::string session_;
  const std::string call_id_;
  const std::string tool_;
  const Subject subject_;
  const std::string tenant_;
  const LimitedTrees limits_;
  const std::optional<Header> with_history_;  // The session's, if it has history.
  RunPlan plan_;
  const std::unique_ptr<InFlight::Ticket> ticket_;
  const std::stop_source stop_ = ticket_->stop();

  Phase phase_ = Phase::kCommand;
  std::shared_ptr<const Lease> lease_;  // Null where presence cannot run out.
  bool outlived_lease_ = false;         // As its launcher saw it, if only for a moment.
  std::optional<std::int64_t> start_seq_;
  std::chrono::steady_clock::time_point began_;
  Process& process_ = *plan_.process;
  std::shared_ptr<Transcript> transcript_;
  Report report_;
  Advice advice_;
  Process rehearsal_;
  FairPool::Turn turn_;
  std::unique_ptr<DiskWatch> disk_;  // Null unless it has a disk limit and may write.
  std::string disk_excess_;
  FairPool::Turn history_turn_;
  std::optional<Recording> recording_;
  RunEnd end_;
  Watch cancel_;
  Watch revocations_;
  Watch timer_;
  Watch poll_;
  OnStopRequest kill_;
  OnStopRequest on_stop_;
  OnStopRequest on_plans_stop_;
  OnStopRequest on_lease_end_;
};

}  // namespace

Result<bool> Supervisor::Start(const RunOwner& owner, RunPlan plan) const {
  return std::make_shared<SupervisedRun>(*this, owner, std::move(plan))->Start();
}

}  // namespace paddock
