#include "sandbox/launcher/witness/record.h"

#include <fcntl.h>

#include "sandbox/launcher/system.h"
#include "sandbox/launcher/witness/noise.h"

namespace paddock::launcher {

bool Record::MayChange(const std::string& path) const {
  return RuleAt(plan_.rules, path).access == Access::kWrite;
}

bool Record::MayRelink(const std::string& path) const {
  const Rule& rule = RuleAt(plan_.rules, path);
  return rule.access == Access::kWrite && rule.path != path;
}

bool Record::IsNews(const std::string& path) const {
  return plan_.witness && changed_.size() < kMaxChangedPaths && Holds(plan_.workspace, path) &&
         !Contains(changed_, path);
}

void Record::Attempted(const Caller& caller, Op op, const std::string& path, bool allowed) {
  if (!allowed) {
    if (!plan_.witness || IsNoise(caller, op, path)) return;
    Denied(op, path);
  }
  if (IsNews(path)) changed_.push_back(path);
}

void Record::Denied(Op op, const std::string& target) {
  if (denied_.size() == kMaxDenialReports || Contains(denied_, std::pair(op, target))) return;
  denied_.emplace_back(op, target);
  Send({Report::Kind::kDenied, static_cast<int>(op), target});
}

void Record::Finish() const {
  for (const std::string& path : changed_) Send({Report::Kind::kChanged, 0, path});
}

bool Permitted(const Plan& plan, const std::string& path, int mode) {
  // The kernel looks at a read-only mount last, and under bwrap that mount is the sandbox's own.
  return ::faccessat(AT_FDCWD, path.c_str(), mode, AT_EACCESS) == 0 ||
         (errno == EROFS && plan.barrier == Barrier::kMounts);
}

}  // namespace paddock::launcher
