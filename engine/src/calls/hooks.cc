#include "engine/src/calls/hooks.h"

#include "engine/src/calls/decide.h"
#include "engine/src/calls/ending.h"
#include "engine/src/calls/reports.h"
#include "engine/src/policy/resolve.h"
#include "engine/src/records/codec.h"
#include "engine/src/records/redact.h"
#include "engine/src/records/tags.h"
#include "engine/src/sessions/locks.h"
#include "engine/src/tools/process.h"
#include "events/src/mask/mask.h"

namespace paddock {
namespace {

constexpr size_t kHookOutputChars = 4000;

bool Applies(const Hook& hook, HookTime when, std::string_view tool) {
  return hook.when == when && (hook.tools.empty() || Contains(hook.tools, tool));
}

// All of its methods run on its strand.
class HookChain : public std::enable_shared_from_this<HookChain> {
 public:
  HookChain(Core& core, HookRun run) : core_(core), run_(std::move(run)) {}

  void Begin() { strand_(std::bind_front(&HookChain::StartNext, shared_from_this())); }

 private:
  const Hook& hook() const { return core_.config().hooks[index_]; }

  void StartNext() {
    const size_t count = core_.config().hooks.size();
    while (index_ < count && !Applies(hook(), run_.when, run_.tool)) ++index_;
    if (index_ == count || (!status_ && run_.when == HookTime::kBefore)) {
      run_.done(status_);
      return;
    }
    const Result<Confinement> confinement =
        core_.Write([&](Writer& writer) { return LogStart(writer); });
    if (!confinement) {
      run_.done(tl::unexpected(confinement.error()));
      return;
    }
    const std::chrono::seconds timeout(hook().timeout_s);
    const auto on_end = [self = shared_from_this(), timeout](Result<Execution> execution) {
      self->strand_(
          std::bind_front(&HookChain::End, self, ReportExecution(std::move(execution), timeout)));
    };
    Command command{.argv = ShellArgv(hook().command),
                    .input = run_.input,
                    .timeout = timeout,
                    .output_chars = kHookOutputChars};
    process_.emplace(core_, std::move(command), *confinement, ProcessObserver{.on_end = on_end},
                     run_.stop);
    process_->Release();
  }

  Result<Confinement> LogStart(Writer& writer) {
    Transaction transaction(writer, run_.session);
    Standing standing = TRY(core_.StandingOf(transaction));
    TRY(RequireUnlocked(transaction, standing.origin));
    Confinement confinement = ResolveConfinement(standing);
    TRY(CheckRunnable(confinement, standing, /*can_connect=*/true));
    TRY(LogConfig(transaction, standing));
    const Json data = {{"call_id", run_.call_id},
                       {"engine", core_.name()},
                       {"when", run_.when},
                       {"command", MaskCode(hook().command)},
                       {"confinement", confinement}};
    start_seq_ = TRY(transaction.Append(kHookStartEvent, data, {std::string(kLiveTag)}));
    return confinement;
  }

  Status LogEnd(Writer& writer, const Report& report) const {
    Transaction transaction(writer, run_.session);
    const CallResult logged = Finished(Redacted(report, core_.config().log_content));
    TRY(transaction.Append(kHookResultEvent, {{"call_id", run_.call_id},
                                              {"when", run_.when},
                                              {"status", logged.status},
                                              {"exit_code", logged.exit_code},
                                              {"output", logged.text}}));
    if (!report.all_dead) TRY(LogUnconfirmed(transaction, run_.call_id));
    return transaction.Untag(kLiveTag, start_seq_);
  }

  void End(const Report& report) {
    process_.reset();
    const Status logged =
        core_.Write([&](Writer& writer) { return LogEnd(writer, report); }, Priority::kStop);
    if (!logged) {
      run_.done(logged);
      return;
    }
    if (report.result.status != CallStatus::kOk) NoteFailure(Finished(report));
    index_ = run_.stop.stop_requested() && !status_ ? core_.config().hooks.size() : index_ + 1;
    StartNext();
  }

  void NoteFailure(const CallResult& result) {
    const bool ran = result.status != CallStatus::kError;
    status_ = Fail(ran ? Code::kHookRefused : result.code.value_or(Code::kHookRefused),
                   status_ ? "" : status_.error().message + "\n", "the operator's ", run_.when,
                   " hook failed:\n", result.text);
  }

  Core& core_;
  const HookRun run_;
  const Executor strand_ = core_.workers().MakeStrand();
  size_t index_ = 0;
  std::int64_t start_seq_ = -1;
  std::optional<StoppableProcess> process_;
  Status status_;
};

}  // namespace

bool HasHooks(const Config& config, HookTime when, std::string_view tool) {
  return std::ranges::any_of(config.hooks,
                             [&](const Hook& hook) { return Applies(hook, when, tool); });
}

void RunHooks(Core& core, HookRun run) {
  std::make_shared<HookChain>(core, std::move(run))->Begin();
}

}  // namespace paddock
