#include "engine/src/sessions/store_chain.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

namespace paddock {
namespace {

// Where a checkpoint has to look.
struct CheckpointScope {
  std::set<std::string> sessions;  // Those that may have changed since they were recorded.
  std::int64_t records_from = 0;   // The first event of the store's chain that may record one.
};

// What has changed since the last whole checkpoint, if the log says when that began.
Result<std::optional<CheckpointScope>> ChangedSinceLastCheckpoint(const Snapshot& snapshot) {
  Cursor cursor;
  std::int64_t seq = 0;
  TRY(snapshot.Scan(kStoreChain, {.type = record::StoreCheckpoint::kType, .newest_first = true},
                    [&](const Event& event) {
                      if (auto last = ReadRecord<record::StoreCheckpoint>(event))
                        cursor = last->cursor;
                      seq = event.seq;
                      return cursor.empty();
                    }));
  if (cursor.empty()) return std::nullopt;
  // A cursor that cannot be read, or is not before its own checkpoint, is some other store's.
  const Result<std::vector<SessionChange>> changes = snapshot.ChangesSince(cursor);
  if (!changes) return std::nullopt;
  CheckpointScope candidates{.records_from = kEndOfLog};
  for (const SessionChange& change : *changes) {
    if (change.session == kStoreChain) {
      candidates.records_from = std::min(candidates.records_from, change.first_seq);
    } else {
      candidates.sessions.insert(change.session);
    }
  }
  if (candidates.records_from > seq) return std::nullopt;
  return candidates;
}

// The sessions whose present head the store's chain does not hold.
Result<std::vector<std::string>> UnrecordedSessions(const Snapshot& snapshot) {
  std::optional<CheckpointScope> candidates = TRY(ChangedSinceLastCheckpoint(snapshot));
  if (!candidates) {
    const std::vector<std::string> all = TRY(snapshot.List());
    candidates = CheckpointScope{.sessions = {all.begin(), all.end()}};
  }
  std::map<std::string, std::string> recorded;
  TRY(ScanRecordedHeads(snapshot, candidates->records_from, [&](std::int64_t, const ChainHead& at) {
    recorded[at.session] = at.head;
    return Status();
  }));
  std::vector<std::string> unrecorded;
  for (const std::string& session : candidates->sessions) {
    const Chain chain = TRY(snapshot.Describe(session));
    if (chain.head != recorded[session]) unrecorded.push_back(session);
  }
  return unrecorded;
}

// Returns the new head of the store's chain.
Result<std::string> RecordHeads(Writer& writer, std::span<const std::string> sessions,
                                record::StoreCheckpoint checkpoint) {
  for (const std::string& session : sessions) {
    const Result<ChainHead> head = HeadOf(writer, session);
    if (!head && head.error().code == Code::kNotFound) continue;  // Deleted meanwhile.
    TRY(head);
    checkpoint.heads.push_back(*head);
  }
  TRY(AppendToStoreChain(writer, std::move(checkpoint)));
  return writer.Describe(kStoreChain).map([](const Chain& chain) { return chain.head; });
}

}  // namespace

Result<ChainHead> HeadOf(const Snapshot& snapshot, const std::string& session) {
  const Chain chain = TRY(snapshot.Describe(session));
  return ChainHead{session, chain.events, chain.head};
}

Status AppendToStoreChain(Writer& writer, Record record) {
  TRY(Transaction(writer, kStoreChain).Append(std::move(record)));
  return {};
}

Status ScanRecordedHeads(const Snapshot& snapshot, std::int64_t from, const HeadVisitor& visit) {
  return snapshot.Scan(kStoreChain, {.from = from}, [&](const Event& event) -> Result<bool> {
    const auto each = Overloaded{
        [&](const record::StoreCreated& created) { return visit(event.seq, created.chain); },
        [&](const record::StoreImported& imported) { return visit(event.seq, imported.chain); },
        [&](const record::StoreCheckpoint& checkpoint) -> Status {
          for (const ChainHead& head : checkpoint.heads) TRY(visit(event.seq, head));
          return {};
        },
        [](const auto&) { return Status(); }};
    TRY(std::visit(each, ReadRecord(event).value_or(Record())));
    return true;
  });
}

Result<std::string> Checkpoint(Log& log, const Actor& by) {
  constexpr size_t kHeadsPerEvent = 1000;
  Cursor cursor;
  const std::vector<std::string> sessions =
      TRY(log.Read([&](const Snapshot& snapshot) -> Result<std::vector<std::string>> {
        cursor = TRY(snapshot.CursorHere());
        return UnrecordedSessions(snapshot);
      }));
  for (std::span rest(sessions);; YieldToOtherWriters()) {
    const auto batch = rest.first(std::min(rest.size(), kHeadsPerEvent));
    rest = rest.subspan(batch.size());
    // Only the last event has the cursor, so that an interrupted checkpoint is not built on.
    const record::StoreCheckpoint checkpoint{.cursor = rest.empty() ? cursor : "", .actor = by};
    auto head = log.Write({{std::string(kStoreChain)}, {batch.begin(), batch.end()}},
                          [&](Writer& writer) { return RecordHeads(writer, batch, checkpoint); });
    if (!head || rest.empty()) return head;
  }
}

}  // namespace paddock
