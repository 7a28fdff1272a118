// What history adds to a call.
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <thread>
#include <utility>

#include "tools/bench/bench.h"

namespace paddock::bench {
namespace {

// Small files, twenty to a directory.
fs::path MakeTree(const fs::path& root, int files) {
  for (int i = 0; i < files; ++i) {
    const fs::path directory = root / std::to_string(i / 20);
    if (i % 20 == 0) fs::create_directories(directory);
    std::ofstream(directory / std::to_string(i)) << i;
  }
  return root;
}

// The most memory that `paddock run` has held while it ran `command`, in MB.
double PeakOfRun(const Bench& bench, const Session& session, const std::string& command) {
  std::vector<std::string> argv = bench.Program({"run", "-s", session.id(), "-c", command});
  *std::next(std::ranges::find(argv, "--config")) = bench.root() / "history.toml";
  const pid_t child = Spawn(std::move(argv));
  int status = -1;
  rusage used{};
  ::wait4(child, &status, 0, &used);
  if (status != 0) throw std::runtime_error("a program failed");
  return static_cast<double>(used.ru_maxrss) / 1024;
}

}  // namespace

void HistoryCall(Bench& bench) {
  const std::string tree = MakeTree(bench.workspace(), 10'000);
  const fs::path larger = MakeTree(bench.root() / "larger", 100'000);
  const auto git = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {"git", "-C", tree, "-c", "core.preloadIndex=false", "-c",
                                 "gc.auto=0", "-c", "user.name=a", "-c", "user.email=a@a.invalid"});
    Await(Spawn(std::move(words)));
  };
  git({"init", "-q"});
  git({"add", "."});
  git({"commit", "-qm", "All"});
  std::this_thread::sleep_for(std::chrono::seconds(2));  // Until then git trusts no file's time.

  const Engine engine = bench.Open();
  const auto calling = [&](const fs::path& workspace, const char* preset, const char* command) {
    const SessionOptions options{.workspace = workspace, .preset = preset, .history = true};
    return Calling(Must(engine.CreateSession(options)), Bash(command));
  };
  const std::vector<double> times =
      Medians(20, {[&] { git({"status"}); }, calling(tree, "workspace-write", "true"),
                   calling(tree, "danger-full-access", "true"),
                   calling(larger, "workspace-write", "true")});
  bench.Report("`git status` on 10,000 files", times[0], "ms");
  bench.Report("a call that changes nothing, against that", times[1] / times[0], "x", 2.5);
  bench.Report("  under full access", times[2] / times[0], "x", 2.5);
  bench.Report("ten times the files", times[3] / times[1], "x", 12);
  const std::vector<double> changing =
      Medians(20, {calling(tree, "workspace-write", "echo >>0/0")});
  bench.Report("a call that changes one file, against `git status`", changing[0] / times[0], "x");
}

void UndoOneFile(Bench& bench) {
  const Engine engine = bench.Open();
  std::vector<Workload> jobs;
  for (const int files : {1000, 100'000}) {
    const Session session = Must(
        engine.CreateSession({.workspace = MakeTree(bench.root() / std::to_string(files), files),
                              .preset = "workspace-write",
                              .history = true}));
    Calling(session, Bash("echo >>0/0"))();
    // Each restore reverses the one before it.
    jobs.emplace_back([session, to = std::int64_t{0}]() mutable {
      const std::int64_t last = Must(session.Info()).events - 1;
      if (Must(session.Restore({.to = std::exchange(to, last)})).restored.size() != 1)
        throw std::runtime_error("the file was not restored");
    });
    jobs.push_back(Calling(session, Bash("true")));
  }
  const std::vector<double> times = Medians(20, jobs);
  bench.Report("undoing one file among 1,000", times[0], "ms");
  bench.Report("among 100,000", times[2], "ms");
  bench.Report("  against a call there that changes nothing", times[2] / times[3], "x", 1);
}

void HistoryMemory(Bench& bench) {
  MakeTree(bench.workspace() / "tree", 500'000);
  std::ofstream(bench.workspace() / "large").close();
  fs::resize_file(bench.workspace() / "large", 1 << 30);
  const std::string config = "[history]\nmax_mb = 4096\nmax_file_mb = 1024\n";
  std::ofstream(bench.root() / "history.toml") << config;
  const Engine engine = bench.Open(config);
  const Session session =
      Must(engine.CreateSession({.workspace = bench.workspace(), .history = true}));
  bench.Report("keeping 500,000 files and one of 1 GB", PeakOfRun(bench, session, "true"), "MB",
               100);
  bench.Report("removing them all", PeakOfRun(bench, session, "rm -r tree large"), "MB", 100);
}

}  // namespace paddock::bench
