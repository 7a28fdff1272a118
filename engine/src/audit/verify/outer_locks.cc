#include "engine/src/audit/verify/outer_locks.h"

#include <limits>

#include "engine/src/model/session_policy.h"

namespace paddock {

Result<const OuterLocks::Chains::value_type*> OuterLocks::Load(const std::string& name) {
  const auto [entry, is_new] = loaded_.try_emplace(name);
  if (!is_new) return &*entry;
  const SessionView log(snapshot_, name);
  const bool store = name == kStoreChain;
  const Result<SessionPolicy> policy = store ? SessionPolicy() : LoadHeaderAndLock(log);
  // A missing or damaged ancestor has findings of its own.
  if (!policy) return &*entry;
  Locks& locks = entry->second;
  locks.parent = policy->header.value.parent;
  const Query query{.type = store ? record::StoreLocked::kType : record::SessionLocked::kType,
                    .from = policy->header.seq};
  TRY(log.Scan(query, [&](const Event& lock) -> Result<bool> {
    std::int64_t& end = locks.spans[lock.time] = std::numeric_limits<std::int64_t>::max();
    TRY(log.Scan({.type = store ? record::StoreUnlocked::kType : record::SessionUnlocked::kType,
                  .from = lock.seq},
                 [&](const Event& unlock) {
                   end = unlock.time;
                   return false;
                 }));
    return true;
  }));
  return &*entry;
}

Status OuterLocks::Select(const std::string& session) {
  const auto* const store = TRY(Load(std::string(kStoreChain)));
  selected_ = {store};
  const auto* chain = TRY(Load(session));
  for (int depth = 0; chain->second.parent && depth < kDeepestChild; ++depth) {
    chain = TRY(Load(*chain->second.parent));
    selected_.push_back(chain);
  }
  return {};
}

const std::string* OuterLocks::HolderAt(std::int64_t time) const {
  for (const auto* const chain : selected_) {
    const auto& spans = chain->second.spans;
    const auto later = spans.lower_bound(time);
    if (later != spans.begin() && time < std::prev(later)->second) return &chain->first;
  }
  return nullptr;
}

}  // namespace paddock
