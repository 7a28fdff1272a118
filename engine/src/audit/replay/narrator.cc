#include "engine/src/audit/replay/narrator.h"

#include <paddock/text.h>

#include "engine/src/audit/replay/wording.h"
#include "engine/src/model/call_state.h"
#include "events/src/base/strings.h"

namespace paddock {

std::optional<TimelineEntry> Narrator::Tell(const Event& event) {
  const Result<Record> record = DecodeRecord(event);
  TimelineEntry entry =
      record ? Word(event, *record)
             : TimelineEntry{
                   .tone = TimelineEntry::Tone::kDenied, .what = "malformed", .text = event.type};
  if (entry.what.empty()) return std::nullopt;
  if (record) Relate(event, *record, entry);
  entry.seq = event.seq;
  entry.time = event.time;
  entry.text = Printable(entry.text);
  for (std::string& detail : entry.details) detail = Printable(detail);
  return entry;
}

std::set<std::int64_t> Narrator::Unended() const {
  std::set<std::int64_t> unended = abandoned_;
  for (const auto& [id, call] : calls_) {
    if (call.ends_to_come > 0) unended.insert(call.seq);
  }
  return unended;
}

TimelineEntry Narrator::Word(const Event& event, const Record& record) {
  policy_.Apply(event, record);
  if (std::holds_alternative<record::TurnStart>(record)) ++turn_;
  return EventInWords(event, record, {.session = policy_.knobs(), .turn = turn_, .diffs = diffs_});
}

void Narrator::Relate(const Event& event, const Record& record, TimelineEntry& entry) {
  if (std::holds_alternative<record::SessionForked>(record)) {
    abandoned_ = Unended();
    calls_.clear();
  }
  if (const auto* const sent = std::get_if<record::ToolCall>(&record)) {
    calls_[sent->call_id] = {event.seq, sent->summary.size()};
    entry.call = event.seq;
    return;
  }
  // An `after` hook starts when its call has ended.
  const auto* const hook = std::get_if<record::HookStart>(&record);
  if (hook != nullptr && hook->call_seq)
    calls_.try_emplace(hook->call_id, ShownCall{.seq = *hook->call_seq, .ends_to_come = 0});
  const auto call = calls_.find(CallIdOf(record));
  const bool shown = call != calls_.end();
  if (const auto* const asked = std::get_if<record::ApprovalAsked>(&record)) {
    const std::string command = CommandOf(asked->ask.tool, asked->ask.arguments);
    if (command.size() > (shown ? call->second.summary_bytes : 0)) {
      entry.details.insert(entry.details.begin(), "command: " + command);
    }
  }
  if (!shown) return;
  ShownCall& open = call->second;
  entry.call = open.seq;
  entry.text = Cat('#', open.seq, ' ', entry.text);
  const auto count = Overloaded{
      [&](const record::JobStart& /*job*/) { ++open.ends_to_come; },
      [&](const record::JobEnd& /*job*/) { --open.ends_to_come; },
      [&](const record::ToolResult& /*end*/) {
        if (--open.ends_to_come > 0) entry.text += "; its job goes on";
      },
      [&](const record::HookStart& /*hook*/) { ++open.hooks; },
      [&](const record::HookResult& /*hook*/) { --open.hooks; },
      [](const auto& /*other*/) {},
  };
  std::visit(count, record);
  if (open.ends_to_come <= 0 && open.hooks <= 0) calls_.erase(call);
}

}  // namespace paddock
