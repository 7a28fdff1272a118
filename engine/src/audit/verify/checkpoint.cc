#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <span>
#include <thread>

#include <paddock/audit.h>

#include "engine/src/audit/verify/ledger.h"
#include "engine/src/core/core.h"
#include "events/src/base/json.h"

namespace paddock {
namespace {

// Where a checkpoint has to look.
struct Candidates {
  std::set<std::string> sessions;  // Those that may have changed since they were recorded.
  std::int64_t records_from = 0;   // The first event of the store's chain that may record one.
};

// What has changed since the last whole checkpoint, if the log says when that began.
Result<std::optional<Candidates>> ChangedSinceLastCheckpoint(const Snapshot& snapshot) {
  std::optional<std::int64_t> position;
  std::int64_t seq = 0;
  Fields fields;
  TRY(snapshot.Scan(kStoreChain, {.type = kStoreCheckpointEvent, .newest_first = true},
                    [&](const Event& event) {
                      if (fields.Read(event.data)) position = fields.Integer("position");
                      seq = event.seq;
                      return !position;
                    }));
  if (!position) return std::nullopt;

  Candidates candidates{.records_from = kEndOfLog};
  const std::vector<Change> changes = TRY(snapshot.ChangesSince(*position));
  for (const Change& change : changes) {
    if (change.session == kStoreChain) {
      candidates.records_from = std::min(candidates.records_from, change.first_seq);
    } else {
      candidates.sessions.insert(change.session);
    }
  }
  // A position that is not before its own checkpoint was counted in some other store.
  if (candidates.records_from > seq) return std::nullopt;
  return candidates;
}

// The sessions whose present head the store's chain does not hold.
Result<std::vector<std::string>> UnrecordedSessions(const Snapshot& snapshot) {
  std::optional<Candidates> candidates = TRY(ChangedSinceLastCheckpoint(snapshot));
  if (!candidates) {
    const std::vector<std::string> all = TRY(snapshot.List());
    candidates = Candidates{.sessions = {all.begin(), all.end()}};
  }
  std::map<std::string, std::string> recorded;
  TRY(ScanRecordedHeads(snapshot, candidates->records_from, [&](const Event&, const Fields& head) {
    recorded[head.Text("session")] = head.Text("head");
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
                                std::optional<std::int64_t> position, const Actor& by) {
  Json data = {{"heads", Json::array()}};
  for (const std::string& session : sessions) {
    const Result<Chain> chain = writer.Describe(session);
    if (!chain && chain.error().code == Code::kNotFound) continue;  // Deleted meanwhile.
    TRY(chain);
    data["heads"].push_back(
        {{"session", session}, {"events", chain->events}, {"head", chain->head}});
  }
  if (position) data["position"] = *position;
  Transaction transaction(writer, std::string(kStoreChain));
  TRY(transaction.AppendBy(by, kStoreCheckpointEvent, std::move(data)));
  return writer.Describe(kStoreChain).map([](const Chain& chain) { return chain.head; });
}

}  // namespace

Result<std::string> Audit::Checkpoint(const std::string& by) const {
  constexpr size_t kHeadsPerEvent = 1000;
  const Actor actor = core_->ActorFor(by);
  std::int64_t position = 0;
  const std::vector<std::string> sessions =
      TRY(core_->Read([&](const Snapshot& snapshot) -> Result<std::vector<std::string>> {
        position = TRY(snapshot.Position());
        return UnrecordedSessions(snapshot);
      }));
  for (std::span rest(sessions);;) {
    const auto batch = rest.first(std::min(rest.size(), kHeadsPerEvent));
    rest = rest.subspan(batch.size());
    // Only the last event has the position, so that an interrupted checkpoint is not built on.
    const auto whole_as_of = rest.empty() ? std::optional(position) : std::nullopt;
    auto head = core_->Write(
        [&](Writer& writer) { return RecordHeads(writer, batch, whole_as_of, actor); });
    if (!head || rest.empty()) return head;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));  // Other writers' turn.
  }
}

}  // namespace paddock
