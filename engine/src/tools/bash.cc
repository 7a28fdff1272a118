#include <cmath>

#include "engine/src/jobs/jobs.h"
#include "engine/src/tools/process.h"
#include "engine/src/tools/toolbox.h"
#include "events/src/base/json.h"

namespace paddock {
namespace {

ToolSpec BashSpec(const Config& config) {
  return {"bash",
          Effect::kRunsCommand,
          "Runs a command with bash and returns its output. Each call is a fresh shell with no "
          "input; whatever it leaves running is ended with it. $TMPDIR is yours, and lasts "
          "between calls.",
          {{"command", ValueType::kText, true, "The command."},
           {"description", ValueType::kText, false, "What it is for, in a few words."},
           {"workdir", ValueType::kText, false, "Where to run it. Default: the workspace."},
           {"timeout_s", ValueType::kSeconds, false,
            Cat("Seconds until it is ended. Default: ", config.timeout_s,
                ", or none in the background. At most ", config.max_timeout_s, ".")},
           {"background", ValueType::kFlag, false,
            "Leave it running, as for a server, and return a job_id at once."}}};
}

class BashTool final : public Tool {
 public:
  explicit BashTool(const Config& config) : Tool(BashSpec(config)) {}

  Status Validate(const Json& arguments, const Core& core) const override {
    const auto& command = arguments.at("command").get_ref<const std::string&>();
    if (Trim(command).empty()) return Fail(Code::kInvalidArguments, "the command is blank");
    if (command.size() > kLongestCommand) {
      return Fail(Code::kInvalidArguments, "the command is longer than ", kLongestCommand,
                  " bytes; put it in a file with write_file, and run that");
    }
    const std::int64_t most = core.config().max_timeout_s;
    const double seconds = arguments.value("timeout_s", 1.0);
    if (seconds <= 0 || seconds > static_cast<double>(most)) {
      return Fail(Code::kInvalidArguments, "timeout_s must be above 0 and at most ", most,
                  "; run longer work with background");
    }
    if (arguments.value("background", false) && !core.jobs_allowed()) {
      return Fail(Code::kInvalidArguments,
                  "a background job would end with this one-shot command; leave background out, "
                  "or use `paddock serve`");
    }
    return {};
  }

  Launch Prepare(const Json& arguments, Task task) const override {
    const Config& config = task.core.config();
    const bool background = arguments.value("background", false);
    Command command{.argv = ShellArgv(task.intent.command.value_or("")),
                    .workdir = task.intent.workdir,
                    .output_chars = static_cast<size_t>(config.output_chars)};
    if (!background || arguments.contains("timeout_s")) {
      const double seconds = arguments.value("timeout_s", static_cast<double>(config.timeout_s));
      command.timeout = std::chrono::milliseconds(std::llround(std::ceil(seconds * 1000)));
    }
    if (background) {
      return [task, command] { task.core.jobs().Start(task, command); };
    }
    command.input_fd = task.input_fd;
    const auto report = [timeout = command.timeout](Result<Execution> execution) {
      return ReportExecution(std::move(execution), timeout);
    };
    return PrepareProcess(task, std::move(command), task.confinement, report);
  }
};

}  // namespace

std::shared_ptr<const Tool> MakeBashTool(const Config& config) {
  return std::make_shared<BashTool>(config);
}

}  // namespace paddock
