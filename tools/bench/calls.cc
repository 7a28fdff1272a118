// What a logged, confined and witnessed call costs.
#include <fstream>

#include "tools/bench/bench.h"

namespace paddock::bench {
namespace {

constexpr const char* kOnBwrap = "sandbox.backends = ['bwrap']";
constexpr const char* kOnLandlock = "sandbox.backends = ['landlock']";

Workload Spawning(std::vector<std::string> argv) {
  return [argv = std::move(argv)] { Await(Spawn(argv)); };
}

// The median time of a job that runs again as soon as it has ended.
double BackToBack(const Workload& job) { return Medians(300, {job}).front(); }

void CompareWithNoSandbox(Bench& bench, const std::string& command, int rounds, double at_most) {
  const Engine bwrap = bench.Open(kOnBwrap);
  const Engine landlock = bench.Open(kOnLandlock);
  const std::vector<double> times =
      Medians(rounds, {Spawning({"bash", "-c", "cd $0; " + command, bench.workspace()}),
                       Calling(bench.NewSession(bwrap), Bash(command)),
                       Calling(bench.NewSession(landlock), Bash(command))});
  bench.Report("no sandbox", times[0], "ms");
  bench.Report("bwrap, against that", times[1] / times[0], "x", at_most);
  bench.Report("landlock, against that", times[2] / times[0], "x");
}

}  // namespace

void CallLatency(Bench& bench) {
  const Engine bwrap = bench.Open(kOnBwrap);
  const Engine landlock = bench.Open(kOnLandlock);
  const Workload bare_spawn = Spawning({"bash", "-c", "true"});
  const Workload bare_bwrap = Spawning({"bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc",
                                        "/proc", "--unshare-pid", "bash", "-c", "true"});
  const Workload landlock_call = Calling(bench.NewSession(landlock), Bash("true"));
  const Workload bwrap_call = Calling(bench.NewSession(bwrap), Bash("true"));
  // The others' turns are the pause in which an engine starts the launcher for its next call.
  const std::vector<double> times = Medians(
      300, {bare_spawn, landlock_call, bare_bwrap, bwrap_call,
            Spawning(bench.Program({"run", "-s", bench.NewSession(bwrap).id(), "-c", "true"}))});
  bench.Report("a bare `bash -c true`", times[0], "ms");
  bench.Report("a call under landlock, after a pause", times[1], "ms");
  bench.Report("  against a bare spawn", times[1] / times[0], "x");
  bench.Report("bare bubblewrap", times[2], "ms");
  bench.Report("a call under bwrap, after a pause", times[3], "ms");
  bench.Report("  against bare bubblewrap", times[3] / times[2], "x");
  bench.Report("`paddock run`, the whole process", times[4], "ms");

  const double landlock_at_once = BackToBack(landlock_call);
  bench.Report("a call under landlock, back to back", landlock_at_once, "ms");
  bench.Report("  against bare spawns, back to back", landlock_at_once / BackToBack(bare_spawn),
               "x");
  const double bwrap_at_once = BackToBack(bwrap_call);
  bench.Report("a call under bwrap, back to back", bwrap_at_once, "ms");
  bench.Report("  against bare bubblewrap, back to back", bwrap_at_once / BackToBack(bare_bwrap),
               "x");
}

void CallThroughput(Bench& bench) {
  constexpr int kCalls = 1000;
  for (const auto& [backend, config] : {std::pair("bwrap", kOnBwrap), {"landlock", kOnLandlock}}) {
    const Engine engine = bench.Open(config);
    std::vector<Session> sessions;
    for (const size_t count : {1, 8, 64}) {
      while (sessions.size() < count) sessions.push_back(bench.NewSession(engine));
      const double taken = Milliseconds([&] { CallInEach(sessions, Bash("true"), kCalls); });
      bench.Report(std::string(backend) + ", sessions: " + std::to_string(count),
                   kCalls * 1000 / taken, "calls/s");
    }
  }
}

void LongSession(Bench& bench) {
  const Engine old_engine = bench.Open();
  const Engine new_engine = bench.Open({}, "fresh");
  const Session long_session = bench.NewSession(old_engine);
  AppendMessages(long_session, 270);
  CallInEach(std::vector(16, long_session), {.tool = "job_list"}, 10'000);
  const std::vector<double> times = Medians(
      300,
      {Calling(bench.NewSession(new_engine), Bash("true")), Calling(long_session, Bash("true"))});
  bench.Report("a call after 300,000 events, against a fresh session", times[1] / times[0], "x",
               1.15);
}

void RevokedGrants(Bench& bench) {
  const Engine engine = bench.Open();
  const Session fresh = bench.NewSession(engine);
  const Session worn = bench.NewSession(engine);
  for (const Session& session : {fresh, worn}) Must(session.GrantHost("kept.example"));
  for (int i = 0; i < 2000; ++i) Must(worn.Revoke(Must(worn.GrantHost("revoked.example")).id));
  const std::vector<double> times =
      Medians(300, {Calling(fresh, Bash("true")), Calling(worn, Bash("true"))});
  bench.Report("a call after 2,000 revoked grants, against none", times[1] / times[0], "x", 1.15);
}

void ManyFiles(Bench& bench) {
  for (int i = 0; i < 5000; ++i) {
    const fs::path folder = bench.root() / "tree" / std::to_string(i / 50);
    fs::create_directories(folder);
    std::ofstream(folder / std::to_string(i)) << std::string(8000, 'x');
  }
  Await(Spawn({"tar", "cf", bench.root() / "tree.tar", "-C", bench.root(), "tree"}));
  CompareWithNoSandbox(bench, "tar xf ../tree.tar && rm -r tree", 9, 1.9);
}

void Compile(Bench& bench) {
  std::ofstream(bench.workspace() / "a.cc")
      << "#include <filesystem>\n#include <iostream>\n#include <map>\n"
         "int main() { std::map<std::filesystem::path, int> m; std::cout << m[\"a\"]; }\n";
  CompareWithNoSandbox(bench, "c++ -std=c++20 -O2 a.cc", 11, 1.05);
}

}  // namespace paddock::bench
