#include "engine/src/calls/hooks.h"

#include <paddock/json.h>

#include "engine/src/model/resolve.h"
#include "engine/src/runtime/machine.h"
#include "engine/src/tools/process.h"
#include "events/src/base/codec.h"
#include "events/src/mask/mask.h"

namespace paddock {
namespace {

constexpr size_t kHookOutputChars = 4000;

std::string HookInput(const Submission& call, const fs::path& workspace,
                      const std::optional<CallResult>& result) {
  JsonMembers input = {{"when", Encode(result ? HookTime::kAfter : HookTime::kBefore)},
                       {"session", Encode(call.session)},
                       {"call_id", Encode(call.call_id)},
                       {"tool", Encode(call.tool_name)},
                       {"arguments", call.arguments.Encoded()},
                       {"workspace", Encode(workspace)}};
  if (result) input.emplace_back("result", ToJson(*result));
  return JsonObject(std::move(input)) + "\n";
}

// All of it runs on the owner's strand.
class HookChain : public std::enable_shared_from_this<HookChain> {
 public:
  HookChain(const Supervisor& supervisor, const RunOwner& owner, HookTime when, std::string input,
            std::function<void(const Status&)> done)
      : supervisor_(supervisor),
        owner_(owner),
        when_(when),
        input_(std::move(input)),
        done_(std::move(done)) {}

  void StartFrom(size_t index) {
    const std::vector<Hook>& hooks = supervisor_.settings.config().hooks;
    while (index < hooks.size() && !hooks[index].Applies(when_, owner_.call.tool_name)) ++index;
    if (index == hooks.size()) return done_(failures_);
    Result<bool> started = false;
    while (started == false) started = TryToStart(hooks[index], index);
    if (!started) done_(tl::unexpected(started.error()));
  }

 private:
  // Returns false if the session's policy changed meanwhile.
  Result<bool> TryToStart(const Hook& hook, size_t index) {
    const SessionPolicy policy = TRY(supervisor_.log.Peek([&](const Snapshot& snapshot) {
      return supervisor_.settings.PolicyOf(SessionView(snapshot, owner_.call.session));
    }));
    const Confinement confinement = HookConfinement(policy);
    TRY(CheckRunnable(confinement, policy, /*can_connect=*/true));
    const Command command{.argv = ShellArgv(hook.command),
                          .input = input_,
                          .timeout = std::chrono::seconds(hook.timeout_s),
                          .output_chars = kHookOutputChars};
    const record::HookStart start{
        owner_.call.call_id, {}, when_, MaskCode(hook.command), confinement};
    return supervisor_.Start(
        owner_, {.kind = RunKind::kHook,
                 .work = work::RunCommand{command, confinement},
                 .log_start =
                     [&](Transaction& transaction, const std::string& engine) {
                       return LogStart(transaction, policy, start, engine);
                     },
                 .done = std::bind_front(&HookChain::OnEnd, shared_from_this(), index)});
  }

  Result<std::optional<std::int64_t>> LogStart(Transaction& transaction,
                                               const SessionPolicy& policy, record::HookStart start,
                                               const std::string& engine) const {
    const SessionPolicy now = TRY(supervisor_.settings.PolicyOf(transaction));
    if (now != policy) return std::nullopt;
    TRY(RequireThisMachine(supervisor_.settings, transaction.snapshot(), policy.header.value));
    TRY(RequireUnlocked(transaction, policy));
    const CallState* const call = TRY(transaction.Call(start.call_id));
    if (!call->call || (call->cancel && when_ == HookTime::kBefore))
      return Fail(Code::kHookRefused, kCancelReason);
    start.engine = engine;
    start.call_seq = call->call->seq;
    TRY(LogSettings(transaction, policy));
    return transaction.Append(std::move(start));
  }

  void OnEnd(size_t index, Report report, const Status& logged) {
    if (!logged) return done_(logged);
    const CallResult result = Finished(std::move(report));
    // That is no verdict of the hook's, and the call may be another engine's by now.
    if (result.status == CallStatus::kInterrupted)
      return done_(Fail(Code::kStorage, "the engine's lease ran out while a hook ran"));
    if (result.status != CallStatus::kOk) {
      const bool ran = result.status != CallStatus::kError;
      failures_ = Fail(ran ? Code::kHookRefused : result.code.value_or(Code::kHookRefused),
                       failures_ ? "" : failures_.error().message + "\n", "the operator's ", when_,
                       " hook failed:\n", result.text);
      if (when_ == HookTime::kBefore || result.status == CallStatus::kCancelled)
        return done_(failures_);
    }
    StartFrom(index + 1);
  }

  const Supervisor& supervisor_;
  const RunOwner owner_;
  const HookTime when_;
  const std::string input_;
  const std::function<void(const Status&)> done_;
  Status failures_;
};

}  // namespace

void RunHooks(const Supervisor& supervisor, const RunOwner& owner, const fs::path& workspace,
              const std::optional<CallResult>& result, std::function<void(const Status&)> done) {
  std::make_shared<HookChain>(supervisor, owner, result ? HookTime::kAfter : HookTime::kBefore,
                              HookInput(owner.call, workspace, result), std::move(done))
      ->StartFrom(0);
}

}  // namespace paddock
