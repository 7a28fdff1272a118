// What the benchmarks share. docs/performance.md gives their method and figures.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/engine.h>

namespace paddock::bench {

namespace fs = std::filesystem;

// A benchmark has no use for a failure but to stop.
template <typename T>
T Must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

// A state directory and a workspace, removed afterwards, and the figures measured in them.
class Bench {
 public:
  Bench();
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;
  ~Bench();

  Engine Open(std::string config = {}, std::string_view state = "state") const;
  Session NewSession(const Engine& engine, std::string preset = "workspace-write") const;
  // The command line of the `paddock` program, on the same state.
  std::vector<std::string> Program(const std::vector<std::string>& words,
                                   std::string_view state = "state") const;

  // Prints a figure. One over its limit fails the run.
  void Report(std::string_view what, double value, std::string_view unit,
              std::optional<double> at_most = {});

  const fs::path& root() const { return root_; }
  fs::path workspace() const { return root_ / "workspace"; }
  bool missed() const { return missed_; }

 private:
  fs::path root_;
  bool missed_ = false;
};

using Workload = std::function<void()>;

double Milliseconds(const Workload& job);
// The median time of each job. They take turns, after one round that does not count.
std::vector<double> Medians(int rounds, const std::vector<Workload>& jobs);

// `command` must need no escaping in JSON.
CallRequest Bash(std::string_view command);
// A job that makes the call, which must succeed.
Workload Calling(const Session& session, const CallRequest& request);
// Makes `total` such calls in all, one at a time in each of the sessions.
void CallInEach(const std::vector<Session>& sessions, const CallRequest& request, int total);
void AppendMessages(const Session& session, int thousands);

// Starts a program with `input` as its stdin, or else none, and its stdout in a file.
pid_t Spawn(std::vector<std::string> argv, const fs::path& output = "/dev/null", int input = -1);
// Waits for it. It must exit with 0.
void Await(pid_t child);
// A number from /proc/PID/status, such as "Threads" or "VmRSS" (kB). 0 if it has gone.
double StatusOf(pid_t process, std::string_view field);

void CallLatency(Bench& bench);
void CallThroughput(Bench& bench);
void LongSession(Bench& bench);
void RevokedGrants(Bench& bench);
void ManyFiles(Bench& bench);
void Compile(Bench& bench);
void Isolated(Bench& bench);
void ManyPaths(Bench& bench);
void HistoryCall(Bench& bench);
void UndoOneFile(Bench& bench);
void HistoryMemory(Bench& bench);
void Download(Bench& bench);
void BoundDownload(Bench& bench);
void Appends(Bench& bench);
void DeleteStall(Bench& bench);
void MillionEvents(Bench& bench);
void Crowd(Bench& bench);
void Flood(Bench& bench);
void IdleTenants(Bench& bench);
void PsAmongSessions(Bench& bench);
void FeedAmongSessions(Bench& bench);
void Reaction(Bench& bench);
void IdleServer(Bench& bench);
void Soak(Bench& bench);

}  // namespace paddock::bench
