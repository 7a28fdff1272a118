#include "engine/src/audit/verify/ledger.h"

#include "engine/src/sessions/store_chain.h"
#include "events/src/log/session_view.h"

namespace paddock {

void Ledger::Add(const Event& event, const Record& record) {
  std::visit(Overloaded{[&](const record::StoreCreated& created) {
                          AddArrival(created.chain.session, event.seq, false);
                        },
                        [&](const record::StoreImported& imported) {
                          AddArrival(imported.chain.session, event.seq, true);
                        },
                        [&](const record::StoreDeleted& deleted) {
                          entries_.erase(deleted.chain.session);
                        },
                        [](const auto&) {}},
             record);
}

void Ledger::AddArrival(const std::string& session, std::int64_t seq, bool imported) {
  if (only_ && session != *only_) return;
  if (Expects(session)) {
    findings_.About(session).Add(std::nullopt, FindingKind::kMissingSession,
                                 "its id was taken again at ", kStoreChain, " #", seq,
                                 ", but its deletion is not recorded");
  }
  entries_[session] = {.since = seq, .imported = imported};
}

Status Ledger::CheckHead(const Snapshot& snapshot, std::int64_t recorded_at,
                         const ChainHead& head) {
  const auto found = entries_.find(head.session);
  if (found == entries_.end()) return {};
  auto& [session, entry] = *found;
  const std::string& hash = head.head;
  // An earlier record is of a deleted session that had the same id.
  if (!entry.chain || recorded_at < entry.since || (hash == entry.checked && !hash.empty()))
    return {};

  const std::int64_t seq = std::max<std::int64_t>(head.events, 0) - 1;
  const auto event = TRY(SessionView(snapshot, session).Last({.from = seq, .to = seq}));
  const Findings findings = findings_.About(session);
  if (seq >= entry.chain->events) {
    findings.Add(entry.chain->events, FindingKind::kRewrittenSession, "its tail was cut: it has ",
                 entry.chain->events, " events, and had ", seq + 1, " at ", kStoreChain, " #",
                 recorded_at);
  } else if (!event || event->hash != hash) {
    findings.Add(seq, FindingKind::kRewrittenSession,
                 "its history up to here is not the one recorded at ", kStoreChain, " #",
                 recorded_at);
  } else if (entry.imported && seq + 1 < entry.chain->events) {
    findings.Add(seq + 1, FindingKind::kRewrittenSession, "it has grown since it was imported");
  } else {
    entry.checked = hash;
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
      findings.Add(0, FindingKind::kUnrecordedSession, "the store's chain has no record of it");
      continue;
    }
    const Chain chain = TRY(snapshot.Describe(session));
    entry->second.chain = chain;
    if (chain.sealed != entry->second.imported) {
      findings.Add(
          0, FindingKind::kUnrecordedSession, "it is recorded as ",
          chain.sealed ? "created here but marked as imported" : "imported but not sealed");
    }
  }
  for (const auto& [session, entry] : entries_) {
    if (entry.chain) continue;
    findings_.About(session).Add(std::nullopt, FindingKind::kMissingSession, "it is recorded at ",
                                 kStoreChain, " #", entry.since, ", and gone without a deletion");
  }
  return ScanRecordedHeads(snapshot, 0, [&](std::int64_t recorded_at, const ChainHead& head) {
    return CheckHead(snapshot, recorded_at, head);
  });
}

}  // namespace paddock
