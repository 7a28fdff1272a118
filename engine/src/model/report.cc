#include "engine/src/model/report.h"

#include "events/src/base/strings.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

// The codes by which policy or a person says no.
constexpr std::array kRefusals = {
    Code::kSessionLocked,     Code::kEscalationNotWider,    Code::kEscalationUngrounded,
    Code::kAlreadyRejected,   Code::kApprovalRejected,      Code::kApprovalDisabled,
    Code::kApprovalCancelled, Code::kApprovalUnavailable,   Code::kCommandRefused,
    Code::kTargetRefused,     Code::kHookRefused,           Code::kToolNotExposed,
    Code::kEditUnverifiable,  Code::kEscalationOutOfBounds, Code::kJobPolicyWider};

void AddLines(std::string& text, std::string_view lines) {
  if (!lines.empty() && !text.empty() && text.back() != '\n') text += '\n';
  text += lines;
}

}  // namespace

bool ImpliesStart(CallStatus status) {
  using enum CallStatus;
  return Contains(std::array{kOk, kFailed, kTimeout, kInterrupted}, status);
}

void AddNote(CallResult& result, std::string_view note) { AddLines(result.notes, ToUtf8(note)); }

Report NothingRan(const Error& error) {
  const bool refused = Contains(kRefusals, error.code);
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

std::string BothStreams(const CallResult& result) {
  std::string text = result.stdout_text;
  AddLines(text, result.stderr_text);
  return text;
}

CallResult Finished(Report report) {
  CallResult& result = report.result;
  result.text = std::move(report.content);
  AddLines(result.text, report.output ? *report.output : BothStreams(result));
  AddLines(result.text, result.notes);
  if (result.text.empty()) result.text = "[no output]";
  return std::move(result);
}

}  // namespace paddock
