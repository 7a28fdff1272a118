#include "engine/src/audit/verify/ledger.h"

#include "engine/src/records/records.h"
#include "events/src/base/fail.h"
#include "events/src/log/session_log.h"

namespace paddock {
namespace {

bool RecordsArrival(const Event& event) {
  return event.type == kStoreCreatedEvent || event.type == kStoreImportedEvent;
}

}  // namespace

Status ScanRecordedHeads(const Snapshot& snapshot, std::int64_t from, const HeadVisitor& visit) {
  Fields fields;
  Fields head;
  return snapshot.Scan(kStoreChain, {.from = from}, [&](const Event& event) -> Result<bool> {
    const bool checkpoint = event.type == kStoreCheckpointEvent;
    if ((!checkpoint && !RecordsArrival(event)) || !fields.Read(event.data)) return true;
    if (!checkpoint) TRY(visit(event, fields));
    for (const std::string_view item : fields.Items("heads")) {
      if (head.Read(item)) TRY(visit(event, head));
    }
    return true;
  });
}

void Ledger::Add(const Event& event, const Fields& fields) {
  if (!RecordsArrival(event) && event.type != kStoreDeletedEvent) return;
  const std::string session = fields.Text("session");
  if (only_ && session != *only_) return;
  if (!RecordsArrival(event)) {
    entries_.erase(session);
    return;
  }
  if (Expects(session)) {
    findings_.About(session).Add(std::nullopt, Fault::kMissingSession, "its id was taken again at ",
                                 kStoreChain, " #", event.seq,
                                 ", but its deletion is not recorded");
  }
  entries_[session] = {.since = event.seq, .imported = event.type == kStoreImportedEvent};
}

Status Ledger::CheckHead(const Snapshot& snapshot, const Event& record, const Fields& head) {
  const auto found = entries_.find(head.Text("session"));
  if (found == entries_.end()) return {};
  auto& [session, entry] = *found;
  std::string hash = head.Text("head");
  // An earlier record is of a deleted session that had the same id.
  if (!entry.chain || record.seq < entry.since || (hash == entry.checked && !hash.empty()))
    return {};

  const std::int64_t seq = std::max<std::int64_t>(head.Integer("events").value_or(0), 0) - 1;
  const auto event = TRY(StoredSession(snapshot, session).Last({.from = seq, .to = seq}));
  const Findings findings = findings_.About(session);
  if (seq >= entry.chain->events) {
    findings.Add(entry.chain->events, Fault::kRewrittenSession, "its tail was cut: it has ",
                 entry.chain->events, " events, and had ", seq + 1, " at ", kStoreChain, " #",
                 record.seq);
  } else if (!event || event->hash != hash) {
    findings.Add(seq, Fault::kRewrittenSession,
                 "its history up to here is not the one recorded at ", kStoreChain, " #",
                 record.seq);
  } else if (entry.imported && seq + 1 < entry.chain->events) {
    findings.Add(seq + 1, Fault::kRewrittenSession, "it has grown since it was imported");
  } else {
    entry.checked = std::move(hash);
    return {};
  }
  entry.chain.reset();
  return {};
}

Status Ledger::Check(const Snapshot& snapshot, const std::vector<std::string>& present) {
  for (const std::string& session : present) {
    const Findings findings = findings_.About(session);
    const auto entry = entries_.find(session);
    if (entry == entries_.end()) {
      findings.Add(0, Fault::kUnrecordedSession, "the store's chain has no record of it");
      continue;
    }
    const Chain chain = TRY(snapshot.Describe(session));
    entry->second.chain = chain;
    if (chain.sealed != entry->second.imported) {
      findings.Add(
          0, Fault::kUnrecordedSession, "it is recorded as ",
          chain.sealed ? "created here but marked as imported" : "imported but not sealed");
    }
  }
  for (const auto& [session, entry] : entries_) {
    if (entry.chain) continue;
    findings_.About(session).Add(std::nullopt, Fault::kMissingSession, "it is recorded at ",
                                 kStoreChain, " #", entry.since, ", and gone without a deletion");
  }
  return ScanRecordedHeads(snapshot, 0, [&](const Event& record, const Fields& head) {
    return CheckHead(snapshot, record, head);
  });
}

}  // namespace paddock
