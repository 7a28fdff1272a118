#include "engine/src/model/tags.h"

namespace paddock {
namespace {

void AddEndTags(const CallResult& result, const std::optional<std::string>& subject, Tags& tags) {
  const bool confined = result.sandbox && result.sandbox->mode != Mode::kDangerFullAccess;
  const bool failed = result.status == CallStatus::kFailed ||
                      result.status == CallStatus::kTimeout || MetDenial(result);
  if (MetDenial(result)) tags.emplace_back(kDeniedTag);
  if (confined && failed && subject) tags.push_back(FailedTag(*subject));
  if (result.code == Code::kSandboxUnavailable) tags.emplace_back(kUnavailableTag);
}

}  // namespace

Tags LastingTags(const Record& record) {
  Tags tags;
  if (const Header* header = HeaderOf(record)) {
    if (header->parent) tags.push_back(ParentTag(*header->parent));
    for (const auto& [key, value] : header->labels) tags.push_back(LabelTag(key, value));
    return tags;
  }
  // Each says whether the event also has its call's tag.
  const auto add = Overloaded{
      [&](const record::ApprovalAsked& asked) {
        tags.push_back(AskTag(asked.ask.id));
        if (!asked.subject.empty()) tags.push_back(AskedTag(asked.subject));
        return true;
      },
      [&](const record::ApprovalDecided& decided) {
        tags.push_back(AskTag(decided.id));
        return false;
      },
      [&](const record::ApprovalVoided& voided) {
        tags.push_back(AskTag(voided.id));
        return false;
      },
      [&](const record::ToolResult& end) {
        AddEndTags(end.report.result, end.subject, tags);
        for (const std::string& digest : end.refusals) tags.push_back(RefusalTag(digest));
        for (const auto& [path, version] : end.report.seen) tags.push_back(SeenTag(path));
        return true;
      },
      [&](const record::JobEnd& end) {
        AddEndTags(end.report.result, end.subject, tags);
        return end.subject.has_value();
      },
      [](const record::ToolCall&) { return true; },
      [](const record::ToolPrepared&) { return true; },
      [](const record::ToolStart&) { return true; },
      [](const record::ToolCancel&) { return true; },
      [](const record::JobStart& start) { return start.call_seq.has_value(); },
      [](const record::HookStart& start) { return start.call_seq.has_value(); },
      [](const record::HookResult& end) { return end.start_seq.has_value(); },
      [](const auto&) { return false; },
  };
  if (std::visit(add, record)) tags.push_back(CallTag(CallIdOf(record)));
  return tags;
}

std::vector<TagRow> PassingTags(const CallState& call) {
  std::vector<TagRow> rows;
  const auto add = [&](std::string_view tag, std::int64_t seq) {
    rows.push_back({std::string(tag), seq});
  };
  if (call.call && !call.result && !call.cancel) add(kLiveTag, call.call->seq);
  for (const AskState& ask : call.asks) {
    if (ask.open()) add(kOpenAskTag, ask.asked.seq);
  }
  for (const OpenRun& run : call.runs) {
    if (run.kind != RunKind::kHook || !run.older) add(kRunningTag, run.seq);
    if (run.kind != RunKind::kCall && !run.cancelled) add(kLiveTag, run.seq);
  }
  return rows;
}

}  // namespace paddock
