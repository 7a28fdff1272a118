#include <paddock/text.h>

#include "engine/src/tools/toolbox.h"
#include "events/src/base/utf8.h"
#include "events/src/mask/cuts.h"

namespace paddock {
namespace {

Report ReportHostAnswer(const Result<std::string>& answer, size_t most_chars) {
  const std::string_view text = answer ? *answer : answer.error().message;
  const std::string_view kept = MaskableHead(text, most_chars);
  Report report{.result = {.status = answer ? CallStatus::kOk : CallStatus::kFailed,
                           .truncated = kept.size() < text.size()},
                .content = ToUtf8(kept)};
  if (!answer) report.result.code = answer.error().code;
  if (report.result.truncated) AddNote(report.result, Cat("[cut at ", most_chars, " characters]"));
  return report;
}

void RunHostTool(const HostTool& tool, const HostCall& call,
                 const std::function<void(Result<std::string>)>& answer) {
  if (call.stop.stop_requested()) return;
  try {
    tool.run(call, answer);
  } catch (const std::exception& error) {
    answer(Fail(Code::kIoError, tool.name, " failed: ", error.what()));
  } catch (...) {
    answer(Fail(Code::kIoError, tool.name, " failed"));
  }
}

class HostedTool final : public Tool {
 public:
  HostedTool(HostTool tool, const Config& config, Executor callbacks)
      : Tool({.name = tool.name,
              .traits = {tool.mutates ? Effect::kChangesElsewhere : Effect::kReads},
              .description = tool.description,
              .host_schema = tool.input_schema,
              .always_asks = tool.approval == ToolApproval::kAlways}),
        tool_(std::make_shared<HostTool>(std::move(tool))),
        config_(config),
        callbacks_(std::move(callbacks)) {}

  Work Plan(const ToolInvocation& call) const override {
    const auto begin = [this, call](const work::Await::Finish& finish, std::stop_token stop) {
      const auto answer = [finish, most = config_.output_chars](const Result<std::string>& given) {
        finish([report = ReportHostAnswer(given, most)] { return report; });
      };
      HostCall sent{call.session, call.call_id, call.arguments.Encoded(), call.confinement,
                    std::move(stop)};
      callbacks_(
          [tool = tool_, sent = std::move(sent), answer] { RunHostTool(*tool, sent, answer); });
    };
    const auto on_timeout = [seconds = config_.timeout_s] {
      return Report{.result = {.status = CallStatus::kTimeout,
                               .notes = Cat("[timed out after ", seconds, " s]")}};
    };
    return work::Await{.begin = begin,
                       .timeout = std::chrono::seconds(config_.timeout_s),
                       .on_timeout = on_timeout,
                       .changes = tool_->mutates};
  }

 private:
  const std::shared_ptr<const HostTool> tool_;
  const Config& config_;
  const Executor callbacks_;
};

}  // namespace

Result<std::shared_ptr<const Tool>> MakeHostTool(HostTool tool, const Config& config,
                                                 Executor callbacks) {
  const std::string lower = AsciiLower(tool.name);
  if (lower.empty() || lower.size() > 64 ||
      lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos) {
    return Fail(Code::kInvalidArguments, "\"", FirstChars(tool.name, 80),
                R"(" cannot be a tool's name; use 1 to 64 letters, digits, "_" or "-")");
  }
  TRY(CheckJson(tool.input_schema));
  if (!Trim(tool.input_schema).starts_with('{') || !tool.run) {
    return Fail(Code::kInvalidArguments, "the tool ", tool.name,
                " needs a JSON object as its input_schema, and a function to run");
  }
  return std::make_shared<HostedTool>(std::move(tool), config, std::move(callbacks));
}

}  // namespace paddock
