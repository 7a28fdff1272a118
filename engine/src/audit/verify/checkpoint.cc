#include <algorithm>
#include <chrono>
#include <span>
#include <thread>

#include <paddock/audit.h>

#include "engine/src/core/core.h"
#include "events/src/base/json.h"

namespace paddock {
namespace {

// Returns the new head of the store's chain.
Result<std::string> RecordHeads(Writer& writer, std::span<const std::string> sessions,
                                const Actor& by) {
  Json heads = Json::array();
  for (const std::string& session : sessions) {
    const Result<Chain> chain = writer.Describe(session);
    if (!chain && chain.error().code == Code::kNotFound) continue;  // Deleted meanwhile.
    TRY(chain);
    heads.push_back({{"session", session}, {"events", chain->events}, {"head", chain->head}});
  }
  Transaction transaction(writer, std::string(kStoreChain));
  TRY(transaction.AppendBy(by, kStoreCheckpointEvent, {{"heads", std::move(heads)}}));
  return writer.Describe(kStoreChain).map([](const Chain& chain) { return chain.head; });
}

}  // namespace

Result<std::string> Audit::Checkpoint(const std::string& by) const {
  constexpr size_t kHeadsPerEvent = 1000;
  const Actor actor = core_->ActorFor(by);
  const std::vector<std::string> sessions =
      TRY(core_->Read([](const Snapshot& snapshot) { return snapshot.List(); }));
  for (std::span rest(sessions);;) {
    const auto batch = rest.first(std::min(rest.size(), kHeadsPerEvent));
    rest = rest.subspan(batch.size());
    auto head = core_->Write([&](Writer& writer) { return RecordHeads(writer, batch, actor); });
    if (!head || rest.empty()) return head;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));  // Other writers' turn.
  }
}

}  // namespace paddock
