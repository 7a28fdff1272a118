#include "engine/src/operator/live_calls.h"

#include <map>

#include "engine/src/model/session_policy.h"
#include "engine/src/model/tags.h"
#include "engine/src/operator/selection.h"
#include "engine/src/runtime/machine.h"

namespace paddock {
namespace {

// A job stands for the call that is starting it. A run whose engine has gone is no longer running.
const OpenRun* LivingRun(const Snapshot& snapshot, const CallState& call) {
  for (const RunKind kind : {RunKind::kJob, RunKind::kCall, RunKind::kHook}) {
    for (const OpenRun& run : call.runs) {
      if (run.kind == kind && snapshot.IsPresent(run.engine)) return &run;
    }
  }
  return nullptr;
}

Result<LiveCall> RunningRow(const SessionView& log, const OpenRun& run) {
  const Event start = TRY(log.At(run.seq));
  LiveCall row{.state = LiveState::kRunning, .since = start.time, .engine = run.engine};
  if (run.kind == RunKind::kHook) row.kind = LiveKind::kHook;
  if (run.kind == RunKind::kJob) {
    row.kind = LiveKind::kJob;
    row.job_id = run.job_id;
  }
  return row;
}

// Absent for a call that will only be refused when it is sent again, or need never be sent.
std::optional<LiveCall> UnstartedRow(const CallState& call, std::int64_t now) {
  if (call.start || call.result || call.cancel) return std::nullopt;
  const AskState* const ask = call.ask();
  if (ask != nullptr && (!ask->open() || now >= ask->ask().expires_at)) return std::nullopt;
  if (ask != nullptr && ask->waiting())
    return LiveCall{
        .state = LiveState::kWaiting, .since = ask->asked.time, .ask_id = ask->ask().id};
  if (call.prepared) return std::nullopt;
  return LiveCall{.since = ask != nullptr ? ask->decided->time : call.call->time};
}

// The calls of the events at `seqs`.
Result<std::vector<CallState>> LoadLiveCalls(const SessionView& log,
                                             const std::vector<std::int64_t>& seqs) {
  std::vector<CallState> calls;
  std::map<std::string, size_t> places;
  for (const std::int64_t seq : seqs) {
    const Event event = TRY(log.At(seq));
    const Record record = TRY(ReadRecord(event));
    const auto [place, is_new] = places.emplace(CallIdOf(record), calls.size());
    if (is_new) {
      CallState call = TRY(LoadCall(log, place->first));
      calls.push_back(std::move(call));
    }
    if (const std::optional<OpenRun> run = RunStartedBy(event, record); run && run->older)
      calls[place->second].runs.push_back(*run);
  }
  return calls;
}

Status AddLiveCalls(const SessionView& log, const std::vector<std::int64_t>& seqs,
                    std::vector<LiveCall>& rows) {
  const Snapshot& snapshot = log.snapshot();
  const SessionPolicy session = TRY(LoadHeaderAndLock(log));
  const std::string machine = TRY(MachineOf(snapshot, session.header.value));
  const std::vector<CallState> calls = TRY(LoadLiveCalls(log, seqs));
  for (const CallState& call : calls) {
    if (!call.call) continue;
    std::optional<LiveCall> row = UnstartedRow(call, snapshot.Now());
    if (const OpenRun* run = LivingRun(snapshot, call)) row = TRY(RunningRow(log, *run));
    if (!row) continue;
    const record::ToolCall& sent = call.call->value;
    row->session = log.id();
    row->call_id = call.id;
    row->tool = sent.tool;
    row->summary = sent.summary;
    row->age_ms = std::max<std::int64_t>(snapshot.Now() - row->since, 0);
    if (!machine.empty()) row->machine = machine;
    if (!sent.traceparent.empty()) row->traceparent = sent.traceparent;
    rows.push_back(*std::move(row));
  }
  return {};
}

}  // namespace

Result<std::vector<LiveCall>> ListLiveCalls(const Snapshot& snapshot, const Labels& labels) {
  const std::vector<EventAddress> live = TRY(snapshot.Find(kLiveTag));
  std::map<std::string, std::vector<std::int64_t>> by_session;
  for (const EventAddress& event : live) by_session[event.session].push_back(event.seq);
  std::vector<LiveCall> rows;
  for (const auto& [session, seqs] : by_session) {
    const SessionView log(snapshot, session);
    const bool wanted = TRY(HasLabels(log, labels));
    if (wanted) TRY(AddLiveCalls(log, seqs, rows));
  }
  if (rows.empty() && !labels.empty()) TRY(SessionsLabelled(snapshot, labels, 1));
  std::ranges::stable_sort(rows, {}, &LiveCall::since);
  return rows;
}

}  // namespace paddock
