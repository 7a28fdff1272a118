#include "engine/src/tools/toolbox.h"
#include "engine/src/tools/wait.h"
#include "events/src/base/json.h"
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

class HostedTool final : public Tool {
 public:
  explicit HostedTool(HostTool tool)
      : Tool({.name = tool.name,
              .effect = tool.mutates ? Effect::kChangesElsewhere : Effect::kReads,
              .description = tool.description,
              .host_schema = tool.input_schema}),
        run_(std::move(tool.run)) {}

  Launch Prepare(const Json& arguments, Task task) const override {
    HostCall call{task.session, task.call_id, Dump(arguments), task.confinement, task.stop};
    return [this, call = std::move(call), wait = std::make_shared<Wait>(std::move(task))] {
      const Core& core = wait->task().core;
      const std::int64_t seconds = core.config().timeout_s;
      const Wait::Finish finish = wait->Begin(seconds * 1000, [seconds] {
        return Report{.result = {.status = CallStatus::kTimeout,
                                 .notes = Cat("[timed out after ", seconds, " s]")}};
      });
      const auto answer = [finish,
                           most = core.config().output_chars](const Result<std::string>& given) {
        finish([&] { return ReportHostAnswer(given, most); });
      };
      core.callbacks().executor()([this, call, answer] { Run(call, answer); });
    };
  }

 private:
  void Run(const HostCall& call, const std::function<void(Result<std::string>)>& answer) const {
    if (call.stop.stop_requested()) return;
    try {
      run_(call, answer);
    } catch (const std::exception& error) {
      answer(Fail(Code::kIoError, spec().name, " failed: ", error.what()));
    } catch (...) {
      answer(Fail(Code::kIoError, spec().name, " failed"));
    }
  }

  const decltype(HostTool::run) run_;
};

}  // namespace

Result<std::shared_ptr<const Tool>> MakeHostTool(HostTool tool) {
  const std::string lower = AsciiLower(tool.name);
  if (lower.empty() || lower.size() > 64 ||
      lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos) {
    return Fail(Code::kInvalidArguments, "\"", FirstChars(tool.name, 80),
                R"(" cannot be a tool's name; use 1 to 64 letters, digits, "_" or "-")");
  }
  const Json schema = TRY(ParseJson(tool.input_schema));
  if (!schema.is_object() || !tool.run) {
    return Fail(Code::kInvalidArguments, "the tool ", tool.name,
                " needs a JSON object as its input_schema, and a function to run");
  }
  return std::make_shared<HostedTool>(std::move(tool));
}

}  // namespace paddock
