#include "events/src/sqlite/state_directory.h"

#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/magic.h>
#include <sys/vfs.h>
#endif

#include <fcntl.h>

#include <array>
#include <cstdlib>

#include "events/src/base/fail.h"
#include "events/src/base/fd.h"
#include "events/src/base/io.h"

namespace paddock::sqlite {
namespace {

// SQLite's write-ahead log needs shared memory and working locks.
Status RequireLocalFilesystem([[maybe_unused]] const fs::path& directory) {
#ifdef __linux__
  constexpr auto kRemote = std::to_array<std::uint32_t>(
      {NFS_SUPER_MAGIC, SMB_SUPER_MAGIC, CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC, CEPH_SUPER_MAGIC,
       AFS_SUPER_MAGIC, AFS_FS_MAGIC, CODA_SUPER_MAGIC, V9FS_MAGIC});
  struct statfs filesystem = {};
  if (::statfs(directory.c_str(), &filesystem) == 0 &&
      Contains(kRemote, static_cast<std::uint32_t>(filesystem.f_type))) {
    return Fail(
        Code::kStorage, "the state directory ", directory,
        " is on a network filesystem, where the log could be corrupted; choose a local one");
  }
#endif
  return {};
}

}  // namespace

Status CreateLogFile(const fs::path& file) {
  if (struct stat status = {}; ::stat(file.c_str(), &status) == 0) {
    if (S_ISREG(status.st_mode) && status.st_size == 0) ::chmod(file.c_str(), 0600);
    return {};
  }
  const fs::path directory = file.parent_path();
  TRY(MakePrivateDirectories(directory));
  TRY(RequireLocalFilesystem(directory));
  std::error_code ignored;
  // A directory that holds anything else has other users, whose access is not ours to take.
  if (fs::is_empty(directory, ignored)) ::chmod(directory.c_str(), 0700);

  // Closing a descriptor of the log itself would drop the locks of this process's other engines.
  std::string draft = Cat(directory, "/new-XXXXXX");
  const bool drafted = static_cast<bool>(Fd(::mkostemp(draft.data(), O_CLOEXEC)));
  const bool exists = drafted && (::link(draft.c_str(), file.c_str()) == 0 || errno == EEXIST);
  const int cause = errno;
  if (drafted) ::unlink(draft.c_str());
  if (exists) return {};
  return Fail(Code::kStorage, "cannot create the log ", file, ": ", ErrnoText(cause),
              "; choose a state directory that you can write to");
}

Result<bool> InspectLogFile(const fs::path& file) {
  struct stat status = {};
  if (::stat(file.c_str(), &status) != 0) {
    if (errno == ENOENT) return false;
    return FailErrno(Code::kStorage, "cannot reach the log ", file);
  }
  // SQLite takes a file of one byte for an empty one.
  if (!S_ISREG(status.st_mode) || status.st_size == 1) {
    return Fail(Code::kCorruptLog, file,
                " is not a Paddock log; move it away or choose another state directory");
  }
  TRY(RequireLocalFilesystem(file.parent_path()));
  return true;
}

}  // namespace paddock::sqlite
