#include "tools/paddock/run/report.h"

#include <unistd.h>

#include <algorithm>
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
    members.emplace_back(name, JsonString(text));
  };
  const auto set_list = [&](std::string_view name, const std::vector<std::string>& texts) {
    arguments.Set(name, texts);
    members.emplace_back(name, JsonStrings(texts));
  };
  if (retry.mode) set_text("sandbox_permissions", Cat(*retry.mode));
  if (!paths.empty()) set_list("write_paths", paths);
  if (retry.network) set_text("network", Cat(*retry.network));
  if (!retry.hosts.empty()) set_list("hosts", retry.hosts);
  set_text("justification", RetryJustification(result));
  if (command == "call")
    arguments.Set("arguments", JsonWith(arguments.String("arguments"), members));
  return invocation.CommandLine(command, std::move(arguments));
}

std::string PendingText(const Invocation& invocation, std::string_view command,
                        const CallResult& result, const Ask& ask) {
  Arguments arguments = InSameSession(invocation, result);
  arguments.Set("call_id", result.call_id);
  return Cat(HowToAnswer(invocation, ask), "Then send the call again:\n",
             PasteLine(invocation.CommandLine(command, std::move(arguments))));
}

// The lines of the notes that mark a denial, without the advice that is meant for a model.
std::string DenialText(const CallResult& result, const SandboxFacts& facts) {
  constexpr size_t kListed = 10;
  std::string text;
  for (std::string_view rest = result.notes; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    if (line.starts_with("[sandbox: ")) {
      text += Paint(Style::kYellow, Printable(line), STDERR_FILENO) + "\n";
    }
  }
  for (size_t i = 0; i < facts.denials.size() && i < kListed; ++i) {
    text += Cat("  ", Printable(Describe(facts.denials[i])), '\n');
  }
  if (facts.denials.size() > kListed)
    text += Cat("  and ", facts.denials.size() - kListed, " more\n");
  return text;
}

std::string EndingText(const CallResult& result) {
  const std::string told = result.notes.empty() ? Cat(result.status) : result.notes;
  std::string text =
      Cat(Paint(StyleOf(result.status), "paddock:", STDERR_FILENO), ' ', PrintableLines(told),
          result.code ? Cat(" [", *result.code, ']') : "", '\n');
  if (result.code == Code::kApprovalUnavailable) {
    text +=
        "Run it on a terminal to be asked there, or add `--on-ask wait` and answer with "
        "`paddock approvals`.\n";
  }
  return text;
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
  const bool denied = result.sandbox && result.sandbox->denied;
  const bool just_ran =
      (result.status == CallStatus::kOk || result.status == CallStatus::kFailed) &&
      (!result.code || result.code == Code::kFsSandboxDenied);
  std::string text;
  if (!just_ran || result.stop_turn) {
    text = EndingText(result);
  } else if (denied) {
    text = DenialText(result, *result.sandbox);
  }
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
