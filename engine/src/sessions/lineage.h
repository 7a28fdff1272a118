// What a session shares with its ancestors: a tenant, and limits.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/src/runtime/settings.h"
#include "events/src/base/fair_queue.h"

namespace paddock {

// A session that sets or narrows limits, which then hold for it and its descendants together.
struct LimitedTree {
  std::string session;
  std::string key;      // Unlike the id, it does not pass to a new session after a deletion.
  TenantLimits limits;  // Without those that it only inherits.

  std::optional<std::int64_t> Find(TenantLimit limit) const;
  LimitGroup AsGroup() const;
};

// Those that a session lies in, outermost first.
using LimitedTrees = std::vector<LimitedTree>;

// Reads nothing for a session without limits.
[[nodiscard]] Result<LimitedTrees> LoadLimitedTrees(const Snapshot& snapshot, const Header& header);

std::vector<Quota> SlotQuotas(const LimitedTrees& trees);
std::vector<LimitGroup> LimitGroups(const LimitedTrees& trees);

// Session::tenant. An import is a tenant of its own, and so is a session whose header is damaged.
[[nodiscard]] Result<std::string> FindTenant(const Snapshot& snapshot, std::string id);

// Innermost first, up to `tenant`. Reads nothing for the tenant's own children.
[[nodiscard]] Result<std::vector<std::string>> LoadAncestors(const Snapshot& snapshot,
                                                             const Header& header,
                                                             const std::string& tenant);

// The workspaces, homes and scratch directories of a session and its descendants.
[[nodiscard]] Result<std::vector<fs::path>> DirectoriesOfTree(const Settings& settings,
                                                              const Snapshot& snapshot,
                                                              const std::string& id);

}  // namespace paddock
