#include "engine/src/audit/verify/call_rules.h"

#include "engine/src/model/widening.h"
#include "engine/src/tools/built_in.h"
#include "events/src/base/crypto.h"
#include "events/src/base/fields.h"
#include "sandbox/src/network/hosts.h"

namespace paddock {
namespace {

// Release 1.0 looked at the clock a moment before its store stamped the event.
constexpr std::int64_t kExpiryGraceMs = 10'000;

// Other arguments than a command are masked differently for an approver, and so are compared only
// where they are all that the ask is about, and have nothing masked.
bool ShowsItsCall(const Ask& ask, const record::ToolCall& call) {
  const auto whole = [](const std::string& json) {
    return !json.empty() && json.find("[masked]") == std::string::npos;
  };
  if (call.always_asks && whole(call.arguments) && whole(ask.arguments) &&
      ask.arguments != call.arguments)
    return false;
  const std::string_view command = TraitsOfTool(call.tool).command;
  Fields sent;
  Fields shown;
  shown.Read(ask.arguments);
  return call.tool == ask.tool &&
         (!sent.Read(call.arguments) || sent.Text(command) == shown.Text(command));
}

bool HasRun(const CallState* call, RunKind kind) {
  return call != nullptr && std::ranges::count(call->runs, kind, &OpenRun::kind) > 0;
}

}  // namespace

bool CallRules::Admit(const Event& event, const Record& record) {
  return std::visit([&](const auto& kind) { return this->Check(event, kind); }, record);
}

bool CallRules::Refuse(const Event& event, FindingKind fault, const auto&... parts) const {
  findings_.Add(event.seq, fault, parts...);
  return false;
}

const CallState* CallRules::CallOf(const Event& event, const std::string& call_id) const {
  const CallState* const call = calls_.Find(call_id);
  if (call != nullptr && call->call && !call->result) return call;
  if (policy_.foreign() && event.type != record::ToolStart::kType) return nullptr;
  Refuse(event, FindingKind::kCallOrder, event.type, " is for the call ", call_id, ", which ",
         used_ids_.contains(Fingerprint(call_id))
             ? "has already ended"
             : "has no tool/call since the session was made or forked");
  return nullptr;
}

const AskState* CallRules::FindAsk(const std::string& id) const {
  const CallState* const call = calls_.FindByAsk(id);
  return call == nullptr ? nullptr : call->FindAsk(id);
}

bool CallRules::Check(const Event& /*event*/, const record::SessionForked& /*forked*/) {
  used_ids_ = {};
  jobs_ = {};
  return true;
}

bool CallRules::Check(const Event& event, const record::SessionMoved& /*moved*/) {
  if (calls_.AnyRuns()) Refuse(event, FindingKind::kCallOrder, "it moved while something ran");
  return true;
}

bool CallRules::Check(const Event& event, const record::ToolCall& sent) {
  if (sent.call_id.empty()) return Refuse(event, FindingKind::kMalformed, "the call has no id");
  return policy_.foreign() || used_ids_.insert(Fingerprint(sent.call_id)).second ||
         Refuse(event, FindingKind::kCallOrder, "the call ", sent.call_id, " is logged twice");
}

// Asks.

bool CallRules::Check(const Event& event, const record::ApprovalAsked& asked) {
  const CallState* const call = CallOf(event, asked.ask.call_id);
  const bool second =
      call != nullptr && !policy_.foreign() && (call->ask() != nullptr || call->start);
  if (second || FindAsk(asked.ask.id) != nullptr) {
    return Refuse(event, FindingKind::kCallOrder, "a call asks once, and before it starts");
  }
  if (policy_.NeverAsks()) flaws_[event.seq] = "was made under the approval policy never";
  if (call != nullptr && call->call && !ShowsItsCall(asked.ask, call->call->value)) {
    flaws_[event.seq] = Cat("showed something else than the call at #", call->call->seq);
  }
  return true;
}

std::string CallRules::FlawAt(const AskState& ask, const Event& event) const {
  if (ask.spent) return Cat("was spent at #", *ask.spent);
  if (ask.voided) return Cat("was voided at #", ask.voided->seq);
  if (const auto flaw = flaws_.find(ask.asked.seq); flaw != flaws_.end()) return flaw->second;
  if (policy_.foreign()) return {};
  if (policy_.last_voiding() > ask.asked.seq) {
    return Cat("was voided by the switch or lock at #", policy_.last_voiding());
  }
  const bool expired =
      event.time > kExpiryGraceMs && event.time - kExpiryGraceMs > ask.ask().expires_at;
  return expired ? "had expired" : "";
}

bool CallRules::Check(const Event& event, const record::ApprovalDecided& decided) {
  const AskState* const state = FindAsk(decided.id);
  if (state == nullptr || !state->waiting()) {
    return Refuse(event, FindingKind::kAnswer, "the ask ", decided.id,
                  " is not waiting: it was answered before, or never made");
  }
  if (!Allows(decided.outcome)) return true;
  const Ask& ask = state->ask();
  std::string flaw = FlawAt(*state, event);
  const bool narrow = ask.grantable && !ask.request.mode && !ask.request.network;
  if (decided.outcome == Outcome::kAllowedSession && !narrow && !policy_.foreign()) {
    flaw = "is not for paths or hosts, and so not for a whole session";
  }
  if (flaw.empty()) return true;
  findings_.Add(event.seq, FindingKind::kAnswer, "the ask ", decided.id, " is allowed, but ", flaw);
  flaws_[state->asked.seq] = std::move(flaw);
  return true;
}

bool CallRules::Check(const Event& event, const record::GrantAdded& added) {
  if (added.approval_id.empty() && added.actor.source != "approval") return true;
  const Grant& grant = added.grant;
  if (const AskState* const ask = FindAsk(added.approval_id); ask != nullptr && ask->decided) {
    const Widening& request = ask->ask().request;
    const bool covered = grant.path.empty() ? Contains(request.hosts, grant.host)
                                            : Contains(request.write_paths, grant.path);
    if (covered && ask->decided->value.outcome == Outcome::kAllowedSession &&
        FlawAt(*ask, event).empty())
      return true;
  }
  return Refuse(event, FindingKind::kGrant, "no answer to the ask ", added.approval_id, " allows ",
                grant.path, grant.host, " for the session");
}

Result<SpentApproval> CallRules::Spend(const Event& event, const std::string& id,
                                       const std::string& call_id) const {
  const auto refuse = [&](const auto&... why) {
    return Fail(Code::kCorruptLog, "it spends the ask ", id, ", which ", why...);
  };
  const AskState* const ask = FindAsk(id);
  if (ask == nullptr) return refuse("was spent before, or never made");
  if (ask->ask().call_id != call_id) return refuse("is for the call ", ask->ask().call_id);
  if (!ask->decided) return refuse("has no answer");
  const record::ApprovalDecided& answer = ask->decided->value;
  if (!Allows(answer.outcome)) return refuse("was ", answer.outcome);
  if (const std::string flaw = FlawAt(*ask, event); !flaw.empty()) return refuse(flaw);
  if (policy_.NeverAsks()) return refuse("does not count under the approval policy never");
  return SpentApproval{ask->ask().request, {"approval", ask->decided->seq, answer.actor.by}};
}

bool CallRules::Check(const Event& event, const record::ToolPrepared& prepared) {
  const CallState* const call = CallOf(event, prepared.call_id);
  if (call == nullptr) return false;
  if (call->start || call->cancel) {
    return Refuse(event, FindingKind::kCallOrder, "the call ", call->id,
                  " is prepared after its start or cancel");
  }
  const AskState* const ask = call->ask();
  const bool clear = ask != nullptr ? ask->approved() : !call->call->value.always_asks;
  return clear || Refuse(event, FindingKind::kApproval, "the call ", call->id,
                         " is prepared without the approval that it needs");
}

// Runs. Those of release 1.0's jobs and hooks are not held to an order.

bool CallRules::Check(const Event& event, const record::ToolStart& start) {
  const CallState* const call = CallOf(event, start.call_id);
  if (call == nullptr) return false;
  if (call->start)
    return Refuse(event, FindingKind::kCallOrder, "the call ", call->id, " is started twice");
  if (call->cancel)
    findings_.Add(event.seq, FindingKind::kCallOrder, "the call ", call->id,
                  " is started after its cancel");
  CheckJobInput(event, start, call->call->value);
  if (!start.approval_id && call->ask() == nullptr) {
    if (call->call->value.always_asks) {
      findings_.Add(event.seq, FindingKind::kApproval,
                    "its tool always asks, and it starts with no approval");
    }
    policy_.CheckStart(event, start, std::nullopt);
  } else if (!start.approval_id) {
    findings_.Add(event.seq, FindingKind::kApproval, "it asked, and starts with no approval");
  } else if (const Result<SpentApproval> spent = Spend(event, *start.approval_id, call->id)) {
    policy_.CheckStart(event, start, *spent);
  } else {
    findings_.Add(event.seq, FindingKind::kApproval, spent.error().message);
  }
  return true;
}

void CallRules::CheckJobInput(const Event& event, const record::ToolStart& start,
                              const record::ToolCall& sent) const {
  const std::string_view argument = TraitsOfTool(sent.tool).job;
  if (argument.empty()) return;
  Fields arguments;
  const auto job =
      jobs_.find(arguments.Read(sent.arguments) ? arguments.Text(argument) : start.job_id);
  if (job != jobs_.end() && IsWider(job->second, start.confinement)) {
    findings_.Add(event.seq, FindingKind::kPolicy, "it types into the job ", job->first,
                  ", whose policy is wider than its own");
  }
}

void CallRules::CheckConnections(const Event& event, const CallResult& result,
                                 const Confinement* under) const {
  for (const HostConnections& reached : result.connections) {
    const auto binds = [&](const CredentialBinding& binding) {
      return binding.name == reached.credential && AnyHostCovers(binding.hosts, reached.host);
    };
    if (under == nullptr || !AnyHostCovers(under->hosts, reached.host)) {
      findings_.Add(event.seq, FindingKind::kPolicy, "it reached ", reached.host,
                    ", which its start did not allow");
    } else if (reached.credential && std::ranges::none_of(under->credentials, binds)) {
      findings_.Add(event.seq, FindingKind::kCredential, "it sent the credential ",
                    *reached.credential, " to ", reached.host,
                    " with no live binding to that host");
    }
  }
}

bool CallRules::Check(const Event& event, const record::ToolResult& end) {
  const CallResult& result = end.report.result;
  const CallState* const call = CallOf(event, result.call_id);
  if (call == nullptr) return false;
  if (!call->start && ImpliesStart(result.status) && !policy_.foreign()) {
    findings_.Add(event.seq, FindingKind::kCallOrder, "the call ", call->id, " ended as ",
                  result.status, " with no tool/start");
  }
  CheckConnections(event, result, call->start ? &call->start->value.confinement : nullptr);
  // What a job tool reports is its job's sandbox.
  if (call->start && result.sandbox && TraitsOfTool(result.tool).effect != Effect::kTendsJob &&
      result.sandbox->mode > call->start->value.policy.mode) {
    findings_.Add(event.seq, FindingKind::kPolicy, "it ran under ", result.sandbox->mode,
                  ", but was started under ", call->start->value.policy.mode);
  }
  return true;
}

bool CallRules::Check(const Event& event, const record::JobStart& start) {
  const CallState* const call = calls_.Find(start.call_id);
  const bool in_order =
      HasRun(call, RunKind::kCall) && !HasRun(call, RunKind::kJob) && !call->job_end;
  if (in_order && call->start) jobs_[start.job_id] = call->start->value.confinement;
  return in_order || !start.call_seq ||
         Refuse(event, FindingKind::kCallOrder, "a running call starts a job, and only one");
}

bool CallRules::Check(const Event& event, const record::JobEnd& end) {
  const auto job = jobs_.extract(end.report.result.job_id.value_or(""));
  CheckConnections(event, end.report.result, job ? &job.mapped() : nullptr);
  return HasRun(calls_.Find(end.report.result.call_id), RunKind::kJob) || !end.subject ||
         Refuse(event, FindingKind::kCallOrder, "it ends a job that is not running");
}

bool CallRules::Check(const Event& event, const record::HookStart& start) {
  policy_.CheckStart(event, start);
  return used_ids_.contains(Fingerprint(start.call_id)) || !start.call_seq ||
         Refuse(event, FindingKind::kCallOrder, "the hook is for the call ", start.call_id,
                ", which was not sent");
}

bool CallRules::Check(const Event& event, const record::HookResult& end) {
  const CallState* const call = calls_.Find(end.call_id);
  return !end.start_seq || (call != nullptr && call->FindRun(*end.start_seq) != nullptr) ||
         Refuse(event, FindingKind::kCallOrder, "it ends a hook that is not running");
}

}  // namespace paddock
