#include "sandbox/launcher/witness/shortcuts.h"

#include <fcntl.h>

#include "sandbox/launcher/system.h"

namespace paddock::launcher {

std::string HandleOf(pid_t thread, int descriptor) {
  return Cat("/proc/", thread, descriptor == AT_FDCWD ? "/cwd" : Cat("/fd/", descriptor));
}

// A link in /proc, even one that is held open, is read afresh each time. Looking it up costs more.
// To remember what it holds, chdir would have to be trapped; but a trapped call can fail with
// EINTR, and a dash script with background jobs would then go on in the wrong directory.
std::optional<std::string_view> Shortcuts::Target(pid_t thread, int descriptor) {
  const auto read = [this] {
    return ::readlinkat(link_.get(), "", buffer_.data(), buffer_.size());
  };
  // This fails if the number has passed to another thread.
  ssize_t size = thread == thread_ && descriptor == descriptor_ ? read() : -1;
  if (size < 0) {
    thread_ = thread;
    descriptor_ = descriptor;
    link_ = Fd(::open(HandleOf(thread, descriptor).c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (link_) size = read();
  }
  if (size < 0) return std::nullopt;
  return std::string_view(buffer_.data(), size);
}

bool Shortcuts::WasFreeOfLinks(std::string_view directory) {
  if (directory == link_free_) return true;
  if (!OpenWithoutLinks(std::string(directory))) return errno == ENOENT;
  link_free_ = directory;
  return true;
}

}  // namespace paddock::launcher
