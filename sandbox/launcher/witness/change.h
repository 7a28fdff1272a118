#pragma once

#include <sys/stat.h>

#include <array>
#include <ctime>
#include <optional>
#include <string>

#include "sandbox/launcher/protocol.h"
#include "sandbox/launcher/witness/caller.h"

namespace paddock::launcher {

// A change of metadata, copied out of its caller so that it cannot alter while it is judged.
class Change {
 public:
  // Sets errno when the arguments cannot be read.
  static std::optional<Change> Read(const Caller& caller);

  // In these, `file` is a descriptor for the object, and the result is an error number or 0.

  // Why the change would fail outside the sandbox too.
  int Obstacle(const Plan& plan, int file, const struct stat& status) const;
  int Apply(int file, const struct stat& status) const;

  // Whether the file would be as it was.
  bool IsIdle(const struct stat& status) const;

 private:
  enum class Kind { kMode, kOwner, kTimes, kSetXattr, kRemoveXattr, kFileAttributes, kIoctl };

  bool ReadTimes(const Caller& caller, std::uint64_t address);
  bool ReadXattr(const Caller& caller, int first);
  bool ReadValue(const Caller& caller, std::uint64_t address, std::uint64_t size);

  Kind kind_ = Kind::kMode;
  mode_t mode_ = 0;
  uid_t user_ = 0;
  gid_t group_ = 0;
  std::array<timespec, 2> times_{{{0, UTIME_NOW}, {0, UTIME_NOW}}};
  std::string name_;
  std::string value_;
  unsigned request_ = 0;  // An ioctl, or the flags of setxattr.
};

}  // namespace paddock::launcher
