// What runs, what the disk holds, and the figures for a monitor.
#include <unistd.h>

#include <paddock/json.h>

#include "tools/paddock/cli/polling.h"
#include "tools/paddock/commands/table.h"
#include "tools/paddock/display/console.h"
#include "tools/paddock/display/operator_views.h"
#include "tools/paddock/operations/selection.h"

namespace paddock::cli {
namespace {

Result<Output> ListLive(const Engine& engine, const Arguments& arguments) {
  std::vector<LiveCall> calls = TRY(Operator(engine).LiveCalls(arguments.Get<Labels>("labels")));
  return Show(std::move(calls), LiveCallsText);
}

// A terminal is drawn anew each time. Anything else gets the list whenever more than ages changed.
Result<int> WatchLive(const Invocation& invocation) {
  const bool redraws = !invocation.json() && ::isatty(STDOUT_FILENO) != 0;
  const auto labels = invocation.arguments.Get<Labels>("labels");
  std::string shown;
  const auto look = [&](const Engine& engine, bool first) -> Status {
    std::vector<LiveCall> calls = TRY(RowsOrNone(Operator(engine).LiveCalls(labels), first));
    if (redraws) return PrintOut("\x1b[H\x1b[2J" + LiveCallsText(calls));
    const std::string text =
        invocation.json() ? ToJson(calls) + "\n" : Cat(first ? "" : "\n", LiveCallsText(calls));
    for (LiveCall& call : calls) call.age_ms = 0;
    const std::string before = std::exchange(shown, ToJson(calls));
    return before == shown ? Status() : PrintOut(text);
  };
  return PollUntilStopped(invocation, std::chrono::milliseconds(500), look);
}

Result<int> PrintLive(const Invocation& invocation) {
  if (invocation.arguments.Flag("watch")) return WatchLive(invocation);
  const Engine engine = TRY(invocation.Open(OpenMode::kReadOnly));
  const Output output = TRY(ListLive(engine, invocation.arguments));
  return invocation.Print(output);
}

Result<Output> ShowMetrics(const Engine& engine, const Arguments& /*arguments*/) {
  const Stats stats = TRY(Operator(engine).Statistics());
  const Metrics metrics{ToPrometheus(stats)};
  return Output{Encode(metrics), [metrics] { return metrics.text; }};
}

Result<Output> ShowStats(const Engine& engine, const Arguments& arguments) {
  if (arguments.Flag("prometheus")) return ShowMetrics(engine, arguments);
  const Stats stats = TRY(Operator(engine).Statistics());
  return Show(stats, StatsText);
}

Result<Output> ShowUsage(const Engine& engine, const Arguments& arguments) {
  const std::optional<std::int64_t> limit = arguments.Integer("limit");
  if (limit == 0) return Fail(Code::kInvalidArguments, "`limit` counts from 1");
  std::vector<SessionUsage> usages =
      TRY(Operator(engine).Usage(arguments.Get<Labels>("labels"), arguments.String("session")));
  if (limit && *limit < std::ssize(usages)) usages.resize(*limit);
  return Show(std::move(usages), UsagesText);
}

Result<Output> ClearScratch(const Engine& engine, const Arguments& arguments) {
  const ClearedScratch cleared = TRY(Operator(engine).ClearScratch(SelectionOf(arguments)));
  return BulkOutput(cleared.result, "cleared", ToJson(cleared),
                    Cat(cleared.result.dry_run ? "That would free " : "That freed ",
                        FormatBytes(cleared.freed_bytes), ".\n"));
}

}  // namespace

Operations MonitoringOperations() {
  return {
      {
          .command = "ps",
          .method = "engine/ps",
          .result = Returns<std::vector<LiveCall>>,
          .summary = "List the calls and jobs that run or wait, in every engine",
          .examples = {"paddock ps", "paddock ps --label tenant=acme --watch"},
          .parameters = {LabelsFlag("Only in sessions with this label; may be repeated"),
                         {.name = "watch",
                          .type = Type::kFlag,
                          .flag = "watch",
                          .help = "Keep the list up to date until interrupted",
                          .in = In::kCli}},
          .lane = Lane::kLong,
          .handler = ListLive,
          .main = PrintLive,
      },
      {
          .command = "stats",
          .method = "engine/stats",
          .result = Returns<Stats>,
          .summary = "Count the log's sessions and calls, and what runs and waits",
          .examples = {"paddock stats", "paddock stats --prometheus > paddock.prom"},
          .parameters = {{.name = "prometheus",
                          .type = Type::kFlag,
                          .flag = "prometheus",
                          .help = "Print Prometheus's text format",
                          .in = In::kCli}},
          .open = OpenMode::kReadOnly,
          .lane = Lane::kLong,
          .handler = ShowStats,
      },
      {
          .method = "engine/metrics",
          .result = Returns<Metrics>,
          .summary = "Give engine/stats in Prometheus's text format",
          .lane = Lane::kLong,
          .handler = ShowMetrics,
      },
      {
          .command = "usage",
          .method = "session/usage",
          .result = Returns<std::vector<SessionUsage>>,
          .summary = "Show what each session takes of the disk, largest first",
          .examples = {"paddock usage --limit 10", "paddock usage demo"},
          .parameters = {{.name = "session", .value = "ID", .help = "One session instead of all"},
                         LabelsFlag("Only those with this label; may be repeated"),
                         {.name = "limit",
                          .type = Type::kInteger,
                          .flag = "limit",
                          .value = "N",
                          .help = "At most this many"}},
          .open = OpenMode::kReadOnly,
          .lane = Lane::kLong,
          .handler = ShowUsage,
      },
      {
          .command = "scratch clear",
          .method = "scratch/clear",
          .result = Returns<ClearedScratch>,
          .summary = "Delete a session's temporary files and caches",
          .details = "A session in which a call or job runs is refused.",
          .examples = {"paddock scratch clear demo",
                       "paddock scratch clear --label tenant=acme --dry-run"},
          .parameters = {kSelectedSession, kSelectedLabels, kDryRun},
          .one_of = {"session", "labels"},
          .lane = Lane::kFiles,
          .handler = ClearScratch,
      },
  };
}

}  // namespace paddock::cli
