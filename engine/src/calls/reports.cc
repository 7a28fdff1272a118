#include "engine/src/calls/reports.h"

#include "engine/src/policy/widening.h"
#include "engine/src/texts/texts.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

void AddLines(std::string& text, std::string_view lines) {
  if (!lines.empty() && !text.empty() && text.back() != '\n') text += '\n';
  text += lines;
}

bool IsRefusal(Code code) {
  return code == Code::kSessionLocked ||
         (code >= Code::kEscalationNotWider && code <= Code::kEditUnverifiable);
}

}  // namespace

void AddNote(CallResult& result, std::string_view note) { AddLines(result.notes, ToUtf8(note)); }

Report NothingRan(const Error& error) {
  const bool refused = IsRefusal(error.code);
  Report report{.result = {.status = refused ? CallStatus::kRefused : CallStatus::kError,
                           .code = error.code}};
  AddNote(report.result, Cat(refused ? "Refused" : "Error", ", and nothing ran: ", error.message));
  if (error.code == Code::kSandboxUnavailable) {
    AddNote(report.result,
            "This is a fault of the sandbox and not of the command. Tell the user, who can run "
            "`paddock doctor`.");
  }
  return report;
}

Report Cancelled(std::string_view reason) {
  return {.result = {.status = CallStatus::kCancelled,
                     .notes = Cat("[cancelled", reason.empty() ? "" : ": ", reason, "]")}};
}

Report LeftToOthers() {
  Report report = Cancelled("this engine is closing; send the call again for its result");
  report.result.code = Code::kEngineClosed;
  return report;
}

void AdviseOnDenial(CallResult& result, const Confinement& confinement, const Standing& standing) {
  if (!result.sandbox || !result.sandbox->denied) return;
  if (standing.knobs.approval.value == Approval::kAsk) {
    result.retry = NarrowestRequest(result.sandbox->denials, confinement, standing);
  }
  AddNote(result, DenialNotes(*result.sandbox, result.retry));
}

CallResult Finished(Report report) {
  CallResult& result = report.result;
  result.text = std::move(report.content);
  AddLines(result.text, result.stdout_text);
  if (!result.stderr_text.empty()) AddLines(result.text, "[stderr]\n" + result.stderr_text);
  AddLines(result.text, result.notes);
  if (result.text.empty()) result.text = "[no output]";
  return std::move(result);
}

}  // namespace paddock
