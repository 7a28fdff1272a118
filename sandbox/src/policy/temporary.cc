#include "sandbox/src/policy/temporary.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "events/src/base/crypto.h"
#include "sandbox/src/policy/access.h"

namespace paddock {
namespace {

// Anyone may have put something else there.
bool IsOwnLinkTo(const fs::path& link, const fs::path& target) {
  struct stat status{};
  std::error_code error;
  return ::lstat(link.c_str(), &status) == 0 && status.st_uid == ::geteuid() &&
         fs::read_symlink(link, error) == target;
}

}  // namespace

fs::path TemporaryDirectory(const Confinement& confinement) {
  return confinement.scratch.empty() ? confinement.scratch : confinement.scratch / "tmp";
}

fs::path TmpdirLink(const fs::path& scratch) {
  return "/var/tmp/paddock-" + Sha256({scratch.native()}).substr(0, 16);
}

TmpdirName::TmpdirName(const Confinement& confinement) : path_(TemporaryDirectory(confinement)) {
  if (path_.native().size() <= kLongestTmpdir) return;
  const fs::path link = TmpdirLink(confinement.scratch);
  if (AccessAt(confinement, link) == Access::kHidden) return;

  // This waits only while the last holder removes the link.
  Fd scratch(::open(confinement.scratch.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!scratch || TEMP_FAILURE_RETRY(::flock(scratch.get(), LOCK_SH)) != 0) return;
  const fs::path& target = confinement.scratch;
  if (::symlink(target.c_str(), link.c_str()) != 0 && !IsOwnLinkTo(link, target)) return;
  path_ = link / path_.filename();
  scratch_ = std::move(scratch);
}

TmpdirName::~TmpdirName() {
  if (!scratch_) return;
  if (::flock(scratch_.get(), LOCK_EX | LOCK_NB) == 0) ::unlink(path_.parent_path().c_str());
  ::flock(scratch_.get(), LOCK_UN);  // Closing is not enough if the host has forked meanwhile.
}

}  // namespace paddock
