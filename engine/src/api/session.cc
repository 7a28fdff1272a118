#include <future>

#include <paddock/session.h>

#include "engine/src/api/interrupt.h"
#include "engine/src/calls/call_state.h"
#include "engine/src/calls/pipeline.h"
#include "engine/src/sessions/describe.h"
#include "engine/src/sessions/feed.h"
#include "engine/src/sessions/lifecycle.h"
#include "engine/src/sessions/locks.h"
#include "engine/src/sessions/switches.h"
#include "engine/src/texts/texts.h"
#include "events/src/base/json.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

// Runs `change` on the session in one write, as `by`.
template <typename Change>
auto ChangeSession(Core& core, const std::string& id, const std::string& by, const Change& change,
                   Priority priority = Priority::kNormal) {
  const Actor actor = core.ActorFor(by);
  return core.Write(
      [&](Writer& writer) -> std::invoke_result_t<Change, Transaction&, const Actor&> {
        Transaction transaction(writer, id);
        TRY(RequireNotImported(transaction));
        return change(transaction, actor);
      },
      priority);
}

// The same for a change whose result is the session as it then stands.
Result<SessionInfo> ChangeAndDescribe(
    Core& core, const std::string& id, const std::string& by,
    const std::function<Status(Transaction&, const Actor&)>& change) {
  return ChangeSession(core, id, by,
                       [&](Transaction& log, const Actor& actor) -> Result<SessionInfo> {
                         TRY(change(log, actor));
                         return DescribeSession(core, log.snapshot(), id);
                       });
}

Result<Grant> AddOperatorGrant(Core& core, const std::string& id, const Grant& wanted,
                               const std::string& by) {
  return ChangeSession(core, id, by, [&](Transaction& log, const Actor& actor) -> Result<Grant> {
    const Standing standing = TRY(core.StandingOf(log));
    Grant grant = TRY(ResolveGrant(wanted, standing));
    return GrantOnce(core, log, std::move(grant), actor);
  });
}

}  // namespace

Session::Session(std::shared_ptr<Core> core, std::string id)
    : core_(std::move(core)), id_(std::move(id)) {}

Result<SessionInfo> Session::Info() const {
  return core_->Read([&](const Snapshot& now) { return DescribeSession(*core_, now, id_); });
}

void Session::Call(CallRequest request, const std::function<void(Result<CallResult>)>& done) const {
  StartCall(*core_, id_, std::move(request), done, /*done_blocks=*/true);
}

Result<CallResult> Session::Call(CallRequest request) const {
  if (core_->callbacks().OwnsThisThread()) {
    return Fail(
        Code::kInvalidArguments,
        "a callback must not wait for a call, which may need its thread; pass Call a callback");
  }
  const auto promise = std::make_shared<std::promise<Result<CallResult>>>();
  std::future<Result<CallResult>> future = promise->get_future();
  StartCall(
      *core_, id_, std::move(request),
      [promise](Result<CallResult> result) { promise->set_value(std::move(result)); },
      /*done_blocks=*/false);
  return future.get();
}

Status Session::Cancel(const std::optional<std::string>& call_id, const std::string& by) const {
  const bool held_here = InterruptHere(*core_, {.session = id_, .call_id = call_id, .by = by});
  Status logged = ChangeSession(
      *core_, id_, by,
      [&](Transaction& log, const Actor& actor) {
        return CancelCalls(log, call_id, actor, std::string(kCancelReason));
      },
      Priority::kStop);
  if (!logged || !call_id || held_here) return logged;
  return core_->Read([&](const Snapshot& snapshot) -> Status {
    const CallState call = TRY(FoldCall(StoredSession(snapshot, id_), *call_id));
    if (call.call_seq >= 0) return {};
    return Fail(Code::kNotFound, "the session ", id_, " has no call \"", FirstChars(*call_id, 256),
                "\"; `paddock session show ", id_, "` lists those that are running");
  });
}

Result<SessionInfo> Session::SetPreset(const std::string& preset, const std::string& by) const {
  return ChangeAndDescribe(*core_, id_, by, [&](Transaction& log, const Actor& actor) {
    return SwitchPreset(*core_, log, preset, actor);
  });
}

Result<SessionInfo> Session::SetPolicy(const PolicyChange& change, const std::string& by) const {
  return ChangeAndDescribe(*core_, id_, by, [&](Transaction& log, const Actor& actor) {
    return SwitchKnobs(*core_, log, change, actor);
  });
}

Result<Grant> Session::GrantPath(const fs::path& path, const std::string& by) const {
  if (path.empty()) return Fail(Code::kInvalidArguments, "the path to grant is empty");
  return AddOperatorGrant(*core_, id_, {.path = path}, by);
}

Result<Grant> Session::GrantHost(const std::string& host, const std::string& by) const {
  return AddOperatorGrant(*core_, id_, {.host = host}, by);
}

Result<Grant> Session::Revoke(const std::string& grant, const std::string& by) const {
  return ChangeSession(*core_, id_, by, [&](Transaction& log, const Actor& actor) {
    return paddock::Revoke(*core_, log, grant, actor);
  });
}

Status Session::Lock(const std::string& reason, const std::string& by) const {
  InterruptHere(*core_, {.session = id_, .lock = true, .reason = reason, .by = by});
  return ChangeSession(
      *core_, id_, by,
      [&](Transaction& log, const Actor& actor) {
        return SetLock(log.writer(), id_, true, actor, reason);
      },
      Priority::kStop);
}

Status Session::Unlock(const std::string& by) const {
  return ChangeSession(*core_, id_, by, [&](Transaction& log, const Actor& actor) {
    return SetLock(log.writer(), id_, false, actor, {});
  });
}

Result<SessionInfo> Session::StartTurn(const std::string& by) const {
  return ChangeAndDescribe(*core_, id_, by, [](Transaction& log, const Actor& actor) -> Status {
    TRY(log.AppendBy(actor, kTurnEvent, Json::object()));
    return {};
  });
}

Result<std::optional<std::string>> Session::Context(bool force, const std::string& by) const {
  using Text = std::optional<std::string>;
  return ChangeSession(*core_, id_, by, [&](Transaction& log, const Actor& actor) -> Result<Text> {
    const Standing standing = TRY(core_->StandingOf(log));
    std::string text = PolicyContext(standing);
    const std::optional<Event> last = TRY(log.Last({.type = kContextEvent}));
    if (!force && last && DecodeField<std::string>(*last, "text") == text) return std::nullopt;
    TRY(log.AppendBy(actor, kContextEvent, {{"text", text}}));
    return text;
  });
}

Result<Session> Session::Fork(const ForkOptions& options) const {
  std::string id = TRY(ForkSession(*core_, id_, options));
  return Session(core_, std::move(id));
}

Result<std::int64_t> Session::Append(const std::vector<HostEvent>& events) const {
  return AppendHostEvents(*core_, id_, events);
}

Result<std::vector<Event>> Session::Events(std::int64_t from, std::int64_t limit) const {
  return ReadEvents(*core_, id_, from, limit);
}

Result<Subscription> Session::Subscribe(std::function<void(const Event&)> on_event,
                                        std::optional<std::int64_t> from) const {
  Watch watch = TRY(paddock::Subscribe(*core_, id_, std::move(on_event), from));
  return Subscription(std::move(watch));
}

}  // namespace paddock
