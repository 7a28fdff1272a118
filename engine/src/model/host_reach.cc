#include "engine/src/model/host_reach.h"

#include "events/src/mask/mask.h"
#include "sandbox/src/policy/access.h"

namespace paddock {

HostReach::HostReach(const SessionPolicy& session) : roots_(session.roots()) {
  Confinement all = FileRules(Mode::kWorkspaceWrite, session.site(), roots_);
  rules_ = {.mode = Mode::kWorkspaceWrite,
            .workspace = all.workspace,
            .scratch = all.scratch,
            .writable = {all.scratch, all.workspace},
            .protect = std::move(all.protect),
            .hide = std::move(all.hide)};
}

Status HostReach::Check(FileOp op, const fs::path& path) const {
  if (!IsWithinAny(path, rules_.writable)) {
    return Fail(Code::kNotReadable, "leads outside the session's workspace and scratch directory");
  }
  const Access access = AccessAt(rules_, path);
  if (access == Access::kHidden) return Fail(Code::kNotReadable, "is hidden by `sandbox.hide`");
  if (!ChangesFiles(op)) return {};
  if (access != Access::kWrite)
    return Fail(Code::kFsSandboxDenied, "is protected by `sandbox.protect`");
  if (op == FileOp::kDelete && Contains(rules_.writable, path))
    return Fail(Code::kFsSandboxDenied, "is the session's own directory");
  // The workspace of a read-only session may hold these.
  if (!IsWithin(path, rules_.scratch) && !CheckNotExposing(path, roots_))
    return Fail(Code::kStateExposed, "is or holds the engine's state or configuration");
  return {};
}

record::HostFileUse HostReach::RecordOf(FileOp op, const fs::path& path) const {
  const FileArea area = IsWithin(path, rules_.scratch) ? FileArea::kScratch : FileArea::kWorkspace;
  return {.op = op, .area = area, .path = MaskText(path.lexically_relative(RootOf(area)).native())};
}

fs::path HostReach::PathOf(const record::HostFileUse& use) const {
  return Normal(RootOf(use.area) / use.path);
}

const fs::path& HostReach::RootOf(FileArea area) const {
  return area == FileArea::kScratch ? rules_.scratch : rules_.workspace;
}

}  // namespace paddock
