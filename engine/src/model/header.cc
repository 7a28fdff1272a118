#include "engine/src/model/header.h"

#include "events/src/base/utf8.h"
#include "sandbox/src/policy/access.h"

namespace paddock {
namespace {

std::string ExcessOfRoots(const Site& outer, const Site& inner, const Roots& roots) {
  const Confinement limit = FileRules(Mode::kWorkspaceWrite, outer, roots);
  const auto has = [&](const fs::path& path, Access needed) {
    return (IsWithinAny(path, limit.writable) || IsWithinAny(path, limit.readable)) &&
           AccessAt(limit, path) >= needed;
  };
  for (const fs::path& path : inner.read) {
    if (!Contains(outer.read, path) && !has(path, Access::kRead)) return Cat("it may read ", path);
  }
  std::vector<fs::path> written = inner.write;
  if (inner.home != outer.home) written.push_back(inner.home);
  for (const fs::path& path : written) {
    if (!Contains(outer.write, path) && !has(path, Access::kWrite))
      return Cat("it may write to ", path);
  }
  return {};
}

}  // namespace

Header Moved(Header header, const record::SessionMoved& moved) {
  header.machine = moved.machine;
  header.site.workspace = moved.workspace;
  header.site.git_dir = moved.git_dir;
  header.site.protect = moved.protect;
  header.site.hide = moved.hide;
  header.site.bounds = moved.bounds;
  return header;
}

record::SessionMoved Rebased(const Site& site, const fs::path& from, const fs::path& to) {
  const auto rebase = [&](fs::path& path) {
    if (IsWithin(path, from)) path = Normal(to / path.lexically_relative(from));
  };
  record::SessionMoved moved{{},           site.workspace, site.git_dir,
                             site.protect, site.hide,      site.bounds};
  if (from == to) return moved;
  if (!IsWithin(site.git_dir, from)) moved.git_dir.clear();  // Nothing says that it came along.
  rebase(moved.workspace);
  rebase(moved.git_dir);
  std::ranges::for_each(moved.protect, rebase);
  std::ranges::for_each(moved.hide, rebase);
  // The rest are `write` roots, which stay.
  if (!moved.bounds.empty()) rebase(moved.bounds.front());
  return moved;
}

std::string ExcessOver(const Header& source, const Header& heir, const Roots& roots) {
  const Site& outer = source.site;
  const Site& inner = heir.site;
  if (outer.isolated && (!inner.isolated || inner.bounds != outer.bounds))
    return "it is not isolated";
  if (outer.isolated && inner.image != outer.image) return "it has another image";
  for (const auto& [name, value] : outer.env) {
    const auto kept = inner.env.find(name);
    if (kept == inner.env.end() || kept->second != value)
      return Cat("it changes the variable ", name);
  }
  for (const auto& [limit, most] : source.limits) {
    const auto kept = heir.limits.find(limit);
    if (kept == heir.limits.end() || kept->second > most)
      return Cat("its ", limit, " is above ", most);
  }
  return ExcessOfRoots(outer, inner, roots);
}

Status CheckFeatures(const Header& header) {
  for (const std::string& feature : header.features) {
    if (feature == kTenancyFeature || feature == kHistoryFeature) continue;
    return Fail(Code::kUnsupportedVersion, "the session ", header.id, " requires the feature \"",
                FirstChars(feature, 80), "\", which this release lacks; upgrade Paddock");
  }
  return {};
}

Status CheckStaysIsolated(const Header& header, const Policy& policy) {
  if (!header.site.isolated || policy.mode != Mode::kDangerFullAccess) return {};
  return Fail(Code::kInvalidArguments, "the session ", header.id,
              " is isolated, and so never has danger-full-access; choose a narrower mode");
}

}  // namespace paddock
