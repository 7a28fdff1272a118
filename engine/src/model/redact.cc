#include "engine/src/model/redact.h"

#include "approval/src/gate/spelling.h"
#include "events/src/base/json.h"
#include "events/src/base/utf8.h"
#include "events/src/mask/secret_names.h"

namespace paddock {
namespace {

// Replaces each string in `value` by `mask(key, string)`. The key is the string's own, or else a
// secret's name that it stands under or beside.
template <typename Masker>
void MaskWithin(Json& value, const std::string& key, const Masker& mask) {
  if (value.is_string()) {
    value = mask(key, value.get_ref<const std::string&>());
  } else if (value.is_object()) {
    const bool secret = mask::IsSecretName(key);
    const auto name = value.find("name");
    const std::string beside =
        name != value.end() && name->is_string() ? name->get<std::string>() : "";
    for (const auto& member : value.items()) {
      const std::string& own = member.key() == "value" ? beside : member.key();
      MaskWithin(member.value(), secret ? key : own, mask);
    }
  } else if (value.is_array()) {
    for (Json& element : value) MaskWithin(element, key, mask);
  }
}

bool IsCommand(std::string_view key, const ToolTraits& tool) {
  return !key.empty() && key == tool.command;
}

// Masks the tool's command as `command`, and any other string as text.
void MaskAsTextBut(MaskAs command, const ToolTraits& tool, Json& value) {
  MaskWithin(value, {}, [&](const std::string& key, const std::string& text) {
    return Mask(IsCommand(key, tool) ? command : MaskAs::kText, text, key);
  });
}

// Languages print fractions differently, and so could not all recompute the event's hash.
void QuoteFractions(Json& value) {
  if (value.is_number_float()) value = Dump(value);
  if (!value.is_structured()) return;
  for (Json& element : value) QuoteFractions(element);
}

// How a diff is masked depends on its file's name. An empty line stands only between two files.
std::string MaskEachFile(std::string_view diff, const auto& mask) {
  std::string masked;
  for (size_t end = 0; (end = diff.find("\n\n")) != std::string_view::npos;) {
    masked += mask(diff.substr(0, end + 1)) + "\n";
    diff.remove_prefix(end + 2);
  }
  return masked + mask(diff);
}

void MaskPaths(std::vector<fs::path>& paths) {
  for (fs::path& path : paths) path = MaskText(path.native());
}

}  // namespace

void MaskSecrets(Json& value) { MaskAsTextBut(MaskAs::kCode, kUndeclaredTool, value); }

Result<std::string> HostDataToLog(const HostEvent& event) {
  Json data = TRY(ParseJson(event.data));
  if (!data.is_object()) {
    return Fail(Code::kInvalidArguments, "the data of a ", event.type,
                " event must be a JSON object");
  }
  if (!event.verbatim) MaskSecrets(data);
  return Dump(data);
}

std::string ArgumentsToApprove(const Json& arguments, const ToolTraits& tool, AskMasker& masker) {
  Json masked = arguments;
  MaskWithin(masked, {}, [&](const std::string& key, const std::string& text) {
    if (IsCommand(key, tool)) return masker.Mask(MaskAs::kCommand, text);
    return masker.Mask(key == kJustification ? MaskAs::kText : MaskAs::kSource, text, key);
  });
  QuoteFractions(masked);
  return Dump(masked);
}

std::string DiffToApprove(std::string_view diff, AskMasker& masker) {
  return MaskEachFile(diff, [&](auto file) { return masker.Mask(MaskAs::kSource, file); });
}

LoggedArguments ArgumentsToLog(const Json& arguments, const ToolTraits& tool, LogContent content) {
  constexpr size_t kSummaryChars = 200;
  const auto text = [](const Json& object, std::string_view key) {
    const auto found = key.empty() ? object.end() : object.find(key);
    return found != object.end() && found->is_string() ? found->get<std::string>() : "";
  };
  if (!arguments.is_object()) return {};
  if (content == LogContent::kMetadata) {
    const std::string program = MaskCode(ProgramName(text(arguments, tool.command)));
    return {.summary = std::string(FirstChars(program, kSummaryChars))};
  }
  Json masked = arguments;
  MaskAsTextBut(MaskAs::kCommand, tool, masked);
  QuoteFractions(masked);
  LoggedArguments logged{.json = Dump(masked)};
  for (const std::string& summary : {text(masked, tool.command), text(masked, tool.title),
                                     Join(tool.PathsIn(text(masked, tool.path)))}) {
    if (logged.summary.empty()) logged.summary = FirstChars(summary, kSummaryChars);
  }
  return logged;
}

Report Redacted(Report report, LogContent content) {
  CallResult& result = report.result;
  result.images.clear();
  if (content == LogContent::kMetadata) {
    result.stdout_text = result.stderr_text = report.content = "";
    result.changed_paths.reset();
    result.changes.reset();
    result.not_kept.clear();
    report.diff.reset();
    report.image_digests.clear();
    report.output.reset();
    result.notes = Cat("[", result.status, result.code ? Cat(": ", *result.code) : "",
                       "; the log keeps no output]");
  }
  if (report.output == BothStreams(result)) report.output.reset();
  if (report.output) {
    report.output = MaskRearranged(*report.output, report.around.output, report.around.sources);
  }
  report.around.sources.clear();
  result.stdout_text = MaskPart(result.stdout_text, report.around.out);
  result.stderr_text = MaskPart(result.stderr_text, report.around.err);
  result.notes = MaskText(result.notes);
  report.content = MaskPart(report.content, report.around.content);
  if (report.diff) {
    report.diff = MaskEachFile(*report.diff, [](auto file) { return Mask(MaskAs::kChange, file); });
  }
  if (result.changed_paths) MaskPaths(*result.changed_paths);
  if (result.changes) {
    for (PathChange& change : *result.changes) change.path = MaskText(change.path.native());
  }
  MaskPaths(result.not_kept);
  if (result.retry) MaskPaths(result.retry->write_paths);
  if (result.sandbox) {
    for (Denial& denial : result.sandbox->denials) denial.path = MaskText(denial.path.native());
    for (fs::path& path : result.sandbox->denied_directories) path = MaskText(path.native());
  }
  return report;
}

}  // namespace paddock
