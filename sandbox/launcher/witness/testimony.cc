#include "sandbox/launcher/witness/testimony.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>

#include "sandbox/launcher/system.h"
#include "sandbox/launcher/witness/noise.h"

namespace paddock::launcher {
namespace {

std::int64_t NowBy(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return Nanoseconds(now);
}

}  // namespace

Testimony::Testimony(const Plan& plan) : plan_(plan), began_ns_(NowBy(CLOCK_REALTIME_COARSE)) {}

bool Testimony::MayChange(const std::string& path) const {
  return RuleAt(plan_.rules, path).access == Access::kWrite;
}

bool Testimony::MayRelink(const std::string& path) const {
  const Rule& rule = RuleAt(plan_.rules, path);
  return rule.access == Access::kWrite && rule.path != path;
}

// A file outside the workspace may have another name within it.
bool Testimony::IsNews(const std::string& path) const {
  return (HasJournal() && !path.empty()) || WouldList(path);
}

void Testimony::JournalAttempt(Op op, const std::string& path) {
  const bool first =
      Holds(plan_.workspace, path) && JournalOnce(JournalMark::kPath, path) && !forgot_records_;
  // A file that came with a directory is known by its ctime, which any of its names can change.
  const bool shared = op == Op::kWrite || op == Op::kMetadata || moved_tree_;
  struct stat status{};
  if (!(first || shared) || ::lstat(path.c_str(), &status) != 0 || S_ISDIR(status.st_mode)) return;
  if (shared && status.st_nlink > 1) JournalOnce(JournalMark::kInode, Cat(status.st_ino));
  if (first && Nanoseconds(status.st_ctim) >= began_ns_)
    JournalOnce(JournalMark::kEdited, Cat(Nanoseconds(status.st_mtim), ' ', path));
}

void Testimony::Linked(const std::string& path) {
  if (struct stat status{}; moved_tree_ && ::lstat(path.c_str(), &status) == 0)
    JournalOnce(JournalMark::kInode, Cat(status.st_ino));
}

bool Testimony::JournalOnce(JournalMark mark, const std::string& text) {
  // No limit of the command's covers the journal, on the disk or in its reader's memory.
  constexpr size_t kMostCost = 128 << 20;
  constexpr size_t kLeastRecordCost = 64;
  constexpr size_t kMostRemembered = 50'000;
  if (journal_cost_ > kMostCost) return false;
  if (journalled_.size() == kMostRemembered) {
    journalled_.clear();
    forgot_records_ = true;
  }
  if (!journalled_.insert(std::hash<std::string>()(text) + static_cast<size_t>(mark)).second)
    return false;
  journal_cost_ += std::max(text.size(), kLeastRecordCost);
  Journal(journal_cost_ > kMostCost ? JournalMark::kBlind : mark, text);
  return true;
}

void Testimony::Missed() {
  if (!std::exchange(missed_, true)) Journal(JournalMark::kBlind);
}

bool Testimony::WouldList(const std::string& path) const {
  if (!plan_.witness || path.empty()) return false;
  const bool inside = Holds(plan_.workspace, path);
  if (!inside && (Holds(plan_.scratch, path) || Holds("/dev/pts", path))) return false;
  if (!inside && !RuleAt(plan_.rules, path).source.empty()) return false;  // A private /tmp.
  const size_t listed = inside ? changed_in_workspace_ : changed_.size() - changed_in_workspace_;
  return listed <= kMaxChangedPaths && !Contains(changed_, path);
}

void Testimony::Attempted(const Caller& caller, Op op, const std::string& path, bool allowed) {
  if (!allowed) {
    if (!plan_.witness || IsNoise(caller, op, path)) return;
    Denied(op, path);
  }
  if (allowed && HasJournal()) JournalAttempt(op, path);
  const bool inside = Holds(plan_.workspace, path);
  if (!(allowed || inside) || !WouldList(path)) return;
  changed_.push_back(path);
  if (inside) ++changed_in_workspace_;
}

void Testimony::Moved(const std::string& from, const std::string& to) {
  struct stat status{};
  if (HasJournal() && !to.empty() && MayRelink(from) && MayRelink(to) &&
      ::lstat(from.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
    for (const std::string* const path : {&from, &to}) {
      if (!Holds(plan_.workspace, *path) && !Holds(*path, plan_.workspace)) continue;
      JournalOnce(JournalMark::kTree, Cat(NowBy(CLOCK_REALTIME), ' ', *path));
      moved_tree_ = true;
    }
  }
  if (moved_directory_ || changed_.size() > kMaxChangedPaths) return;
  moved_directory_ = (Contains(changed_, from) || Contains(changed_, to)) &&
                     ::lstat(from.c_str(), &status) == 0 &&
                     (S_ISDIR(status.st_mode) || S_ISLNK(status.st_mode));
}

void Testimony::Denied(Op op, const std::string& target) {
  if (denials_cut_ || Contains(denied_, std::pair(op, target))) return;
  if (denied_.size() == kMaxDenialReports) {
    denials_cut_ = true;
    return Send({Notice::Kind::kDenialsCut});
  }
  denied_.emplace_back(op, target);
  Send({Notice::Kind::kDenied, static_cast<int>(op), target});
}

void Testimony::MeantADirectory(const std::string& path) {
  if (denied_.empty() || denied_.back().second != path || denied_.size() == directories_told_)
    return;
  directories_told_ = denied_.size();
  Send({Notice::Kind::kDeniedDirectory, 0, path});
}

void Testimony::Finish() {
  const bool too_many = changed_.size() > kMaxChangedPaths;
  if (too_many) {  // Temporary files must not crowd out the work.
    std::ranges::stable_partition(
        changed_, [&](const std::string& path) { return Holds(plan_.workspace, path); });
    changed_.resize(kMaxChangedPaths);
  }
  for (const std::string& path : changed_) Send({Notice::Kind::kChanged, 0, path});
  if (moved_directory_) Send({Notice::Kind::kMovedDirectory});
  if (too_many || missed_) Send({Notice::Kind::kChangesCut});
}

bool Permitted(const Plan& plan, const std::string& path, int mode) {
  // The kernel looks at a read-only mount last, and under bwrap that mount is the sandbox's own.
  return ::faccessat(AT_FDCWD, path.c_str(), mode, AT_EACCESS) == 0 ||
         (errno == EROFS && plan.barrier == Barrier::kMounts);
}

}  // namespace paddock::launcher
