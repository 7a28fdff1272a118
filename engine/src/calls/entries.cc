#include "engine/src/calls/entries.h"

#include "engine/src/policy/resolve.h"
#include "engine/src/records/codec.h"
#include "engine/src/records/redact.h"
#include "engine/src/records/tags.h"
#include "events/src/mask/mask.h"

namespace paddock {

Json CallEntry(const Config& config, const Submission& call) {
  Json data = LoggedArguments(call.arguments, config.log_content);
  data.update({{"call_id", call.call_id}, {"tool", call.tool_name}, {"digest", call.digest}});
  if (call.has_input) data["stdin"] = true;
  return data;
}

Status LogCall(Transaction& transaction, const Submission& call, Json entry) {
  TRY(transaction.AppendBy(call.by, kCallEvent, std::move(entry),
                           {CallTag(call.call_id), std::string(kLiveTag)}));
  return {};
}

Json AskEntry(const Submission& call, const next::Put& put) {
  Json details = put.ask;
  for (const char* key : {"session", "outcome", "by", "reason"}) details.erase(key);
  AskMasker masker;
  details["arguments"] = ArgumentsToApprove(call.arguments, masker);
  if (put.ask.diff) details["diff"] = masker.Mask(MaskAs::kSource, *put.ask.diff);
  const std::string summary = masker.Mask(MaskAs::kSource, put.ask.summary);
  details["masked"] = masker.count();
  details["summary"] = summary + masker.Notice();
  details["justification"] = MaskText(put.ask.justification);
  details["target_digest"] = put.target_digest;
  return details;
}

Status LogAsk(Transaction& transaction, const Submission& call, const next::Put& put,
              const Subject& subject, Json entry) {
  const AskState ask = TRY(OpenAsk(transaction, call.call_id, put.ask.expires_at, std::move(entry),
                                   {CallTag(call.call_id), AskedTag(subject.exact)}));
  if (!put.ruling) return {};
  return AnswerAsk(transaction, ask, put.ruling->outcome, {put.ruling->by, call.by.uid});
}

Status LogStart(Transaction& transaction, const Core& core, const Submission& call,
                const Situation& situation, const next::Start& start) {
  StartRecord record{.call_id = call.call_id,
                     .engine = core.name(),
                     .policy = ResolvePolicy(situation.standing, start.confinement),
                     .confinement = start.confinement,
                     .workdir = core.config().log_content == LogContent::kFull
                                    ? MaskText(start.intent.workdir.native())
                                    : "",
                     .gate = start.gate,
                     .authority = StandingAuthority(situation.standing, start.confinement)};
  if (const std::optional<AskState>& ask = situation.call.ask; ask && ask->decision) {
    record.approval_id = ask->id;
    record.authority.push_back({"approval", ask->decision->seq, ask->decision->by});
    TRY(SpendApproval(transaction, *ask));
  }
  TRY(transaction.Append(kStartEvent, record, {CallTag(call.call_id), std::string(kRunningTag)}));
  return {};
}

}  // namespace paddock
