#include "engine/src/sessions/lineage.h"

#include "engine/src/sessions/describe.h"

namespace paddock {
namespace {

Result<Header> LoadHeader(const Snapshot& snapshot, const std::string& id) {
  SessionPolicy policy = TRY(LoadHeaderAndLock(SessionView(snapshot, id)));
  return std::move(policy.header.value);
}

}  // namespace

std::optional<std::int64_t> LimitedTree::Find(TenantLimit limit) const {
  const auto found = limits.find(limit);
  return found == limits.end() ? std::nullopt : std::optional(found->second);
}

LimitGroup LimitedTree::AsGroup() const {
  using enum TenantLimit;
  return {key, Find(kMemoryMb), Find(kTasks), Find(kCpuPercent)};
}

Result<LimitedTrees> LoadLimitedTrees(const Snapshot& snapshot, const Header& header) {
  LimitedTrees trees;
  Header inner = header;
  for (int depth = 0; !inner.limits.empty() && depth <= kDeepestChild; ++depth) {
    Header outer;
    if (inner.parent) outer = TRY(LoadHeader(snapshot, *inner.parent));
    std::erase_if(inner.limits, [&](const auto& limit) { return Contains(outer.limits, limit); });
    if (!inner.limits.empty()) {
      trees.insert(trees.begin(), {inner.id, inner.site.scratch.filename(), inner.limits});
    }
    inner = std::move(outer);
  }
  return trees;
}

std::vector<Quota> SlotQuotas(const LimitedTrees& trees) {
  std::vector<Quota> quotas;
  for (const LimitedTree& tree : trees) {
    if (const auto most = tree.Find(TenantLimit::kRunningCalls))
      quotas.push_back({tree.key, static_cast<size_t>(*most)});
  }
  return quotas;
}

std::vector<LimitGroup> LimitGroups(const LimitedTrees& trees) {
  std::vector<LimitGroup> groups;
  for (const LimitedTree& tree : trees) {
    LimitGroup group = tree.AsGroup();
    if (group.memory_mb || group.tasks || group.cpu_percent) groups.push_back(std::move(group));
  }
  return groups;
}

Result<std::string> FindTenant(const Snapshot& snapshot, std::string id) {
  const Chain chain = TRY(FindSession(snapshot, id));
  for (int depth = 0; !chain.sealed && depth < kDeepestChild; ++depth) {
    const Result<Header> header = LoadHeader(snapshot, id);
    if (!header && header.error().code == Code::kStorage) return tl::unexpected(header.error());
    if (!header || !header->parent) break;
    id = *header->parent;
  }
  return id;
}

Result<std::vector<std::string>> LoadAncestors(const Snapshot& snapshot, const Header& header,
                                               const std::string& tenant) {
  std::vector<std::string> ancestors;
  for (auto next = header.parent; next && std::ssize(ancestors) < kDeepestChild;) {
    if (ancestors.emplace_back(*next) == tenant) break;
    const Result<Header> outer = LoadHeader(snapshot, *next);
    if (!outer && outer.error().code == Code::kStorage) return tl::unexpected(outer.error());
    next = outer ? outer->parent : std::nullopt;
  }
  return ancestors;
}

Result<std::vector<fs::path>> DirectoriesOfTree(const Settings& settings, const Snapshot& snapshot,
                                                const std::string& id) {
  const std::vector<std::string> tree = TRY(SessionTree(snapshot, id));
  std::vector<fs::path> directories;
  for (const std::string& session : tree) {
    const Chain chain = TRY(snapshot.Describe(session));
    if (chain.sealed) continue;  // An import may name any parent, and any path.
    const Header header = TRY(LoadHeader(snapshot, session));
    directories.push_back(header.site.workspace);
    directories.push_back(settings.scratch_root() / header.site.scratch.filename());
    if (!header.site.home.empty()) directories.push_back(header.site.home);
  }
  return directories;
}

}  // namespace paddock
