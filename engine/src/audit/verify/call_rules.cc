#include "engine/src/audit/verify/call_rules.h"

#include "approval/src/asks/asks.h"
#include "engine/src/audit/base/fingerprint.h"
#include "engine/src/records/codec.h"
#include "sandbox/src/knobs/grants.h"

namespace paddock {
namespace {

// An engine looks at the clock a moment before the store stamps the event.
constexpr std::int64_t kExpiryGraceMs = 10'000;

}  // namespace

void CallRules::Add(const Event& event, const Fields& fields) {
  const std::string_view type = event.type;
  if (type == kCallEvent) return AddCall(event, fields);
  if (type == kStartEvent) return AddStart(event, fields);
  if (type == kResultEvent) return AddResult(event, fields);
  if (type == kAskedEvent) return AddAsk(event);
  if (type == kDecidedEvent) return AddAnswer(event, fields);
  if (type == kGrantEvent) return AddGrant(event, fields);
  if (type == kHookStartEvent) return policy_.CheckHookStart(event);
  if (type == kVoidedEvent) {
    const auto ask = asks_.find(fields.Text("id"));
    if (ask != asks_.end()) ask->second.flaw = Cat("was voided at #", event.seq);
  } else if (type == kCancelEvent) {
    const auto call = calls_.find(fields.Text("call_id"));
    if (call != calls_.end()) call->second.cancelled = true;
  } else if (type == kForkedEvent) {
    used_ids_ = {};
    calls_ = {};
    asks_ = {};
  }
}

void CallRules::AddCall(const Event& event, const Fields& fields) {
  std::string id = fields.Text("call_id");
  if (id.empty()) return findings_.Add(event.seq, Fault::kMalformed, "the call has no id");
  // The earlier call stays as it is, so that a second start is found too.
  if (!policy_.foreign() && !used_ids_.insert(Fingerprint(id)).second) {
    return findings_.Add(event.seq, Fault::kCallOrder, "the call ", id, " is logged twice");
  }
  calls_[std::move(id)] = {event.seq};
}

CallRules::OpenCall* CallRules::CallOf(const Event& event, const std::string& call_id) {
  if (const auto call = calls_.find(call_id); call != calls_.end()) return &call->second;
  if (policy_.foreign() && event.type != kStartEvent) return nullptr;
  findings_.Add(event.seq, Fault::kCallOrder, event.type, " is for the call ", call_id, ", which ",
                used_ids_.contains(Fingerprint(call_id))
                    ? "has already ended"
                    : "has no tool/call since the session was made or forked");
  return nullptr;
}

// Other arguments are masked differently for an approver, and so cannot be compared.
bool CallRules::ShowsItsCall(const Ask& ask, const OpenCall& call) const {
  const Result<Event> event = log_.At(call.seq);
  Fields sent;
  Fields sent_arguments;
  Fields shown_arguments;
  if (!event || !sent.Read(event->data)) return false;
  shown_arguments.Read(ask.arguments);
  return sent.Text("tool") == ask.tool &&
         (!sent_arguments.Read(sent.Raw("arguments")) ||
          sent_arguments.Text("command") == shown_arguments.Text("command"));
}

void CallRules::AddAsk(const Event& event) {
  const Result<Ask> ask = Decode<Ask>(event);
  if (!ask) return findings_.Add(event.seq, Fault::kMalformed, ask.error().message);
  OpenCall* const call = CallOf(event, ask->call_id);
  const bool second =
      call != nullptr && !policy_.foreign() && (!call->ask.empty() || call->started);
  if (second || asks_.contains(ask->id)) {
    return findings_.Add(event.seq, Fault::kCallOrder, "a call asks once, and before it starts");
  }
  OpenAsk& open =
      asks_[ask->id] = {event.seq, ask->call_id, ask->expires_at, ask->request, ask->grantable};
  if (policy_.NeverAsks()) open.flaw = "was made under the approval policy never";
  if (call == nullptr) return;
  call->ask = ask->id;
  if (!ShowsItsCall(*ask, *call))
    open.flaw = Cat("showed something else than the call at #", call->seq);
}

std::string CallRules::FlawAt(const OpenAsk& ask, const Event& event) {
  if (!ask.flaw.empty() || policy_.foreign()) return ask.flaw;
  if (policy_.last_voiding() > ask.seq) {
    return Cat("was voided by the switch or lock at #", policy_.last_voiding());
  }
  const bool expired = event.time > kExpiryGraceMs && event.time - kExpiryGraceMs > ask.expires_at;
  return expired ? "had expired" : "";
}

void CallRules::AddAnswer(const Event& event, const Fields& fields) {
  const Result<Outcome> outcome = Parse<Outcome>(fields.Text("outcome"));
  if (!outcome) return findings_.Add(event.seq, Fault::kMalformed, outcome.error().message);
  const std::string id = fields.Text("id");
  const auto found = asks_.find(id);
  if (found == asks_.end() || found->second.answer) {
    return findings_.Add(event.seq, Fault::kAnswer, "the ask ", id,
                         " is not waiting: it was answered before, or never made");
  }
  OpenAsk& ask = found->second;
  ask.answer = {*outcome, event.seq, fields.Text("by")};
  if (!Allows(*outcome)) return;
  ask.flaw = FlawAt(ask, event);
  const bool narrow = ask.grantable && !ask.request.mode && !ask.request.network;
  if (*outcome == Outcome::kAllowedSession && !narrow && !policy_.foreign()) {
    ask.flaw = "is not for paths or hosts, and so not for a whole session";
  }
  if (!ask.flaw.empty())
    findings_.Add(event.seq, Fault::kAnswer, "the ask ", id, " is allowed, but ", ask.flaw);
}

void CallRules::AddGrant(const Event& event, const Fields& fields) {
  const std::string id = fields.Text("approval_id");
  if (id.empty() && fields.Text("source") != "approval") return;
  const fs::path path = fields.Text("path");
  const std::string host = fields.Text("host");
  const auto found = asks_.find(id);
  if (found != asks_.end()) {
    const OpenAsk& ask = found->second;
    const bool covered =
        path.empty() ? Contains(ask.request.hosts, host) : Contains(ask.request.write_paths, path);
    if (covered && ask.answer && ask.answer->value == Outcome::kAllowedSession &&
        FlawAt(ask, event).empty()) {
      return;
    }
  }
  findings_.Add(event.seq, Fault::kGrant, "no answer to the ask ", id, " allows ", path, host,
                " for the session");
}

Result<SpentApproval> CallRules::Spend(const Event& event, const std::string& id,
                                       const std::string& call_id) {
  const auto refuse = [&](const auto&... why) {
    return Fail(Code::kCorruptLog, "it spends the ask ", id, ", which ", why...);
  };
  const auto found = asks_.find(id);
  if (found == asks_.end()) return refuse("was spent before, or never made");
  OpenAsk& ask = found->second;
  if (ask.call_id != call_id) return refuse("is for the call ", ask.call_id);
  if (!ask.answer) return refuse("has no answer");
  if (!Allows(ask.answer->value)) return refuse("was ", ask.answer->value);
  if (const std::string flaw = FlawAt(ask, event); !flaw.empty()) return refuse(flaw);
  if (policy_.NeverAsks()) return refuse("does not count under the approval policy never");
  ask.flaw = Cat("was spent at #", event.seq);
  return SpentApproval{ask.request, {"approval", ask.answer->seq, ask.answer->by}};
}

void CallRules::AddStart(const Event& event, const Fields& fields) {
  const std::string call_id = fields.Text("call_id");
  OpenCall* const call = CallOf(event, call_id);
  if (call == nullptr) return;
  if (std::exchange(call->started, true)) {
    return findings_.Add(event.seq, Fault::kCallOrder, "the call ", call_id, " is started twice");
  }
  if (call->cancelled) {
    findings_.Add(event.seq, Fault::kCallOrder, "the call ", call_id,
                  " is started after its cancel");
  }
  std::optional<SpentApproval> approval;
  if (!fields.Raw("approval_id").empty()) {
    Result<SpentApproval> spent = Spend(event, fields.Text("approval_id"), call_id);
    if (!spent) return findings_.Add(event.seq, Fault::kApproval, spent.error().message);
    approval = *std::move(spent);
  } else if (!call->ask.empty()) {
    return findings_.Add(event.seq, Fault::kApproval, "it asked, and starts with no approval");
  }
  call->mode = policy_.CheckStart(event, fields, approval);
}

void CallRules::AddResult(const Event& event, const Fields& fields) {
  const std::string call_id = fields.Text("call_id");
  const OpenCall* const call = CallOf(event, call_id);
  if (call == nullptr) return;
  const Result<CallStatus> status = Parse<CallStatus>(fields.Text("status"));
  const bool ran = status && *status > CallStatus::kPending && *status != CallStatus::kCancelled;
  if (!status) {
    findings_.Add(event.seq, Fault::kMalformed, status.error().message);
  } else if (ran && !call->started && !policy_.foreign()) {
    findings_.Add(event.seq, Fault::kCallOrder, "the call ", call_id, " ended as ", *status,
                  " with no tool/start");
  }
  // What a job tool reports is its job's sandbox.
  if (call->mode && !fields.Raw("tool").starts_with("\"job_") &&
      nested_.Read(fields.Raw("sandbox"))) {
    const Mode mode = Parse<Mode>(nested_.Text("mode")).value_or(Mode::kReadOnly);
    if (mode > *call->mode) {
      findings_.Add(event.seq, Fault::kPolicy, "it ran under ", mode, ", but was started under ",
                    *call->mode);
    }
  }
  // A foreign log may answer an ask after its call has ended.
  const auto ask = asks_.find(call->ask);
  if (ask != asks_.end() && ask->second.answer) asks_.erase(ask);
  calls_.erase(call_id);
}

}  // namespace paddock
