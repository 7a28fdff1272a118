#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "sandbox/launcher/journal.h"
#include "sandbox/launcher/protocol.h"
#include "sandbox/launcher/witness/caller.h"

namespace paddock::launcher {

// What the policy says of a path, and what has been reported so far. Reports nothing twice,
// nothing beyond the limits, and nothing at all with the witness off.
class Testimony {
 public:
  explicit Testimony(const Plan& plan);

  const Plan& plan() const { return plan_; }

  // Whether the file's content and metadata may change.
  bool MayChange(const std::string& path) const;
  // Whether the name may be made, removed or renamed. That of a root may not.
  bool MayRelink(const std::string& path) const;

  // Whether an allowed attempt on `path` would be reported or journalled, and so is worth a closer
  // look.
  bool IsNews(const std::string& path) const;

  // An attempt that nothing but the policy could stop.
  void Attempted(const Caller& caller, Op op, const std::string& path, bool allowed);

  void Denied(Op op, const std::string& target);
  // If the last denial was of `path`, says that it was to be a directory.
  void MeantADirectory(const std::string& path);

  // Follows an attempt to give the file at `from` the name `to`, or to remove it if that is empty.
  void Moved(const std::string& from, const std::string& to = {});

  // Follows an attempt to give the file at `path` another name as well.
  void Linked(const std::string& path);

  // An attempt whose path could not be read.
  void Missed();

  // Reports the changed paths. Waking the engine for each would slow the command.
  void Finish();

 private:
  bool WouldList(const std::string& path) const;
  void JournalAttempt(Op op, const std::string& path);
  // Returns whether the record was new.
  bool JournalOnce(JournalMark mark, const std::string& text);

  const Plan& plan_;
  const std::int64_t began_ns_;                 // By the clock that stamps files.
  std::unordered_set<std::size_t> journalled_;  // Hashes of the latest records.
  std::size_t journal_cost_ = 0;
  bool forgot_records_ = false;
  bool moved_tree_ = false;
  // Up to one more than the limit from the workspace, and as many from elsewhere.
  std::vector<std::string> changed_;
  std::size_t changed_in_workspace_ = 0;
  bool missed_ = false;
  bool moved_directory_ = false;
  std::vector<std::pair<Op, std::string>> denied_;
  std::size_t directories_told_ = 0;  // How many denials there were at the last such notice.
  bool denials_cut_ = false;
};

// Whether the command's user could do `mode` (as for access) to `path` outside the sandbox.
bool Permitted(const Plan& plan, const std::string& path, int mode);

}  // namespace paddock::launcher
