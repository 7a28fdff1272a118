#include "engine/src/model/tag_check.h"

#include <utility>

#include "engine/src/model/call_tracker.h"
#include "events/src/base/crypto.h"

namespace paddock {
namespace {

Result<bool> IsOlderDigestTag(const SessionView& log, const TagRow& row) {
  const bool of_ask = row.tag.starts_with(AskedTag(""));
  if (!of_ask && !row.tag.starts_with(FailedTag("")) && !row.tag.starts_with(RefusalTag(""))) {
    return false;
  }
  const std::optional<Event> event = TRY(log.Last({.from = row.seq, .to = row.seq}));
  if (!event) return false;
  const auto older = Overloaded{
      [&](const record::ApprovalAsked& asked) { return of_ask && asked.subject.empty(); },
      [&](const record::ToolResult& end) { return !of_ask && !end.subject; },
      [&](const record::JobEnd& end) { return !of_ask && !end.subject; },
      [](const auto&) { return false; }};
  return std::visit(older, ReadRecord(*event).value_or(Record()));
}

}  // namespace

TagDeriver::TagDeriver(std::int64_t first_seq, TagVisitor on_tag)
    : first_seq_(first_seq), on_tag_(std::move(on_tag)) {}

Result<TagDeriver> TagDeriver::For(const SessionView& log, TagVisitor on_tag) {
  const Chain chain = TRY(log.snapshot().Describe(log.id()));
  if (chain.sealed) return TagDeriver(kEndOfLog, std::move(on_tag));
  const std::optional<Event> mark = TRY(log.Last({.type = record::SessionForked::kType}));
  return TagDeriver(mark ? mark->seq : 0, std::move(on_tag));
}

Status TagDeriver::AddEvent(const Event& event, const Record& record) const {
  if (event.seq < first_seq_) return {};
  for (std::string& tag : LastingTags(record)) TRY(on_tag_({std::move(tag), event.seq}));
  return {};
}

Status TagDeriver::AddCall(const CallState& call) const {
  for (const TagRow& row : PassingTags(call)) {
    if (row.seq >= first_seq_) TRY(on_tag_(row));
  }
  return {};
}

Status DeriveTags(const SessionView& log, const TagVisitor& on_tag) {
  const TagDeriver deriver = TRY(TagDeriver::For(log, on_tag));
  CallTracker calls([&](const CallState& call) { return deriver.AddCall(call); });
  TRY(log.Scan({}, [&](const Event& event) -> Result<bool> {
    Record record = ReadRecord(event).value_or(Record());
    TRY(deriver.AddEvent(event, record));
    TRY(calls.Apply(event, std::move(record)));
    return true;
  }));
  return calls.Finish();
}

Status ScanDerivedTags(const SessionView& log, const TagVisitor& visit) {
  return log.snapshot().ScanTags(log.id(), [&](const TagRow& row) -> Status {
    const bool older = TRY(IsOlderDigestTag(log, row));
    return older ? Status() : visit(row);
  });
}

TagVisitor TagSum::Adder() {
  static const std::string kKey = RandomHex(8);
  return [this](const TagRow& row) {
    ++count_;
    sum_ += Fingerprint(Cat(kKey, row.seq, ' ', row.tag));
    return Status();
  };
}

}  // namespace paddock
