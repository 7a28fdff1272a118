#include "engine/src/calls/texts.h"

#include "sandbox/src/policy/access.h"
#include "sandbox/src/policy/roots.h"

namespace paddock {
namespace {

std::string_view NetworkInWords(Network network) {
  if (network == Network::kHost) return "this machine's own network, its local services included";
  if (network == Network::kOutbound) return "the network, private networks included";
  return "the hosts on the allow-list";
}

std::vector<std::string> RequestInWords(const Widening& request, const Confinement& present) {
  if (request.mode == Mode::kDangerFullAccess) {
    return {
        "no sandbox (danger-full-access), which includes every file, the network, hidden "
        "files such as credentials, and the log itself"};
  }
  std::vector<std::string> parts;
  if (request.mode) {
    parts.push_back(Cat("write access to the workspace ", present.workspace, " (workspace-write)"));
  }
  for (const fs::path& path : request.write_paths) {
    Confinement widened = present;
    AllowWrites(widened, path);
    const bool lifts = widened.protect != present.protect || IsWithinAny(path, present.protect);
    const bool reveals = AccessAt(present, path) == Access::kHidden;
    parts.push_back(Cat(reveals ? "read and write" : "write", " access to ", path,
                        lifts ? " (which lifts a protection)" : ""));
  }
  if (request.network) parts.push_back(Cat("access to ", NetworkInWords(*request.network)));
  if (!request.hosts.empty()) parts.push_back(Cat("connections to ", Join(request.hosts)));
  return parts;
}

std::string RejectionOf(const Ask& ask, std::string_view noun) {
  const Widening& request = ask.request;
  const std::string_view who = RejecterOf(ask.by.value_or(""));
  if (request == Widening()) return Cat(who, " rejected this ", noun);
  std::vector<std::string> wanted;
  if (request.mode) wanted.push_back(Cat("\"", *request.mode, "\""));
  if (!request.write_paths.empty()) wanted.push_back(Cat("write to ", Join(request.write_paths)));
  if (request.network) wanted.push_back(Cat("the network \"", *request.network, "\""));
  if (!request.hosts.empty()) wanted.push_back(Cat("reach ", Join(request.hosts)));
  return Cat(who, " rejected escalating this ", noun, " to ", Join(wanted, " and to "));
}

}  // namespace

std::string_view RejecterOf(std::string_view by) {
  return by.starts_with("rule:") ? "a rule of the operator's" : "the user";
}

std::string AskSummary(const Submission& call, const Widening& request, const Confinement& present,
                       const std::optional<std::string>& question) {
  const ToolSpec& tool = call.tool->spec();
  std::string summary = tool.traits.effect == Effect::kRunsCommand ? "Run this command"
                        : tool.traits.effect == Effect::kEditsFile ? "Make this file change"
                                                                   : "Call " + tool.name;
  const std::vector<std::string> parts = RequestInWords(request, present);
  if (!tool.host_schema.empty()) {
    summary += ", which the host runs outside the sandbox.";
  } else if (parts.empty()) {
    summary += Cat(" under ", present.mode, ", with the network ", present.network, ".");
  } else {
    summary += Cat(" with ", Join(parts, " and "), ".");
  }
  if (call.always_asks) summary += " Every call of it needs approval.";
  if (question) summary += Cat(" The command gate asks because it is ", *question, ".");
  if (call.has_input())
    summary += " It reads standard input, which is neither shown here nor logged.";
  if (!request.hosts.empty() && present.network == Network::kOff) {
    summary += " Hosts allowed for the session count only while its network is allowlist.";
  }
  return summary;
}

Error RefusalOf(const Ask& ask, Effect effect) {
  if (ask.outcome == Outcome::kRejected) {
    return {Code::kApprovalRejected,
            Cat(RejectionOf(ask, effect == Effect::kRunsCommand ? "command" : "operation"),
                ask.reason ? Cat(", and said: \"", *ask.reason, '"') : "",
                ". Do not ask again or work around it; go on without it, or tell the user.")};
  }
  const std::string reason = ask.reason.value_or("no reason was given");
  if (ask.outcome == Outcome::kUnavailable) {
    return {Code::kApprovalUnavailable, Cat("this needs approval, and none could be had (", reason,
                                            "). Tell the user what you need.")};
  }
  return {Code::kApprovalCancelled, Cat("the request for approval was cancelled (", reason,
                                        "). If it is still needed, make a new call.")};
}

std::string AllowedNote(std::string_view reason) {
  return Cat("[the user allowed this, and said: \"", reason, "\"]");
}

std::string PendingNotes(const Ask& ask) {
  return Cat("[nothing has run yet: the ask ", ask.id,
             " waits for a person. Send this same call again once it is answered.]");
}

Report LeftToOthers() {
  Report report = Cancelled("this engine is closing; send the call again for its result");
  report.result.code = Code::kEngineClosed;
  return report;
}

Report LeaseEnded() {
  return {.result = {.status = CallStatus::kInterrupted,
                     .notes = "[interrupted: the engine lost touch with its log and ended this, "
                              "and it will not be run again. Check what it got done.]"}};
}

Report Interrupted(bool engine_died) {
  return {.result = {.status = CallStatus::kInterrupted,
                     .notes = Cat("[interrupted: ",
                                  engine_died ? "the engine died while this was running"
                                              : "the log failed while this was under way",
                                  ", and it will not be run again. Check what it got done.]")}};
}

}  // namespace paddock
