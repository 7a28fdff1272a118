#include "engine/src/tools/process.h"
#include "engine/src/tools/toolbox.h"

namespace paddock {
namespace {

ToolSpec BashSpec(const Config& config) {
  return SpecOf(
      kBashTool,
      "Runs a command with bash and returns its output. Each call is a fresh shell with no "
      "input; whatever it leaves running is ended with it. $TMPDIR is yours, and lasts "
      "between calls.",
      {{"command", ValueType::kText, true, "The command."},
       {"description", ValueType::kText, false, "What it is for, in a few words."},
       {"workdir", ValueType::kText, false, "Where to run it. Default: the workspace."},
       {"timeout_s", ValueType::kTimeLimit, false,
        Cat("Seconds until it is ended. Default: ", config.timeout_s,
            ", or none in the background. At most ", config.max_timeout_s, ".")},
       {"background", ValueType::kFlag, false,
        "Leave it running, as for a server, and return a job_id at once."},
       {"tty", ValueType::kFlag, false, "With background: give it a terminal, for job_input."}});
}

class BashTool final : public Tool {
 public:
  BashTool(const Config& config, bool jobs_allowed)
      : Tool(BashSpec(config)), config_(config), jobs_allowed_(jobs_allowed) {}

  Status Validate(const ToolArguments& arguments) const override {
    const std::string command = arguments.Text("command");
    if (Trim(command).empty()) return Fail(Code::kInvalidArguments, "the command is blank");
    if (command.size() > kLongestCommand) {
      return Fail(Code::kInvalidArguments, "the command is longer than ", kLongestCommand,
                  " bytes; put it in a file with write_file, and run that");
    }
    const std::int64_t most = config_.max_timeout_s;
    const double seconds = arguments.Seconds("timeout_s").value_or(1);
    if (seconds > static_cast<double>(most)) {
      return Fail(Code::kInvalidArguments, "timeout_s must be at most ", most,
                  "; run longer work with background");
    }
    if (arguments.Flag("tty") && !arguments.Flag("background")) {
      return Fail(Code::kInvalidArguments, "tty goes with background; set both, or leave tty out");
    }
    if (arguments.Flag("background") && !jobs_allowed_) {
      return Fail(Code::kInvalidArguments,
                  "a background job would end with this one-shot command; leave background out, "
                  "or use `paddock serve`");
    }
    return {};
  }

  Work Plan(const ToolInvocation& call) const override {
    const bool background = call.arguments.Flag("background");
    Command command{.argv = ShellArgv(call.operands.command.value_or("")),
                    .workdir = call.operands.workdir,
                    .input_fd = background ? -1 : call.input_fd,
                    .output_chars = static_cast<size_t>(config_.output_chars),
                    .terminal = call.arguments.Flag("tty")};
    if (const std::optional<double> seconds = call.arguments.Seconds("timeout_s")) {
      command.timeout = ToMilliseconds(*seconds);
    } else if (!background) {
      command.timeout = std::chrono::seconds(config_.timeout_s);
    }
    return work::RunCommand{std::move(command), call.confinement, background};
  }

 private:
  const Config& config_;
  const bool jobs_allowed_;
};

}  // namespace

std::shared_ptr<const Tool> MakeBashTool(const Config& config, bool jobs_allowed) {
  return std::make_shared<BashTool>(config, jobs_allowed);
}

}  // namespace paddock
