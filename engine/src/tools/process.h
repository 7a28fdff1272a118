// What the users of the sandbox share: bash, search, jobs and hooks.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "engine/src/tools/tool.h"

namespace paddock {

inline constexpr std::size_t kLongestCommand = std::size_t{1} << 20U;

// The argv that has bash run `script`.
std::vector<std::string> ShellArgv(std::string_view script);

// A command that is being set up, and that `stop` cancels.
class StoppableProcess {
 public:
  StoppableProcess(const Core& core, Command command, const Confinement& confinement,
                   ProcessObserver observer, const std::stop_token& stop);

  void Release() const { process_.Release(); }
  void Cancel() const { process_.Cancel(); }

 private:
  const Process process_;
  const std::stop_callback<std::function<void()>> on_stop_;
};

// The Launch of a task that is one command. `report` makes the task's report of its end.
Launch PrepareProcess(const Task& task, Command command, const Confinement& confinement,
                      std::function<Report(Result<Execution>)> report);

// What became of a command that had `timeout`, in fields and in notes.
Report ReportExecution(Result<Execution> execution,
                       std::optional<std::chrono::milliseconds> timeout);

}  // namespace paddock
