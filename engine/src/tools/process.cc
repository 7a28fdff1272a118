#include "engine/src/tools/process.h"

#include <paddock/text.h>

#include "events/src/base/paths.h"
#include "events/src/base/strings.h"

namespace paddock {
namespace {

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

Report ReportExecution(const work::RunCommand& run, Result<Execution> execution,
                       Transcript* transcript) {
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
                           .changed_paths_cut = execution->changed_paths_cut,
                           .connections = std::move(execution->connections),
                           .connections_cut = execution->connections_cut},
                .all_dead = execution->all_dead};
  const bool cut = transcript == nullptr || transcript->Finish(report);
  if (const std::optional<fs::path>& spill = execution->spill_path; spill && cut) {
    AddNote(report.result, Cat("[the output was cut; more of it is in ", *spill, "]"));
  }
  DescribeEnding(*execution, run.command.timeout, report.result);
  for (const std::string& note : execution->proxy_notes)
    AddNote(report.result, Cat("[proxy: ", Printable(note), "]"));
  if (!execution->left_behind.empty()) {
    AddNote(report.result,
            Cat("[it left processes running (", Printable(Join(execution->left_behind)),
                "), and they were ended. To keep one, ",
                run.background ? "have the job wait for it"
                               : "run it by itself with background: true, and without \"&\"",
                "]"));
  }
  return report;
}

}  // namespace paddock
