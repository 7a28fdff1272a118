// The operator's commands and the feed, among many sessions.
#include <algorithm>
#include <array>
#include <future>
#include <thread>

#include <paddock/audit.h>
#include <paddock/operator.h>

#include "tools/bench/bench.h"

namespace paddock::bench {
namespace {

// Twenty of them, the newest, have a job each.
void FillWithSessions(const Bench& bench, const Engine& engine, int count) {
  constexpr int kBusy = 20;
  std::array<std::future<void>, 20> makers;
  for (std::future<void>& maker : makers) {
    maker = std::async(std::launch::async, [&] {
      for (int made = 0; made < (count - kBusy) / std::ssize(makers); ++made)
        bench.NewSession(engine);
    });
  }
  for (std::future<void>& maker : makers) maker.get();
  for (int made = 0; made < kBusy; ++made) {
    Calling(bench.NewSession(engine),
            {.tool = "bash", .arguments = R"({"command": "sleep 3000", "background": true})"})();
  }
  if (Must(Operator(engine).LiveCalls()).size() != kBusy) throw std::runtime_error("a job is lost");
}

// A job that reads the last full page of 1,000 events.
Workload ReadingLastFeedPage(const Engine& engine) {
  const Audit audit(engine);
  FeedQuery last;
  for (FeedQuery next;;) {
    const FeedPage page = Must(audit.Feed(next));
    if (std::ssize(page.events) < next.limit) break;
    last = next;
    next.cursor = page.cursor;
  }
  return [audit, last] { Must(audit.Feed(last)); };
}

double PeakMegabytesOf(const std::vector<std::string>& argv) {
  const pid_t child = Spawn(argv);
  double peak = 0;
  for (double now = 0; (now = StatusOf(child, "VmHWM")) > 0;) {
    peak = now;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  Await(child);
  return peak / 1024;
}

}  // namespace

void PsAmongSessions(Bench& bench) {
  const Engine few = bench.Open({}, "few");
  const Engine many = bench.Open({}, "many");
  FillWithSessions(bench, few, 1000);
  FillWithSessions(bench, many, 100'000);
  const auto running = [&](std::string command, std::string_view state) -> Workload {
    return [argv = bench.Program({std::move(command)}, state)] { Await(Spawn(argv)); };
  };
  const std::vector<double> times = Medians(50, {running("ps", "few"), running("ps", "many")});
  bench.Report("`ps` of 20 jobs among 1,000 sessions", times[0], "ms");
  bench.Report("  among 100,000, against that", times[1] / times[0], "x", 2);
  bench.Report("`stats` of 100,000 sessions", Medians(3, {running("stats", "many")})[0], "ms");
  bench.Report("`session list` of 100,000: peak memory",
               PeakMegabytesOf(bench.Program({"session", "list"}, "many")), "MB", 40);
  bench.Report("  with --json",
               PeakMegabytesOf(bench.Program({"session", "list", "--json"}, "many")), "MB", 40);
}

void FeedAmongSessions(Bench& bench) {
  const Engine few = bench.Open({}, "few");
  const Engine many = bench.Open({}, "many");
  FillWithSessions(bench, few, 1000);
  FillWithSessions(bench, many, 100'000);
  const std::vector<double> times =
      Medians(50, {ReadingLastFeedPage(few), ReadingLastFeedPage(many)});
  bench.Report("a page of 1,000 events at the end of 1,000 sessions", times[0], "ms");
  bench.Report("  of 100,000, against that", times[1] / times[0], "x", 2);
}

}  // namespace paddock::bench
