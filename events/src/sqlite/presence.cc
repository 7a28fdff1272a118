#include "events/src/sqlite/presence.h"

#include <fcntl.h>

#include <charconv>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"

namespace paddock::sqlite {
namespace {

struct flock ByteNamed(std::string_view name) {
  struct flock byte = {};
  byte.l_type = F_WRLCK;
  byte.l_whence = SEEK_SET;
  byte.l_len = 1;
  std::from_chars(name.data(), name.data() + name.size(), byte.l_start, 16);
  return byte;
}

}  // namespace

Result<Presence> Presence::Announce(const fs::path& file) {
  Presence presence;
  presence.name_ = RandomHex(7);
  presence.file_.Reset(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  // The lock belongs to this descriptor and not to the process, so engines can share a process.
  struct flock byte = ByteNamed(presence.name_);
  if (!presence.file_ || ::fcntl(presence.file_.get(), F_OFD_SETLK, &byte) != 0) {
    return Fail(Code::kStorage, "cannot lock ", file, ": ", ErrnoText(errno),
                "; check the owner and mode of the state directory");
  }
  return presence;
}

Presence Presence::Observe(const fs::path& file) {
  Presence presence;
  presence.file_.Reset(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW));
  return presence;
}

bool Presence::IsHeld(std::string_view name) const {
  if (!file_ || name.empty()) return false;
  struct flock byte = ByteNamed(name);
  return name == name_ || ::fcntl(file_.get(), F_OFD_GETLK, &byte) != 0 || byte.l_type != F_UNLCK;
}

}  // namespace paddock::sqlite
