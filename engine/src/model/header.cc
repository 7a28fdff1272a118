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
    if (feature == kTenancyFeature) continue;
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
