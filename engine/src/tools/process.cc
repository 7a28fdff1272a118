#include "engine/src/tools/process.h"

#include "engine/src/calls/reports.h"
#include "events/src/base/io.h"

namespace paddock {
namespace {

Process StartInScratch(const Core& core, Command command, const Confinement& confinement,
                       ProcessObserver observer) {
  // If this fails, the sandbox reports what it finds missing.
  if (const Status made = MakePrivateDirectories(confinement.scratch); !made) {
    core.Log(Severity::kWarning, made.error().message);
  }
  return core.sandbox()->Start(std::move(command), confinement, std::move(observer));
}

std::string InSeconds(std::chrono::milliseconds time) {
  return time.count() % 1000 == 0 ? Cat(time.count() / 1000, " s") : Cat(time.count(), " ms");
}

void DescribeEnding(const Execution& execution, std::optional<std::chrono::milliseconds> timeout,
                    CallResult& result) {
  result.status = CallStatus::kFailed;
  switch (execution.ending) {
    case Ending::kExited:
      if (execution.exit_code == 0) {
        result.status = CallStatus::kOk;
      } else {
        AddNote(result, Cat("[exit code: ", execution.exit_code.value_or(-1), "]"));
      }
      break;
    case Ending::kSignalled:
      AddNote(result, Cat("[killed by signal ", execution.signal.value_or(0), "]"));
      break;
    case Ending::kTimedOut:
      result.status = CallStatus::kTimeout;
      AddNote(result,
              Cat("[timed out after ", InSeconds(timeout.value_or(std::chrono::seconds(0))), "]"));
      break;
    case Ending::kCancelled:
      result.status = CallStatus::kCancelled;
      AddNote(result, "[cancelled]");
      break;
    case Ending::kOutOfMemory:
      result.code = Code::kOutOfMemory;
      AddNote(result, "[killed: out of memory. Use less, for instance with fewer parallel jobs.]");
      break;
  }
}

}  // namespace

std::vector<std::string> ShellArgv(std::string_view script) {
  // Linux takes no single argument over 128 KiB, so a longer script goes in pieces.
  constexpr size_t kPiece = 120'000;
  if (script.size() <= kPiece) return {"bash", "-c", "--", std::string(script)};
  std::vector<std::string> argv = {"bash", "-c", R"(eval "set --; $1$2$3$4$5$6$7$8$9")", "bash"};
  static_assert(9 * kPiece >= kLongestCommand);
  for (size_t at = 0; at < script.size(); at += kPiece)
    argv.emplace_back(script.substr(at, kPiece));
  return argv;
}

StoppableProcess::StoppableProcess(const Core& core, Command command,
                                   const Confinement& confinement, ProcessObserver observer,
                                   const std::stop_token& stop)
    : process_(StartInScratch(core, std::move(command), confinement, std::move(observer))),
      on_stop_(stop, [this] { process_.Cancel(); }) {}

Launch PrepareProcess(const Task& task, Command command, const Confinement& confinement,
                      std::function<Report(Result<Execution>)> report) {
  ProcessObserver observer{.on_output = task.on_output};
  observer.on_end = [done = task.done, report = std::move(report)](Result<Execution> execution) {
    done(report(std::move(execution)));
  };
  return [process = std::make_shared<StoppableProcess>(task.core, std::move(command), confinement,
                                                       std::move(observer), task.stop)] {
    process->Release();
  };
}

Report ReportExecution(Result<Execution> execution,
                       std::optional<std::chrono::milliseconds> timeout) {
  if (!execution) return NothingRan(execution.error());
  Report report{.result = {.exit_code = execution->exit_code,
                           .signal = execution->signal,
                           .stdout_text = std::move(execution->stdout_text),
                           .stderr_text = std::move(execution->stderr_text),
                           .stdout_bytes = execution->stdout_bytes,
                           .stderr_bytes = execution->stderr_bytes,
                           .truncated = execution->truncated,
                           .spill_path = execution->spill_path,
                           .duration_ms = execution->duration_ms,
                           .changed_paths = std::move(execution->changed_paths),
                           .sandbox = std::move(execution->sandbox),
                           .changed_paths_cut = execution->changed_paths_cut},
                .all_dead = execution->all_dead};
  if (const std::optional<fs::path>& spill = execution->spill_path) {
    AddNote(report.result, Cat("[the output was cut; more of it is in ", *spill, "]"));
  }
  DescribeEnding(*execution, timeout, report.result);
  return report;
}

}  // namespace paddock
