#include "sandbox/launcher/witness/shortcuts.h"

#include <fcntl.h>

#include "sandbox/launcher/system.h"

namespace paddock::launcher {
namespace {

constexpr std::chrono::milliseconds kLongestMemory{2};

}  // namespace

std::string HandleOf(pid_t thread, int descriptor) {
  return Cat("/proc/", thread, descriptor == AT_FDCWD ? "/cwd" : Cat("/fd/", descriptor));
}

// A link in /proc, even one that is held open, is read afresh each time. Looking it up costs more.
std::optional<std::string_view> Shortcuts::Target(pid_t thread, int descriptor) {
  const auto read = [this] {
    return ::readlinkat(link_.get(), "", buffer_.data(), buffer_.size());
  };
  working_directory_.reset();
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

// Trapping chdir tells when a working directory changes. To know the same of a descriptor, every
// close or every opening of a directory would have to be trapped.
std::optional<std::string_view> Shortcuts::RecentTarget(pid_t thread, int descriptor) {
  if (descriptor != AT_FDCWD) return Target(thread, descriptor);
  if (!working_directory_ || thread != thread_) working_directory_ = Target(thread, descriptor);
  return working_directory_;
}

bool Shortcuts::WasFreeOfLinks(std::string_view directory) {
  if (directory == link_free_) return true;
  if (!OpenWithoutLinks(std::string(directory))) return errno == ENOENT;
  link_free_ = directory;
  return true;
}

void Shortcuts::Forget() {
  working_directory_.reset();
  link_free_.clear();
}

void Shortcuts::ForgetIfOld() {
  const auto now = std::chrono::steady_clock::now();
  if (now < expiry_) return;
  Forget();
  expiry_ = now + kLongestMemory;
}

}  // namespace paddock::launcher
