#include "engine/src/calls/journal.h"

#include "engine/src/model/open_restore.h"
#include "engine/src/model/resolve.h"
#include "engine/src/model/tags.h"
#include "engine/src/model/turn.h"
#include "engine/src/runtime/machine.h"
#include "events/src/mask/mask.h"

namespace paddock {

Result<Observation> Observe(const Supervisor& supervisor, const Submission& call,
                            const std::string& tenant, bool sweep) {
  return supervisor.log.Peek([&](const Snapshot& snapshot) -> Result<Observation> {
    const SessionView log(snapshot, call.session);
    Observation seen{.now = snapshot.Now()};
    seen.chain = TRY(snapshot.Describe(call.session));
    if (seen.chain.sealed) return seen;
    seen.policy = TRY(supervisor.settings.PolicyOf(log));
    TRY(RequireThisMachine(supervisor.settings, snapshot, seen.policy.header.value));
    seen.lock = TRY(FindLock(log, seen.policy));
    seen.ancestors = TRY(LoadAncestors(snapshot, seen.policy.header.value, tenant));
    seen.limits = TRY(LoadLimitedTrees(snapshot, seen.policy.header.value));
    const OpenRestore restore = TRY(LoadOpenRestore(log, seen.policy));
    seen.restoring = restore.has_value();
    seen.call = TRY(LoadCall(log, call.call_id));
    if (const auto& start = seen.call.start; start && !seen.call.result) {
      seen.abandoned = supervisor.orphans.EndFor(log, {call.call_id, start->value.engine});
    }
    if (const CallState& logged = seen.call; logged.result && logged.call) {
      const Turn turn = TRY(LoadTurn(log, seen.policy));
      seen.earlier_turn = logged.start ? !turn.Holds(logged.start->seq, logged.start->time)
                                       : !turn.Holds(logged.call->seq, logged.call->time);
    }
    if (sweep) seen.orphans = TRY(supervisor.orphans.AnyIn(log, call.call_id));
    if (const std::string_view job = call.traits().job; !job.empty()) {
      seen.job = TRY(LoadJobConfinement(log, call.arguments.Text(job)));
    }
    if (call.traits().effect == Effect::kEditsFile) {
      const Turn turn = TRY(LoadTurn(log, seen.policy));
      const std::vector<Event> outages = TRY(Recent(log, turn, kUnavailableTag, 1));
      for (const Event& outage : outages) {
        // That a wider network cannot be had says nothing of the session's own commands.
        const auto end = ReadRecord<record::ToolResult>(outage);
        seen.sandbox_failed = !end || !end->report.result.sandbox ||
                              end->report.result.sandbox->network <= seen.policy.knobs().network;
      }
    }
    return seen;
  });
}

Preamble::Preamble(const Settings& settings, const Submission& call, const Observation& seen)
    : settings_(settings), call_(call), seen_(seen) {
  if (!seen.call.call) unlogged_ = CallRecordOf(call, settings.config().log_content);
}

Result<std::optional<SessionPolicy>> Preamble::Write(Transaction& transaction) const {
  const bool holds = TRY(StillHolds(transaction));
  if (!holds) return std::nullopt;
  if (seen_.call.start) return seen_.policy;
  SessionPolicy policy = TRY(LogSettings(transaction, seen_.policy));
  if (unlogged_) TRY(transaction.Append(*unlogged_));
  return policy;
}

Result<bool> Preamble::StillHolds(Transaction& transaction) const {
  const Chain chain = TRY(transaction.snapshot().Describe(call_.session));
  if (chain.head != seen_.chain.head) {
    const SessionPolicy policy = TRY(settings_.PolicyOf(transaction));
    const CallState* const call = TRY(transaction.Call(call_.call_id));
    if (policy != seen_.policy || call->last_seq != seen_.call.last_seq) return false;
    const OpenRestore restore = TRY(LoadOpenRestore(transaction, policy));
    if (restore.has_value() != seen_.restoring) return false;
  }
  // Neither the clock nor an outer lock leaves a mark in this session.
  const AskState* const ask = seen_.call.ask();
  if (ask != nullptr && !seen_.expired() && transaction.now() >= ask->ask().expires_at)
    return false;
  const std::optional<std::string> lock = TRY(FindLock(transaction, seen_.policy));
  return lock == seen_.lock;
}

record::ToolStart StartRecordOf(const Supervisor& supervisor, const std::string& engine,
                                const CallState& call, const SessionPolicy& policy,
                                const step::Start& start) {
  const bool full = supervisor.settings.config().log_content == LogContent::kFull;
  record::ToolStart record{.call_id = call.id,
                           .engine = engine,
                           .policy = ResolvePolicy(policy, start.confinement),
                           .confinement = start.confinement,
                           .workdir = full ? MaskText(start.operands.workdir.native()) : "",
                           .gate = start.gate,
                           .authority = AuthorityFor(policy, start.confinement),
                           .job_id = start.operands.job};
  if (const AskState* const ask = call.ask(); ask != nullptr && ask->decided) {
    record.approval_id = ask->ask().id;
    record.authority.push_back({"approval", ask->decided->seq, ask->decided->value.actor.by});
  }
  return record;
}

}  // namespace paddock
