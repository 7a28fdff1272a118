#include "tools/paddock/run/report.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include <paddock/text.h>

#include "tools/paddock/base/json_text.h"
#include "tools/paddock/display/console.h"
#include "tools/paddock/display/views.h"

namespace paddock::cli {
namespace {

constexpr int kExitTimeout = 124;
constexpr int kExitSignalBase = 128;

std::string PasteLine(const std::string& command_line) {
  return Cat("  ", Paint(Style::kCyan, command_line, STDERR_FILENO), '\n');
}

// The invocation's arguments, for the session that it may only just have made.
Arguments InSameSession(const Invocation& invocation, const CallResult& result) {
  Arguments arguments = invocation.arguments;
  arguments.Set("session", result.session);
  arguments.Erase("workspace");
  arguments.Erase("preset");
  return arguments;
}

std::string RetryJustification(const CallResult& result) {
  const bool known = result.sandbox && !result.sandbox->denials.empty();
  return "the sandbox denied: " + (known ? Describe(result.sandbox->denials.front()) : "a write");
}

std::string RetryLine(const Invocation& invocation, std::string_view command,
                      const CallResult& result, const Widening& retry) {
  Arguments arguments = InSameSession(invocation, result);
  arguments.Erase("call_id");  // A retry is a new call.
  const std::vector<std::string> paths(retry.write_paths.begin(), retry.write_paths.end());
  // `run` names its parameters as the tools do, so one list serves both commands.
  JsonMembers members;
  const auto set_text = [&](std::string_view name, const std::string& text) {
    arguments.Set(name, text);
    members.emplace_back(name, Quoted(text));
  };
  const auto set_list = [&](std::string_view name, const std::vector<std::string>& texts) {
    arguments.Set(name, texts);
    members.emplace_back(name, Encode(texts));
  };
  if (retry.mode) set_text("sandbox_permissions", Cat(*retry.mode));
  if (!paths.empty()) set_list("write_paths", paths);
  if (retry.network) set_text("network", Cat(*retry.network));
  if (!retry.hosts.empty()) set_list("hosts", retry.hosts);
  set_text("justification", RetryJustification(result));
  if (command == "call") {
    arguments.Set("arguments", JsonWith(arguments.String("arguments"), members));
  }
  return invocation.CommandLine(command, std::move(arguments));
}

std::string PendingText(const Invocation& invocation, std::string_view command,
                        const CallResult& result, const Ask& ask) {
  Arguments arguments = InSameSession(invocation, result);
  arguments.Set("call_id", result.call_id);
  return Cat(HowToAnswer(invocation, ask), "Then send the call again:\n",
             PasteLine(invocation.CommandLine(command, std::move(arguments))));
}

bool IsMarker(std::string_view note) { return note.starts_with("[sandbox: "); }

// Whether a line of the notes is advice for a model, or tells what the streams, the exit status or
// DenialText already have.
bool IsSuperfluous(std::string_view note, const CallResult& result) {
  constexpr auto kOpenings = std::to_array<std::string_view>(
      {"[exit code: ", "[killed by signal ", "[denied: ", "[Do not work around "});
  return IsMarker(note) || (!result.replayed && note.starts_with("[the output was cut")) ||
         std::ranges::any_of(kOpenings, [&](auto opening) { return note.starts_with(opening); });
}

std::string DenialText(const CallResult& result) {
  constexpr size_t kListed = 10;
  if (!result.sandbox || !result.sandbox->denied) return {};
  std::string text;
  for (const std::string_view note : Lines(result.notes)) {
    const std::string_view marker = note.substr(0, note.find(']') + 1);
    if (IsMarker(note)) text += Paint(Style::kYellow, Printable(marker), STDERR_FILENO) + "\n";
  }
  const std::vector<Denial>& denials = result.sandbox->denials;
  for (size_t i = 0; i < denials.size() && i < kListed; ++i) {
    text += Cat("  ", Printable(Describe(denials[i])), '\n');
  }
  if (denials.size() > kListed) text += Cat("  and ", denials.size() - kListed, " more\n");
  return text;
}

// The rest of the notes, and the code. Empty for a command that only succeeded or failed.
std::string EndingText(const CallResult& result) {
  std::vector<std::string> told;
  for (std::string_view note : Lines(result.notes)) {
    if (IsSuperfluous(note, result)) continue;
    if (note.starts_with('[') && note.ends_with(']')) note = note.substr(1, note.size() - 2);
    told.push_back(PrintableLines(note));
  }
  const bool ran = result.status == CallStatus::kOk || result.status == CallStatus::kFailed;
  if (told.empty() && ran && !result.code) return {};
  return Cat(Paint(StyleOf(result.status), "paddock:", STDERR_FILENO), ' ',
             told.empty() ? Cat(result.status) : Join(told, "\n"),
             result.code ? Cat(" [", *result.code, ']') : "", '\n');
}

// The notes speak of a tool's arguments, and to a model. This is the way out on a command line.
std::string_view WayOut(std::string_view command, const CallResult& result) {
  if (result.code == Code::kApprovalUnavailable) {
    return "Run it on a terminal to be asked there, or add `--on-ask wait` and answer with "
           "`paddock approvals`.\n";
  }
  if (result.code == Code::kEscalationNotWider && command == "run") {
    return "As flags: --justification, --escalate, --allow-write, --network and --allow-host.\n";
  }
  return {};
}

}  // namespace

int ExitStatusOf(const CallResult& result, int stopped_by) {
  switch (result.status) {
    case CallStatus::kOk:
      return 0;
    case CallStatus::kFailed:
      if (result.signal) return kExitSignalBase + *result.signal;
      return result.tool == "bash" && result.exit_code > 0 ? result.exit_code.value_or(1) : 1;
    case CallStatus::kTimeout:
      return kExitTimeout;
    case CallStatus::kCancelled:
      if (!result.sandbox && !result.signal) return kExitNotRun;
      return kExitSignalBase + (stopped_by != 0 ? stopped_by : result.signal.value_or(SIGKILL));
    default:
      return kExitNotRun;
  }
}

std::string Afterword(const Invocation& invocation, std::string_view command,
                      const CallResult& result) {
  if (result.status == CallStatus::kPending && result.approval) {
    return PendingText(invocation, command, result, *result.approval);
  }
  std::string text = Cat(DenialText(result), EndingText(result), WayOut(command, result));
  if (result.retry) {
    text += "To ask for more, and retry:\n" +
            PasteLine(RetryLine(invocation, command, result, *result.retry));
  }
  return text;
}

std::string HowToAnswer(const Invocation& invocation, const Ask& ask) {
  Arguments arguments;
  arguments.Set("id", ask.id);
  std::string text =
      Cat(Paint(Style::kYellow, "paddock:", STDERR_FILENO), " ask ",
          Printable(Cat(ask.id, " is pending: ", ask.summary)), "\nRead and answer it with:\n");
  for (const std::string_view verb : {"show", "allow", "reject"}) {
    text += PasteLine(invocation.CommandLine(Cat("approvals ", verb), arguments));
  }
  return text;
}

}  // namespace paddock::cli
