#include "engine/src/calls/advice.h"

#include <unistd.h>

#include <paddock/text.h>

#include "engine/src/calls/causes.h"
#include "engine/src/calls/hint.h"
#include "engine/src/model/call_state.h"
#include "engine/src/model/rules.h"
#include "engine/src/model/widening.h"
#include "events/src/base/codec.h"

namespace paddock {
namespace {

bool CommandFailed(const CallResult& result) {
  return result.sandbox && result.sandbox->evidence != Evidence::kFence &&
         result.status == CallStatus::kFailed && result.exit_code;
}

std::string RequestAsArguments(const Widening& request) {
  std::vector<std::string> arguments;
  if (request.mode) arguments.push_back(Cat("sandbox_permissions: \"", *request.mode, "\""));
  if (!request.write_paths.empty())
    arguments.push_back("write_paths: " + Encode(request.write_paths));
  if (request.network) arguments.push_back(Cat("network: \"", *request.network, "\""));
  if (!request.hosts.empty()) arguments.push_back("hosts: " + Encode(request.hosts));
  return Join(arguments);
}

std::vector<std::string> Markers(const SandboxFacts& facts) {
  const auto any = [&](auto field) {
    return std::ranges::any_of(facts.denials, [&](const Denial& d) { return !(d.*field).empty(); });
  };
  std::vector<std::string> markers;
  if (facts.denials.empty() || any(&Denial::path))
    markers.push_back(Cat("[sandbox: file access denied under ", facts.mode, " mode]"));
  if (any(&Denial::host))
    markers.push_back(Cat("[sandbox: network access denied with the network ", facts.network, "]"));
  return markers;
}

std::string ListDenials(const SandboxFacts& facts, size_t most) {
  std::vector<std::string> shown;
  for (const Denial& denial : facts.denials) {
    if (shown.size() == most) {
      shown.push_back(
          Cat("and ", facts.denials_cut ? "over " : "", facts.denials.size() - most, " more"));
      break;
    }
    shown.push_back(Cat(denial.op, " ", Printable(Cat(denial.path, denial.host))));
  }
  return Join(shown);
}

// The narrowest request rests on what was denied so far. The model may know better.
std::string WayOut(const SandboxFacts& facts, const Advice& advice) {
  if (advice.barred) return "The operator's rules forbid it; if the work needs it, tell the user.";
  if (!advice.retry)
    return "More access cannot be asked for here; if the work needs it, tell the user.";
  std::string words =
      Cat("If the work needs it, repeat this call once with ", RequestAsArguments(*advice.retry),
          " and a justification; the user will be asked.");
  if (advice.whole_workspace) {
    words += " To change the whole workspace, ask for sandbox_permissions: \"workspace-write\".";
  } else if (advice.retry->mode == Mode::kWorkspaceWrite || facts.denials.empty()) {
    words += " If one directory is enough, ask for less: write_paths in its place.";
  }
  return words;
}

// For a call that succeeded. That proves little if it is a job that is still running, or if it
// complained, as `make | tail` does.
std::string DenialLine(const CallResult& result, const SandboxFacts& facts, const Advice& advice,
                       bool complained) {
  const bool running = result.job_id && !result.exit_code;
  const std::vector<std::string> markers = Markers(facts);
  const bool of_host = !facts.denials.empty() && !facts.denials[0].host.empty();
  std::string line = Cat(of_host ? markers.back() : markers[0], " ", ListDenials(facts, 1));
  if (!advice.retry || !(running || complained)) return line + "; ignore unless it matters";
  const std::string request = RequestAsArguments(*advice.retry);
  return running ? Cat(line, "; if it matters, start the job again with ", request,
                       " and a justification")
                 : Cat(line, "; if it matters, ask for ", request);
}

std::string DenialNotes(const CallResult& result, SandboxFacts facts, const Advice& advice) {
  constexpr size_t kMostShown = 5;
  const std::vector<Denial> complaints = Complaints(result);
  std::ranges::stable_partition(facts.denials,
                                [&](const Denial& denial) { return Contains(complaints, denial); });
  if (result.status == CallStatus::kOk)
    return DenialLine(result, facts, advice, !complaints.empty());
  std::vector<std::string> lines = Markers(facts);
  if (!facts.denials.empty())
    lines.push_back(Cat("[denied: ", ListDenials(facts, kMostShown), "]"));
  if (DenialsSeemIncidental(result)) {
    lines.push_back(
        Cat("[The output does not mention this, so the failure may have another cause. ",
            advice.retry ? WayOut(facts, advice) : "If the work needs it, tell the user.", "]"));
  } else {
    lines.push_back(Cat("[Do not work around this denial. ", WayOut(facts, advice), "]"));
  }
  return Join(lines, "\n");
}

}  // namespace

bool NeedsAdvice(const CallResult& result) { return MetDenial(result) || CommandFailed(result); }

Advice Advise(const CallResult& result, const std::string& command, const Confinement& under,
              const SessionPolicy& session, const std::vector<ApprovalRule>& rules) {
  const SandboxFacts facts = result.sandbox.value_or(SandboxFacts());
  Advice advice;
  if (CommandFailed(result)) {
    FailedCommand failed{Cat(command, "\n", result.stdout_text, "\n", result.stderr_text),
                         facts,
                         under.workspace,
                         under.scratch,
                         under.home.empty() ? HomeDirectory() : under.home,
                         under.hide,
                         ::geteuid() == 0};
    std::erase_if(failed.hidden,
                  [](const fs::path& path) { return ::access(path.c_str(), F_OK) != 0; });
    if (under.isolated) {  // What lies beyond its roots is none of its business.
      std::erase_if(failed.hidden,
                    [&](const fs::path& path) { return !IsWithinAny(path, under.readable); });
    }
    advice.causes = LikelyCauses(failed);
  }
  if (!facts.denied || session.knobs().approval != Approval::kAsk) return advice;

  const auto passes = [&](const Widening& request) {
    const std::optional<Answer> ruling = AnswerByRule(rules, request, session);
    return !ruling || Allows(ruling->outcome);
  };
  std::vector<Widening> requests = RetryHints(result, under, session);
  std::erase_if(requests,
                [&](const Widening& request) { return !CheckInBounds(request, session.site()); });
  if (requests.empty()) return advice;
  const auto first = std::ranges::find_if(requests, passes);
  advice.barred = first == requests.end();
  // What a command could do without is no reason to take the sandbox away.
  const bool dispensable = result.status == CallStatus::kOk || DenialsSeemIncidental(result);
  if (advice.barred || (dispensable && first->mode == Mode::kDangerFullAccess)) return advice;
  advice.retry = *first;
  advice.whole_workspace = facts.mode == Mode::kReadOnly && !first->mode &&
                           !first->write_paths.empty() && passes({.mode = Mode::kWorkspaceWrite});
  return advice;
}

void AddAdvice(CallResult& result, Advice advice) {
  if (result.sandbox && result.sandbox->denied)
    AddNote(result, DenialNotes(result, *result.sandbox, advice));
  for (const std::string& cause : advice.causes) AddNote(result, cause);
  result.retry = std::move(advice.retry);
}

}  // namespace paddock
