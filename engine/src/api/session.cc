#include <future>

#include <paddock/session.h>

#include "engine/src/api/core.h"
#include "engine/src/runtime/machine.h"
#include "engine/src/sessions/context.h"
#include "engine/src/sessions/credentials.h"
#include "engine/src/sessions/describe.h"
#include "engine/src/sessions/feed.h"
#include "engine/src/sessions/lifecycle.h"
#include "engine/src/sessions/lineage.h"
#include "engine/src/sessions/move.h"
#include "engine/src/sessions/placement.h"
#include "engine/src/sessions/restore.h"
#include "engine/src/sessions/switches.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

// Runs `change` on the session in one write, as `by`.
template <typename Change>
auto ChangeSession(Core& core, const std::string& id, const std::string& by, const Change& change,
                   Priority priority = Priority::kNormal) {
  const Actor actor = core.log().ActorFor(by);
  return core.log().Change(
      id,
      [&](Transaction& transaction) -> std::invoke_result_t<Change, Transaction&, const Actor&> {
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
                         return DescribeSession(core.settings(), log.snapshot(), id);
                       });
}

Switch InTree(Switch change) {
  return [change = std::move(change)](Transaction& root, const Actor& actor) {
    return SwitchTree(root, actor, change);
  };
}

Result<Grant> AddOperatorGrant(Core& core, const std::string& id, const Grant& wanted,
                               const std::string& by) {
  const SessionPolicy policy =
      TRY(core.log().Read([&](const Snapshot& snapshot) -> Result<SessionPolicy> {
        const SessionView log(snapshot, id);
        TRY(RequireNotImported(log));
        SessionPolicy found = TRY(core.settings().PolicyOf(log));
        if (!wanted.path.empty())
          TRY(RequireThisMachine(core.settings(), snapshot, found.header.value));
        return found;
      }));
  const Grant grant = TRY(ResolveGrant(wanted, policy));
  return ChangeSession(core, id, by, [&](Transaction& log, const Actor& actor) -> Result<Grant> {
    const SessionPolicy now = TRY(LoadHeaderAndLock(log));
    if (now.header == policy.header) return GrantOnce(log, grant, actor);
    return Fail(Code::kNotFound, "the session \"", id, "\" has been deleted or moved");
  });
}

Result<CallResult> AwaitCall(Core& core, const Session& session, CallRequest request, Goal goal) {
  if (core.callbacks().OwnsThisThread()) {
    return Fail(
        Code::kInvalidArguments,
        "a callback must not wait for a call, which may need its thread; pass Call a callback");
  }
  const auto promise = std::make_shared<std::promise<Result<CallResult>>>();
  std::future<Result<CallResult>> future = promise->get_future();
  StartCall(
      core.calls(), session.id(), session.tenant(), std::move(request), goal,
      [promise](Result<CallResult> result) { promise->set_value(std::move(result)); },
      /*done_blocks=*/false);
  return future.get();
}

Preparation PreparationOf(CallResult result) {
  if (result.status == CallStatus::kPending && !result.approval) return {.ready = true};
  return {.result = std::move(result)};
}

}  // namespace

Session::Session(std::shared_ptr<Core> core, std::string id, std::string tenant)
    : core_(std::move(core)), id_(std::move(id)), tenant_(std::move(tenant)) {}

Result<Session> Session::Open(std::shared_ptr<Core> core, std::string id) {
  std::string tenant =
      TRY(core->log().Peek([&](const Snapshot& snapshot) { return FindTenant(snapshot, id); }));
  return Session(std::move(core), std::move(id), std::move(tenant));
}

Result<SessionInfo> Session::Info() const {
  return core_->log().Peek(
      [&](const Snapshot& now) { return DescribeSession(core_->settings(), now, id_); });
}

void Session::Call(CallRequest request, const std::function<void(Result<CallResult>)>& done) const {
  StartCall(core_->calls(), id_, tenant_, std::move(request), Goal::kRun, done,
            /*done_blocks=*/true);
}

Result<CallResult> Session::Call(CallRequest request) const {
  return AwaitCall(*core_, *this, std::move(request), Goal::kRun);
}

void Session::Prepare(CallRequest request,
                      const std::function<void(Result<Preparation>)>& done) const {
  StartCall(
      core_->calls(), id_, tenant_, std::move(request), Goal::kPrepare,
      [done](Result<CallResult> result) { done(std::move(result).map(PreparationOf)); },
      /*done_blocks=*/true);
}

Result<Preparation> Session::Prepare(CallRequest request) const {
  return AwaitCall(*core_, *this, std::move(request), Goal::kPrepare).map(PreparationOf);
}

Status Session::Cancel(const std::optional<std::string>& call_id, const std::string& by) const {
  const bool held_here = core_->Interrupt({.session = id_, .call_id = call_id, .by = by});
  Status logged = ChangeSession(
      *core_, id_, by,
      [&](Transaction& log, const Actor& actor) {
        return CancelCalls(log, call_id, {actor, std::string(kCancelReason)});
      },
      Priority::kStop);
  if (!logged || !call_id || held_here) return logged.map_error(OfAStop);
  return core_->log().Read([&](const Snapshot& snapshot) -> Status {
    const CallState call = TRY(LoadCall(SessionView(snapshot, id_), *call_id));
    if (call.call) return {};
    return Fail(Code::kNotFound, "the session ", id_, " has no call \"", FirstChars(*call_id, 256),
                "\"; `paddock session show ", id_, "` lists those that are running");
  });
}

