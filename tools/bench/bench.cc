#include "tools/bench/bench.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <fstream>
#include <future>
#include <iomanip>
#include <iostream>

namespace paddock::bench {

Bench::Bench() {
  std::string name = "/var/tmp/paddock-bench-XXXXXX";  // /tmp may be in memory.
  if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  root_ = fs::canonical(name);
  fs::create_directory(workspace());
}

Bench::~Bench() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

Engine Bench::Open(std::string config, std::string_view state) const {
  return Must(Engine::Open({.home = root_ / state, .config_text = std::move(config)}));
}

Session Bench::NewSession(const Engine& engine, std::string preset) const {
  return Must(engine.CreateSession({.workspace = workspace(), .preset = std::move(preset)}));
}

std::vector<std::string> Bench::Program(const std::vector<std::string>& words,
                                        std::string_view state) const {
  const fs::path config = root_ / "empty.toml";
  const std::ofstream made(config);
  std::vector<std::string> argv = {PADDOCK_PROGRAM, "--home", root_ / state, "--config", config};
  argv.insert(argv.end(), words.begin(), words.end());
  return argv;
}

void Bench::Report(std::string_view what, double value, std::string_view unit,
                   std::optional<double> at_most) {
  std::cout << "  " << std::left << std::setw(56) << what << std::right << std::setw(10)
            << std::fixed << std::setprecision(value < 100 ? 2 : 0) << value << ' ' << unit;
  if (at_most) {
    missed_ = missed_ || value > *at_most;
    std::cout << (value > *at_most ? "  MISSED: at most " : "  at most ") << std::defaultfloat
              << std::setprecision(4) << *at_most;
  }
  std::cout << '\n' << std::flush;
}

double Milliseconds(const Workload& job) {
  const auto start = std::chrono::steady_clock::now();
  job();
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  return taken.count();
}

std::vector<double> Medians(int rounds, const std::vector<Workload>& jobs) {
  for (const Workload& job : jobs) job();
  std::vector<std::vector<double>> samples(jobs.size());
  for (int round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < jobs.size(); ++i) samples[i].push_back(Milliseconds(jobs[i]));
  }
  std::vector<double> medians;
  for (std::vector<double>& times : samples) {
    std::ranges::sort(times);
    medians.push_back(times[times.size() / 2]);
  }
  return medians;
}

CallRequest Bash(std::string_view command) {
  return {.tool = "bash", .arguments = R"({"command": ")" + std::string(command) + "\"}"};
}

Workload Calling(const Session& session, const CallRequest& request) {
  return [=] {
    const CallResult result = Must(session.Call(request));
    if (result.status != CallStatus::kOk) throw std::runtime_error(result.text);
  };
}

void CallInEach(const std::vector<Session>& sessions, const CallRequest& request, int total) {
  std::atomic<int> left = total;
  std::vector<std::future<void>> callers;
  callers.reserve(sessions.size());
  for (const Session& session : sessions) {
    callers.push_back(std::async(std::launch::async, [&left, call = Calling(session, request)] {
      while (left-- > 0) call();
    }));
  }
  for (std::future<void>& caller : callers) caller.get();
}

void AppendMessages(const Session& session, int thousands) {
  const HostEvent message{"chat/message", R"({"text": ")" + std::string(100, 'x') + "\"}"};
  const std::vector batch(1000, message);
  for (int i = 0; i < thousands; ++i) Must(session.Append(batch));
}

pid_t Spawn(std::vector<std::string> argv, const fs::path& output, int input) {
  std::vector<char*> pointers(argv.size() + 1);
  std::ranges::transform(argv, pointers.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (input >= 0) posix_spawn_file_actions_adddup2(&streams, input, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT,
                                   0600);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &streams, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0) throw std::runtime_error("cannot start " + argv[0]);
  return child;
}

void Await(pid_t child) {
  int status = -1;
  ::waitpid(child, &status, 0);
  if (status != 0) throw std::runtime_error("a program failed");
}

double StatusOf(pid_t process, std::string_view field) {
  std::ifstream status("/proc/" + std::to_string(process) + "/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stod(line.substr(field.size() + 1));
  }
  return 0;
}

}  // namespace paddock::bench
