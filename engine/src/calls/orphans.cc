#include "engine/src/calls/orphans.h"

#include "engine/src/calls/ending.h"
#include "engine/src/calls/texts.h"
#include "engine/src/history/changes.h"

namespace paddock {
namespace {

Result<std::vector<RunAddress>> OtherOpenRuns(const SessionView& session, std::string_view but) {
  std::vector<RunAddress> runs = TRY(ListOpenRuns(session));
  std::erase_if(runs, [&](const RunAddress& run) {
    return run.kind == RunKind::kCall && run.call_id == but;
  });
  return runs;
}

}  // namespace

std::optional<Report> Orphans::EndFor(const SessionView& session, const RunAddress& run) const {
  const bool ours = run.engine == log_.engine();
  const bool tended = ours ? in_flight_.Holds(session.id(), run.call_id, run.kind)
                           : session.snapshot().IsPresent(run.engine);
  return tended ? std::nullopt : std::optional(Interrupted(/*engine_died=*/!ours));
}

Result<bool> Orphans::AnyIn(const SessionView& session, std::string_view but) const {
  const std::vector<RunAddress> runs = TRY(OtherOpenRuns(session, but));
  return std::ranges::any_of(
      runs, [&](const RunAddress& run) { return EndFor(session, run).has_value(); });
}

Status Orphans::Close(Transaction& transaction, const Config& config, std::string_view but,
                      bool caught_up) const {
  const std::vector<RunAddress> runs = TRY(OtherOpenRuns(transaction, but));
  for (const RunAddress& run : runs) {
    std::optional<Report> report = EndFor(transaction, run);
    if (!report) continue;
    const Event start = TRY(transaction.At(run.seq));
    const CallState* const call = TRY(transaction.CallOf(start));
    report->result.call_id = run.call_id;
    if (call->call) report->result.tool = call->call->value.tool;
    if (caught_up) {
      const SessionPolicy session = TRY(LoadHeaderAndLock(transaction));
      TRY(SummarizeChanges(transaction, session.workspace(), {run.seq}, nullptr, report->result));
    }
    TRY(LogEnd(transaction, config, PrepareEnd(log_, config, *report, {}, run.kind, run.seq),
               std::nullopt));
  }
  return {};
}

}  // namespace paddock