Result<SessionInfo> Session::SetPreset(const std::string& preset, const std::string& by) const {
  return ChangeAndDescribe(*core_, id_, by, [&](Transaction& log, const Actor& actor) {
    return SwitchPreset(core_->settings(), log, preset, actor);
  });
}

Result<SessionInfo> Session::SetPolicy(const PolicyChange& change, const std::string& by) const {
  return ChangeAndDescribe(*core_, id_, by, [&](Transaction& log, const Actor& actor) {
    return SwitchKnobs(core_->settings(), log, change, actor);
  });
}

Result<SessionInfo> Session::SetTreePreset(const std::string& preset, const std::string& by) const {
  return ChangeAndDescribe(*core_, id_, by, InTree([&](Transaction& log, const Actor& actor) {
    return SwitchPreset(core_->settings(), log, preset, actor);
  }));
}

Result<SessionInfo> Session::SetTreePolicy(const PolicyChange& change,
                                           const std::string& by) const {
  return ChangeAndDescribe(*core_, id_, by, InTree([&](Transaction& log, const Actor& actor) {
    return SwitchKnobs(core_->settings(), log, change, actor);
  }));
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
    return RevokeGrant(log, grant, actor);
  });
}

Result<CredentialBinding> Session::AddCredential(const CredentialBinding& binding,
                                                 const std::string& by) const {
  return ChangeSession(*core_, id_, by, [&](Transaction& log, const Actor& actor) {
    return BindCredential(log, binding, actor);
  });
}

Result<std::vector<CredentialBinding>> Session::Credentials() const {
  return core_->log().Read([&](const Snapshot& now) -> Result<std::vector<CredentialBinding>> {
    TRY(FindSession(now, id_));
    return LoadPolicy(SessionView(now, id_)).map(&SessionPolicy::bindings);
  });
}

Result<CredentialBinding> Session::RevokeCredential(const std::string& name,
                                                    const std::string& by) const {
  return ChangeSession(
      *core_, id_, by,
      [&](Transaction& log, const Actor& actor) { return UnbindCredential(log, name, actor); },
      Priority::kStop);
}

Status Session::Lock(const std::string& reason, const std::string& by) const {
  core_->Interrupt({.session = id_, .lock = true, .reason = reason, .by = by});
  return ChangeSession(
             *core_, id_, by,
             [&](Transaction& log, const Actor& actor) {
               return SetLock(log.writer(), id_, true, actor, reason);
             },
             Priority::kStop)
      .map_error(OfAStop);
}

Status Session::Unlock(const std::string& by) const {
  return ChangeSession(*core_, id_, by, [&](Transaction& log, const Actor& actor) {
    return SetLock(log.writer(), id_, false, actor, {});
  });
}

Result<SessionInfo> Session::StartTurn(const std::string& by) const {
  return ChangeAndDescribe(*core_, id_, by, [](Transaction& log, const Actor& actor) -> Status {
    TRY(log.Append(record::TurnStart{actor}));
    return {};
  });
}

Result<std::optional<std::string>> Session::Context(bool force, const std::string& by) const {
  const Diagnosis& machine = core_->Probed();
  // The model is to hear of it. If it cannot be finished now, the next call says why.
  std::ignore = FinishRestore(core_->history(), id_);
  return ChangeSession(*core_, id_, by, [&](Transaction& log, const Actor& actor) {
    return GiveContext(core_->settings(), machine, log, force, actor);
  });
}

Result<Session> Session::Fork(const ForkOptions& options) const {
  std::string id = TRY(ForkSession(core_->log(), core_->settings(), id_, options));
  return Open(core_, std::move(id));
}

Result<SessionInfo> Session::Move(const MoveOptions& options) const {
  const auto close_orphans = [&](Transaction& log) {
    return core_->calls().supervisor.orphans.Close(log, core_->config());
  };
  const Switch move =
      TRY(PrepareMove(core_->log(), core_->settings(), id_, options, close_orphans));
  return ChangeAndDescribe(*core_, id_, options.by, InTree(move));
}

Result<std::int64_t> Session::Append(const std::vector<HostEvent>& events) const {
  return AppendHostEvents(core_->log(), id_, events);
}

Result<std::vector<Event>> Session::Events(std::int64_t from, std::int64_t limit) const {
  return ReadEvents(core_->log(), id_, from, limit);
}

Result<Subscription> Session::Subscribe(std::function<void(const Event&)> on_event,
                                        std::optional<std::int64_t> from) const {
  Watch watch = TRY(paddock::Subscribe(core_->log(), core_->callbacks().MakeStrand(), id_,
                                       std::move(on_event), from));
  return Subscription(std::move(watch));
}

}  // namespace paddock
