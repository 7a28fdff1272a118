#include "engine/src/records/redact.h"

#include "approval/src/gate/spelling.h"
#include "events/src/base/json.h"
#include "events/src/base/utf8.h"
#include "events/src/mask/mask.h"
#include "events/src/mask/secret_names.h"

namespace paddock {
namespace {

// A value is secret by its key if it would be in an assignment.
std::string MaskMember(const std::string& key, const std::string& text, bool as_code) {
  const auto mask = as_code || key == "command" ? MaskCode : MaskText;
  constexpr size_t kLongestName = 100;
  if (!key.empty() && key.size() <= kLongestName && text.find_first_of("\"\n") == text.npos) {
    const std::string opening = key + "=\"";
    const std::string masked = mask(Cat(opening, text, "\""));
    if (masked.starts_with(opening) && masked.size() > opening.size() && masked.ends_with('"')) {
      return mask(masked.substr(opening.size(), masked.size() - opening.size() - 1));
    }
  }
  return mask(text);
}

void MaskWithin(Json& value, const std::string& key, bool as_code) {
  if (value.is_string()) {
    value = MaskMember(key, value.get_ref<const std::string&>(), as_code);
  } else if (value.is_object()) {
    const bool secret = mask::IsSecretName(key);
    for (const auto& member : value.items())
      MaskWithin(member.value(), secret ? key : member.key(), as_code);
  } else if (value.is_array()) {
    for (Json& element : value) MaskWithin(element, key, as_code);
  }
}

// Languages print fractions differently, and so could not all recompute the event's hash.
void QuoteFractions(Json& value) {
  if (value.is_number_float()) value = Dump(value);
  if (!value.is_structured()) return;
  for (Json& element : value) QuoteFractions(element);
}

void MaskPaths(std::vector<fs::path>& paths) {
  for (fs::path& path : paths) path = MaskText(path.native());
}

}  // namespace

void MaskSecrets(Json& value) { MaskWithin(value, {}, false); }

Json ArgumentsToApprove(Json arguments) {
  MaskWithin(arguments, {}, true);
  QuoteFractions(arguments);
  return arguments;
}

Json LoggedArguments(const Json& arguments, LogContent content) {
  constexpr size_t kSummaryChars = 200;
  const auto text = [](const Json& object, const char* key) {
    const auto found = object.find(key);
    return found != object.end() && found->is_string() ? found->get<std::string>() : "";
  };
  if (!arguments.is_object()) return {{"arguments", nullptr}, {"summary", ""}};
  if (content == LogContent::kMetadata) {
    const std::string program = MaskCode(ProgramName(text(arguments, "command")));
    return {{"arguments", nullptr}, {"summary", FirstChars(program, kSummaryChars)}};
  }
  Json masked = arguments;
  MaskSecrets(masked);
  QuoteFractions(masked);
  std::string summary;
  for (const char* key : {"command", "pattern", "path", "job_id"}) {
    if (summary.empty()) summary = FirstChars(text(masked, key), kSummaryChars);
  }
  return {{"arguments", std::move(masked)}, {"summary", summary}};
}

Report Redacted(Report report, LogContent content) {
  CallResult& result = report.result;
  if (content == LogContent::kMetadata) {
    result.stdout_text = result.stderr_text = report.content = "";
    result.changed_paths.reset();
    report.diff.reset();
    result.notes = Cat("[", result.status, result.code ? Cat(": ", *result.code) : "",
                       "; the log keeps no output]");
  }
  for (std::string* text :
       {&result.stdout_text, &result.stderr_text, &result.notes, &report.content}) {
    *text = MaskText(*text);
  }
  if (report.diff) report.diff = MaskText(*report.diff);
  if (result.changed_paths) MaskPaths(*result.changed_paths);
  if (result.retry) MaskPaths(result.retry->write_paths);
  if (result.sandbox) {
    for (Denial& denial : result.sandbox->denials) denial.path = MaskText(denial.path.native());
  }
  return report;
}

}  // namespace paddock
