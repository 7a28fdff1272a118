#include <paddock/operator.h>

#include "engine/src/api/core.h"
#include "engine/src/model/header.h"
#include "engine/src/operator/disk.h"
#include "engine/src/operator/forecast.h"
#include "engine/src/operator/live_calls.h"
#include "engine/src/operator/selection.h"
#include "engine/src/operator/stats.h"
#include "engine/src/operator/why.h"
#include "engine/src/sessions/retention.h"
#include "engine/src/sessions/switches.h"
#include "presets/src/knobs.h"

namespace paddock {
namespace {

using Foresight = std::function<Status(const SessionView& log)>;

// Makes `change` to each selected session, in a write of its own. A dry run asks `foresee`.
Result<BulkResult> ChangeSelected(Core& core, const SessionSelection& selection,
                                  const Switch& change, const Foresight& foresee = nullptr,
                                  Priority priority = Priority::kNormal) {
  const Actor actor = core.log().ActorFor(selection.by);
  return ForEachSelected(core.log(), selection, [&](const std::string& session) -> Status {
    if (selection.dry_run) {
      return core.log().Read([&](const Snapshot& snapshot) -> Status {
        const SessionView log(snapshot, session);
        TRY(RequireNotImported(log));
        return foresee ? foresee(log) : Status();
      });
    }
    const auto write = [&](Transaction& transaction) -> Status {
      TRY(RequireNotImported(transaction));
      return change(transaction, actor);
    };
    return core.log().Change(session, write, priority);
  });
}

// Whether a session may be given the knobs that `turn` makes of its own.
Foresight MaySwitch(const Settings& settings, std::function<Policy(const Policy&)> turn) {
  return [&settings, turn = std::move(turn)](const SessionView& log) -> Status {
    const SessionPolicy session = TRY(settings.PolicyOf(log));
    return CheckStaysIsolated(session.header.value, turn(session.knobs()));
  };
}

Result<NextCommand> NextCommandOf(Core& core, const std::string& session, bool connects) {
  return core.log().Read([&](const Snapshot& snapshot) {
    return LoadNextCommand(core.settings(), SessionView(snapshot, session), connects);
  });
}

}  // namespace

Result<std::vector<LiveCall>> Operator::LiveCalls(const Labels& labels) const {
  return core_->log().Read([&](const Snapshot& now) { return ListLiveCalls(now, labels); });
}

Result<std::vector<Ask>> Operator::Asks(const Labels& labels, const std::string& session) const {
  std::vector<Ask> all = TRY(ListAsks(core_->log(), session));
  if (labels.empty()) return all;
  return core_->log().Read([&](const Snapshot& snapshot) -> Result<std::vector<Ask>> {
    std::vector<Ask> asks;
    for (const Ask& ask : all) {
      const Result<bool> wanted = HasLabels(SessionView(snapshot, ask.session), labels);
      if (!wanted && wanted.error().code != Code::kNotFound) TRY(wanted);
      if (wanted == true) asks.push_back(ask);
    }
    if (asks.empty()) TRY(SessionsLabelled(snapshot, labels, 1));
    return asks;
  });
}

Status Operator::Sessions(const SessionQuery& query, const Sink<SessionInfo>& sink) const {
  return StreamSessions(core_->log(), core_->settings(), query, sink);
}

Result<PathAccess> Operator::WhyPath(const std::string& session, const fs::path& path) const {
  const NextCommand next = TRY(NextCommandOf(*core_, session, /*connects=*/false));
  return ExplainPath(next, core_->Probed(), core_->config().guarded, path);
}

Result<HostAccess> Operator::WhyHost(const std::string& session, const std::string& host) const {
  const NextCommand next = TRY(NextCommandOf(*core_, session, /*connects=*/true));
  return ExplainHost(next, core_->Probed(), host);
}

Result<CommandForecast> Operator::Explain(std::string_view command, const fs::path& workspace,
                                          const std::string& preset) const {
  const std::shared_ptr<const Tool> bash = TRY(core_->tools().Find("bash"));
  return ForecastCommand(core_->settings(), bash->spec(), command, workspace, preset,
                         [this] { return core_->Probed().backend; });
}

Result<std::vector<SessionUsage>> Operator::Usage(const Labels& labels,
                                                  const std::string& session) const {
  return MeasureSessions(core_->log(), core_->settings(), labels, session);
}

Result<Stats> Operator::Statistics() const { return GatherStats(core_->log(), core_->settings()); }

Result<BulkResult> Operator::SetPreset(const SessionSelection& selection,
                                       const std::string& preset) const {
  const Preset chosen = TRY(FindPreset(core_->config().presets, preset));
  const Switch change = [&](Transaction& log, const Actor& actor) {
    return SwitchPreset(core_->settings(), log, preset, actor);
  };
  return ChangeSelected(*core_, selection, change,
                        MaySwitch(core_->settings(), [&](const Policy&) { return chosen.policy; }));
}

Result<BulkResult> Operator::SetPolicy(const SessionSelection& selection,
                                       const PolicyChange& change) const {
  const Switch turn = [&](Transaction& log, const Actor& actor) {
    return SwitchKnobs(core_->settings(), log, change, actor);
  };
  const auto changed = [&](const Policy& knobs) { return Changed(knobs, change); };
  return ChangeSelected(*core_, selection, turn, MaySwitch(core_->settings(), changed));
}

Result<BulkResult> Operator::Lock(const SessionSelection& selection,
                                  const std::string& reason) const {
  if (!selection.dry_run) {
    const std::vector<std::string> sessions = TRY(SelectSessions(core_->log(), selection));
    for (const std::string& session : sessions)
      core_->Interrupt({.session = session, .lock = true, .reason = reason, .by = selection.by});
  }
  const Switch lock = [&](Transaction& log, const Actor& actor) {
    return SetLock(log.writer(), log.id(), true, actor, reason);
  };
  return ChangeSelected(*core_, selection, lock, nullptr, Priority::kStop).map_error(OfAStop);
}

Result<BulkResult> Operator::Unlock(const SessionSelection& selection) const {
  return ChangeSelected(*core_, selection, [](Transaction& log, const Actor& actor) {
    return SetLock(log.writer(), log.id(), false, actor, {});
  });
}

Result<BulkDeletion> Operator::Erase(const SessionSelection& selection) const {
  SessionSelection whole = selection;
  whole.descendants = true;
  const std::vector<std::string> sessions = TRY(SelectSessions(core_->log(), whole));
  if (selection.dry_run) return BulkDeletion{.result = {.sessions = sessions, .dry_run = true}};
  ErasedTrees done = EraseTrees(core_->log(), core_->settings(), sessions,
                                core_->log().ActorFor(selection.by), nullptr);
  if (!done.failed.empty() && !selection.session.empty())
    return tl::unexpected(done.failed.front().error);
  if (!done.remains) done.erased.warnings.push_back(done.remains.error().message);
  return BulkDeletion{{done.erased.deleted, std::move(done.failed)}, done.erased};
}

Result<ClearedScratch> Operator::ClearScratch(const SessionSelection& selection) const {
  const Actor actor = core_->log().ActorFor(selection.by);
  ClearedScratch cleared;
  const auto clear = [&](const std::string& session) -> Status {
    const std::int64_t freed =
        TRY(ClearScratchOf(core_->log(), core_->settings(), session, actor, selection.dry_run));
    cleared.freed_bytes += freed;
    return {};
  };
  cleared.result = TRY(ForEachSelected(core_->log(), selection, clear));
  return cleared;
}

}  // namespace paddock
