#include "engine/src/model/rules.h"

#include "sandbox/src/network/hosts.h"

namespace paddock {
namespace {

std::string RuleName(const ApprovalRule& rule) {
  if (rule.mode) return Cat("rule:mode=", *rule.mode);
  return rule.path.empty() ? Cat("rule:host=", rule.host) : Cat("rule:path=", rule.path);
}

// A rule that allows must hold the whole part; for one that rejects an overlap is enough.
bool MatchesPath(const ApprovalRule& rule, const fs::path& path, const SessionPolicy& session) {
  const ResolvedRoots& resolved = session.config.value.resolved;
  const auto root = resolved.find(rule.path);
  if (root == resolved.end()) return false;
  if (!rule.allow) return IsWithin(path, root->second) || IsWithin(root->second, path);
  if (!IsWithin(path, root->second)) return false;

  // A rule for a whole tree of projects says nothing about their hooks.
  const Site site = session.site();
  const Confinement rules = FileRules(Mode::kReadOnly, site, session.roots());
  return std::ranges::none_of(rules.protect, [&](const fs::path& kept) {
    const bool lifted =
        IsWithin(path, kept) || (IsWithin(kept, path) && !IsWithin(site.workspace, path));
    return lifted && !IsWithin(root->second, kept);
  });
}

bool MatchesHost(const ApprovalRule& rule, const std::string& host) {
  return HostCovers(rule.host, host) || (!rule.allow && HostCovers(host, rule.host));
}

}  // namespace

std::optional<Answer> AnswerByRule(const std::vector<ApprovalRule>& rules, const Widening& request,
                                   const SessionPolicy& session) {
  std::vector<std::function<bool(const ApprovalRule&)>> parts;
  if (request.mode) parts.emplace_back([&](const auto& rule) { return rule.mode == request.mode; });
  for (const fs::path& path : request.write_paths) {
    parts.emplace_back([&](const auto& rule) { return MatchesPath(rule, path, session); });
  }
  for (const std::string& host : request.hosts) {
    parts.emplace_back([&](const auto& rule) { return MatchesHost(rule, host); });
  }

  bool all_allowed = !parts.empty() && !request.network;
  std::vector<std::string> names;
  for (const auto& matches : parts) {
    bool allowed = false;
    for (const ApprovalRule& rule : rules) {
      if (!matches(rule)) continue;
      if (!rule.allow) return Answer{Outcome::kRejected, RuleName(rule)};
      if (!allowed && !Contains(names, RuleName(rule))) names.push_back(RuleName(rule));
      allowed = true;
    }
    all_allowed = all_allowed && allowed;
  }
  if (!all_allowed) return std::nullopt;
  return Answer{Outcome::kAllowedOnce, Join(names)};
}

}  // namespace paddock
