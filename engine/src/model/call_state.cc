#include "engine/src/model/call_state.h"

#include <ranges>

#include "engine/src/model/tags.h"
#include "events/src/base/fields.h"

namespace paddock {
namespace {

auto* AskWithId(auto& asks, std::string_view id) {
  const auto found = std::ranges::find(
      asks, id, [](const AskState& one) -> std::string_view { return one.ask().id; });
  return found == asks.end() ? nullptr : &*found;
}

// Ends the latest run that `matches`.
void EndRun(std::vector<OpenRun>& runs, const auto& matches) {
  const auto found = std::ranges::find_if(runs | std::views::reverse, matches);
  if (found != runs.rend()) runs.erase(std::prev(found.base()));
}

}  // namespace

Ask AskState::Describe(const std::string& session, std::optional<std::int64_t> now) const {
  Ask shown = ask();
  shown.session = session;
  if (Fields arguments; shown.tool == "bash" && arguments.Read(shown.arguments)) {
    shown.command = arguments.Text("command");
  }
  if (decided) {
    shown.outcome = decided->value.outcome;
    if (!decided->value.actor.by.empty()) shown.by = decided->value.actor.by;
    shown.reason = voided ? voided->value.reason : decided->value.reason;
  } else if (now >= shown.expires_at) {
    shown.outcome = Outcome::kCancelled;
    shown.by = kEngineItself;
    shown.reason = kExpiredReason;
  }
  return shown;
}

std::optional<OpenRun> RunStartedBy(const Event& event, const Record& record) {
  if (const auto* call = std::get_if<record::ToolStart>(&record)) {
    return OpenRun{RunKind::kCall, event.seq, call->engine};
  }
  if (const auto* job = std::get_if<record::JobStart>(&record)) {
    return OpenRun{.kind = RunKind::kJob,
                   .seq = event.seq,
                   .engine = job->engine,
                   .job_id = job->job_id,
                   .older = !job->call_seq};
  }
  if (const auto* hook = std::get_if<record::HookStart>(&record)) {
    return OpenRun{.kind = RunKind::kHook,
                   .seq = event.seq,
                   .engine = hook->engine,
                   .when = hook->when,
                   .older = !hook->call_seq};
  }
  return std::nullopt;
}

const AskState* CallState::FindAsk(std::string_view ask_id) const {
  return AskWithId(asks, ask_id);
}

const OpenRun* CallState::FindRun(std::int64_t start_seq) const {
  const auto found = std::ranges::find(runs, start_seq, &OpenRun::seq);
  return found == runs.end() ? nullptr : &*found;
}

bool CallState::closed() const {
  return (result || !call) && runs.empty() && std::ranges::none_of(asks, &AskState::waiting);
}

void CallState::Apply(const Event& event, Record record) {
  last_seq = std::max(last_seq, event.seq);
  if (std::optional<OpenRun> run = RunStartedBy(event, record)) runs.push_back(*std::move(run));
  const auto stamp = [&]<typename T>(T& value) {
    return Stamped<T>{event.seq, event.time, std::move(value)};
  };
  const auto reducers = Overloaded{
      [&](record::ToolCall& sent) { call = stamp(sent); },
      [&](record::ToolPrepared& ready) { prepared = stamp(ready); },
      [&](record::ApprovalAsked& asked) { asks.push_back({stamp(asked)}); },
      [&](record::ApprovalDecided& decided) {
        AskState* const ask = AskWithId(asks, decided.id);
        if (ask != nullptr && ask->waiting()) ask->decided = stamp(decided);
      },
      [&](record::ApprovalVoided& voided) {
        if (AskState* const ask = AskWithId(asks, voided.id)) ask->voided = stamp(voided);
      },
      [&](record::ToolStart& started) {
        AskState* const ask = started.approval_id ? AskWithId(asks, *started.approval_id) : nullptr;
        if (ask != nullptr) ask->spent = event.seq;
        start = stamp(started);
      },
      [&](record::ToolCancel& cancelled) {
        for (OpenRun& run : runs) run.cancelled = true;
        cancel = std::move(cancelled);
      },
      [&](record::ToolResult& end) {
        EndRun(runs, [](const OpenRun& run) { return run.kind == RunKind::kCall; });
        result = std::move(end);
      },
      [&](record::JobEnd& end) {
        EndRun(runs, [](const OpenRun& run) { return run.kind == RunKind::kJob; });
        job_end = std::move(end);
      },
      [&](record::HookResult& end) {
        EndRun(runs, [&](const OpenRun& run) {
          if (end.start_seq) return run.seq == end.start_seq;
          return run.kind == RunKind::kHook && run.older && run.when == end.when;
        });
      },
      [](auto&) {},
  };
  std::visit(reducers, record);
}

Result<CallState> LoadCall(const SessionView& log, std::string_view call_id) {
  CallState state{.id = std::string(call_id)};
  const auto apply = [&](const Event& event) -> Result<bool> {
    Record record = TRY(ReadRecord(event));
    state.Apply(event, std::move(record));
    return true;
  };
  TRY(log.Scan({.tag = CallTag(call_id)}, [&](const Event& event) -> Result<bool> {
    TRY(apply(event));
    // Its answer has only the ask's tag. Nothing that it could come after bears on it.
    if (event.type == record::ApprovalAsked::kType) {
      TRY(log.Scan({.tag = AskTag(state.asks.back().ask().id), .from = event.seq + 1}, apply));
    }
    return true;
  }));
  return state;
}

Result<CallState> LoadCallOf(const SessionView& log, const Event& event) {
  const Record record = TRY(ReadRecord(event));
  return LoadCall(log, CallIdOf(record));
}

Result<std::optional<Confinement>> LoadJobConfinement(const SessionView& log,
                                                      std::string_view job_id) {
  std::optional<Confinement> confinement;
  TRY(log.Scan({.tag = kRunningTag}, [&](const Event& event) -> Result<bool> {
    if (event.type != record::JobStart::kType) return true;
    const record::JobStart job = TRY(ReadRecord<record::JobStart>(event));
    if (job.job_id != job_id) return true;
    const CallState call = TRY(LoadCall(log, job.call_id));
    if (call.start) confinement = call.start->value.confinement;
    return false;
  }));
  return confinement;
}

Result<std::vector<RunAddress>> ListOpenRuns(const SessionView& log) {
  std::vector<RunAddress> runs;
  Fields fields;
  TRY(log.Scan({.tag = kRunningTag}, [&](const Event& start) {
    const RunKind kind = start.type == record::JobStart::kType    ? RunKind::kJob
                         : start.type == record::HookStart::kType ? RunKind::kHook
                                                                  : RunKind::kCall;
    fields.Read(start.data);
    runs.push_back({fields.Text("call_id"), fields.Text("engine"), kind, start.seq});
    return true;
  }));
  return runs;
}

}  // namespace paddock
