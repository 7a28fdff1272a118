// What an engine holds when it is idle, crowded or old.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <ctime>
#include <future>
#include <thread>

#include "tools/bench/bench.h"

namespace paddock::bench {
namespace {

using std::chrono::milliseconds;

constexpr const char* kAskFreely = "approval.require_denial = false";

CallRequest Asking() {
  return {.tool = "bash",
          .arguments = R"({"command": "true", "network": "host", "justification": "To wait."})",
          .on_ask = OnAsk::kWait};
}

void Until(const std::function<bool()>& condition) {
  for (int tries = 0; !condition(); ++tries) {
    if (tries == 3000) throw std::runtime_error("waited a minute in vain");
    std::this_thread::sleep_for(milliseconds(20));
  }
}

double Threads() { return StatusOf(::getpid(), "Threads"); }
double Megabytes(pid_t process = ::getpid()) { return StatusOf(process, "VmRSS") / 1024; }
double Descriptors() {
  return static_cast<double>(std::distance(fs::directory_iterator("/proc/self/fd"), {}));
}

// Those that engines have made, in any hierarchy.
double Cgroups() {
  std::error_code error;
  double count = 0;
  for (fs::recursive_directory_iterator entry("/sys/fs/cgroup", error), end; entry != end;
       entry.increment(error)) {
    if (entry->path().filename().native().starts_with("paddock-call-")) ++count;
  }
  return count;
}

// The share of one core that a process uses over the next two seconds.
double CpuPercent(pid_t process) {
  clockid_t clock = 0;
  ::clock_getcpuclockid(process, &clock);
  const auto used = [&] {
    timespec time{};
    ::clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
  };
  const double before = used();
  std::this_thread::sleep_for(std::chrono::seconds(2));
  return (used() - before) / 2 * 100;
}

// The median time from another engine's `act` until the call, which is `ready` for it, has ended.
double TimeToEnd(const Session& session, const CallRequest& request,
                 const std::function<bool()>& ready, const Workload& act, const Workload& undo) {
  std::array<double, 31> times{};
  int phase = 0;
  for (double& time : times) {
    auto call = std::async(std::launch::async, [&] { Must(session.Call(request)); });
    Until(ready);
    std::this_thread::sleep_for(milliseconds(20 + phase++));  // Any moment between two polls.
    time = Milliseconds([&] {
      act();
      call.get();
    });
    undo();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

void Reaction(Bench& bench) {
  const Engine worker = bench.Open(kAskFreely);
  const Engine other = bench.Open(kAskFreely);
  const Session session = bench.NewSession(worker);
  const Session same = Must(other.GetSession(session.id()));
  const double answered = TimeToEnd(
      session, Asking(), [&] { return !Must(other.ListAsks()).empty(); },
      [&] { Must(other.Decide(Must(other.ListAsks()).at(0).id, Outcome::kAllowedOnce)); }, [] {});
  const double locked = TimeToEnd(
      session, Bash("sleep 60"), [&] { return !Must(same.Info()).running.empty(); },
      [&] { Must(same.Lock()); }, [&] { Must(same.Unlock()); });
  bench.Report("from another engine's answer to the call's result", answered, "ms", 100);
  bench.Report("from another engine's lock to the call's end", locked, "ms", 100);
}

void IdleServer(Bench& bench) {
  const Engine engine = bench.Open();
  const Session session = bench.NewSession(engine);
  const std::int64_t events = Must(session.Info()).events;
  std::array<int, 2> input{};
  if (::pipe2(input.data(), O_CLOEXEC) != 0) throw std::runtime_error("cannot make a pipe");
  const pid_t server = Spawn(bench.Program({"serve"}), "/dev/null", input[0]);
  const std::string request = R"({"jsonrpc":"2.0","id":1,"method":"tools/call","params":)"
                              R"({"tool":"bash","arguments":{"command":"true"},"session":")" +
                              session.id() + "\"}}\n";
  if (::write(input[1], request.data(), request.size()) < 0) throw std::runtime_error("no server");
  Until([&] { return Must(session.Info()).events == events + 4; });

  bench.Report("`serve` after one call: CPU", CpuPercent(server), "%", 0.5);
  bench.Report("  resident memory", Megabytes(server), "MB", 20);
  for (const int end : input) ::close(end);
  Await(server);
}

void Soak(Bench& bench) {
  const Engine engine = bench.Open();
  std::vector<Session> sessions;
  while (sessions.size() < 4) sessions.push_back(bench.NewSession(engine));
  const auto after = [&](int calls) {
    CallInEach(sessions, Bash("echo soak >note; cat note"), calls);
    std::this_thread::sleep_for(milliseconds(200));  // For the last sandboxes to be torn down.
    const auto wal = static_cast<double>(fs::file_size(bench.root() / "state/log.db-wal"));
    return std::array{Megabytes(), Descriptors(), Threads(), wal / (1U << 20U)};
  };
  const auto early = after(5000);
  const auto late = after(45'000);
  bench.Report("growth from 5,000 to 50,000 calls: memory", late[0] - early[0], "MB", 8);
  bench.Report("  descriptors", late[1] - early[1], "", 16);
  bench.Report("  threads", late[2] - early[2], "", 0);
  bench.Report("the write-ahead log at the end", late[3], "MB", 8);
}

void Flood(Bench& bench) {
  constexpr int kSlots = 224;  // All that one tenant may hold of 256.
  constexpr int kCalls = kSlots + 4000;
  std::atomic<int> accepted = 0;
  const Engine idle = bench.Open({}, "idle");
  const Engine busy = bench.Open();
  const Session flooder = bench.NewSession(busy);
  CallRequest hold = Bash("touch up$RANDOM$RANDOM$RANDOM; exec sleep 170");
  hold.on_accepted = [&] { ++accepted; };
  for (int i = 0; i < kCalls; ++i) flooder.Call(hold, [](const Result<CallResult>&) {});
  Until([&] {
    return accepted == kCalls &&
           std::distance(fs::directory_iterator(bench.workspace()), {}) == kSlots;
  });

  const std::vector<double> times = Medians(100, {Calling(bench.NewSession(idle), Bash("true")),
                                                  Calling(bench.NewSession(busy), Bash("true"))});
  bench.Report("a call on an idle engine", times[0], "ms");
  bench.Report("beside 224 running and 4,000 queued calls of another", times[1], "ms");
  bench.Report("  ratio", times[1] / times[0], "x", 3);
}

// One in ten has made a call.
void IdleTenants(Bench& bench) {
  using enum TenantLimit;
  const Engine engine = bench.Open();
  SessionOptions options{.workspace = bench.workspace(), .preset = "workspace-write"};
  options.limits = {{kRunningCalls, 4}, {kMemoryMb, 512}, {kTasks, 64}, {kDiskMb, 100}};
  std::vector<Session> tenants;
  const auto after = [&](size_t count) {
    while (tenants.size() < count) {
      tenants.push_back(Must(engine.CreateSession(options)));
      if (tenants.size() % 10 == 0) Calling(tenants.back(), Bash("true"))();
    }
    std::this_thread::sleep_for(milliseconds(500));  // For the last sandbox to be torn down.
    return std::array{Threads(), Descriptors(), Cgroups()};
  };
  const double cgroups = Cgroups();
  const auto early = after(3000);
  const auto late = after(13'000);
  bench.Report("10,000 more idle tenants with limits: threads", late[0] - early[0], "", 0);
  bench.Report("  descriptors", late[1] - early[1], "", 0);
  bench.Report("  cgroups", late[2] - cgroups, "", 0);
}

void Crowd(Bench& bench) {
  const Engine engine = bench.Open(kAskFreely);
  std::vector<Session> sessions;
  const auto grow = [&](size_t session_count, size_t asks, size_t calls) {
    const size_t first = sessions.size();
    while (sessions.size() < first + session_count) sessions.push_back(bench.NewSession(engine));
    const size_t waiting = Must(engine.ListAsks()).size() + asks;
    for (size_t i = 0; i < asks + calls; ++i) {
      sessions[first + i].Call(i < asks ? Asking() : Bash("touch $TMPDIR/up; exec sleep 170"),
                               [](const Result<CallResult>&) {});
    }
    Until([&] { return Must(engine.ListAsks()).size() == waiting; });
  };
  const auto running = [&] {
    return std::ranges::count_if(fs::recursive_directory_iterator(bench.root() / "state/scratch"),
                                 [](const fs::path& path) { return path.filename() == "up"; });
  };
  grow(1000, 100, 20);
  Until([&] { return running() == 20; });
  const double threads = Threads();
  grow(9000, 900, 180);
  Until([&] { return running() == 200; });

  bench.Report("10,000 sessions, 1,000 asks, 200 calls: threads", Threads(), "");
  bench.Report("  more than with a tenth of each", Threads() - threads, "", 0);
  bench.Report("  descriptors", Descriptors(), "");
  bench.Report("  resident memory", Megabytes(), "MB");
  bench.Report("  CPU", CpuPercent(::getpid()), "%");
  bench.Report("  one more call", Medians(50, {Calling(sessions.back(), Bash("true"))})[0], "ms");
}

}  // namespace paddock::bench
