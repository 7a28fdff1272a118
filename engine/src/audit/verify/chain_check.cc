#include "engine/src/audit/verify/chain_check.h"

#include "events/src/log/hash.h"
#include "events/src/log/store.h"

namespace paddock {

Record ChainCheck::Add(const Event& event) {
  const std::int64_t due = std::min(last_seq_, kEndOfLog - 1) + 1;
  sound_ = event.seq == due &&
           event.hash == ChainHash(head_, event.seq, event.time, event.type, event.data);
  if (event.seq != due) {
    findings_.Add(due, FindingKind::kGap, "this event is missing; the next is #", event.seq);
  } else if (!sound_) {
    findings_.Add(event.seq, FindingKind::kHash, "its hash does not match: the event was changed");
  }
  last_seq_ = event.seq;
  head_ = event.hash;
  Result<Record> record = DecodeRecord(event);
  if (!record) findings_.Add(event.seq, FindingKind::kMalformed, record.error().message);
  return std::move(record).value_or(Record());
}

}  // namespace paddock
