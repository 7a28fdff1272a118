#include "engine/src/operator/stats.h"

#include <unistd.h>

#include <set>

#include "engine/src/model/tags.h"
#include "engine/src/operator/live_calls.h"
#include "sandbox/src/policy/survey.h"

namespace paddock {
namespace {

void CountLive(const std::vector<LiveCall>& calls, Stats& stats) {
  std::set<std::string> engines;
  for (const LiveCall& call : calls) {
    if (call.engine) engines.insert(*call.engine);
    if (call.state == LiveState::kRunning) {
      ++(call.kind == LiveKind::kJob ? stats.jobs : stats.running);
    } else if (call.state == LiveState::kQueued) {
      ++stats.queued;
      stats.oldest_queued_ms = std::max(stats.oldest_queued_ms, call.age_ms);
    } else {
      ++stats.waiting;
      stats.oldest_waiting_ms = std::max(stats.oldest_waiting_ms, call.age_ms);
    }
  }
  stats.busy_engines = std::ssize(engines);
}

// One sample for each pair of labels and value.
std::string Gauge(std::string_view name, std::string_view help,
                  const std::vector<std::pair<std::string_view, std::string>>& samples) {
  std::string text = Cat("# HELP paddock_", name, ' ', help, "\n# TYPE paddock_", name, " gauge\n");
  for (const auto& [labels, value] : samples)
    text += Cat("paddock_", name, labels, ' ', value, '\n');
  return text;
}

std::string PlainGauge(std::string_view name, std::string_view help, std::int64_t value) {
  return Gauge(name, help, {{"", Cat(value)}});
}

std::string DecimalSeconds(std::int64_t ms) {
  return Cat(ms / 1000, '.', Cat(1000 + (ms % 1000)).substr(1));
}

}  // namespace

std::int64_t FreeBytesAt(const fs::path& path) {
  std::error_code error;
  const fs::space_info space = fs::space(NearestExisting(path), error);
  return error ? 0 : static_cast<std::int64_t>(::geteuid() == 0 ? space.free : space.available);
}

Result<Stats> GatherStats(const Log& log, const Settings& settings) {
  return log.Read([&](const Snapshot& snapshot) -> Result<Stats> {
    const LogTotals totals = TRY(snapshot.Totals());
    Stats stats{.sessions = totals.sessions,
                .events = totals.events,
                .log_bytes = totals.bytes,
                .disk_free_bytes = FreeBytesAt(settings.state())};
    stats.calls = TRY(snapshot.CountOfType(record::ToolCall::kType));
    stats.asks = TRY(snapshot.CountOfType(record::ApprovalAsked::kType));
    stats.denied_calls = TRY(snapshot.CountTagged(kDeniedTag));
    stats.locked = TRY(LoadStoreLock(SessionView(snapshot, kStoreChain)));
    const std::vector<LiveCall> live = TRY(ListLiveCalls(snapshot));
    CountLive(live, stats);
    return stats;
  });
}

std::string ToPrometheus(const Stats& stats) {
  constexpr std::string_view kQueued = R"({state="queued"})";
  constexpr std::string_view kWaiting = R"({state="waiting"})";
  return Cat(PlainGauge("sessions", "Sessions in the log.", stats.sessions),
             PlainGauge("events", "Events in the log.", stats.events),
             PlainGauge("calls", "Calls in the log.", stats.calls),
             PlainGauge("denied_calls", "Calls and jobs in the log that met a denial.",
                        stats.denied_calls),
             PlainGauge("asks", "Asks in the log.", stats.asks),
             PlainGauge("log_bytes", "The size of the log.", stats.log_bytes),
             Gauge("live_calls", "Calls that have not ended.",
                   {{R"({state="running"})", Cat(stats.running)},
                    {kQueued, Cat(stats.queued)},
                    {kWaiting, Cat(stats.waiting)}}),
             Gauge("oldest_call_age_seconds", "How long the oldest call has been in this state.",
                   {{kQueued, DecimalSeconds(stats.oldest_queued_ms)},
                    {kWaiting, DecimalSeconds(stats.oldest_waiting_ms)}}),
             PlainGauge("jobs", "Background jobs that are running.", stats.jobs),
             PlainGauge("busy_engines", "Engines that are running something.", stats.busy_engines),
             PlainGauge("locked", "Whether every session is locked.", stats.locked ? 1 : 0),
             PlainGauge("disk_free_bytes", "Room on the disk of this machine's state directory.",
                        stats.disk_free_bytes));
}

}  // namespace paddock
