#include "sandbox/launcher/witness/caller.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include <array>
#include <climits>

#include "sandbox/launcher/system.h"

namespace paddock::launcher {
namespace {

constexpr int kMaxLinks = 40;
constexpr size_t kUsualPathBytes = 256;  // A power of two, so such a read stays within a page.

// Whether what a link in /proc holds is the name of a file.
bool IsName(std::string_view target) {
  return target.starts_with('/') &&
         (!target.ends_with(" (deleted)") || ::access(std::string(target).c_str(), F_OK) == 0);
}

// Whether a path has no ".", ".." or empty part, the root apart.
bool IsNormal(std::string_view path) {
  for (size_t start = path.starts_with('/') ? 1 : 0; start <= path.size();) {
    const size_t end = std::min(path.find('/', start), path.size());
    const std::string_view part = path.substr(start, end - start);
    if (part.empty() || part == "." || part == "..") return false;
    start = end + 1;
  }
  return true;
}

}  // namespace

void DeferredCall::Return(int error) const {
  seccomp_notif_resp response{.id = id, .error = -error};
  ::ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

uint64_t Caller::Word(int index) const {
  const uint64_t word = request_.data.args[index];
  return is_32_bit() ? static_cast<uint32_t>(word) : word;
}

std::string Caller::Proc(std::string_view name) const { return Cat("/proc/", pid(), "/", name); }

bool Caller::IsWaiting() const {
  return ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_ID_VALID, &request_.id) == 0;
}

std::string Caller::Protocol() const {
  std::array<char, 32> name{};
  ::getxattr(Proc(Cat("fd/", Int(0))).c_str(), "system.sockprotoname", name.data(),
             name.size() - 1);
  return name.data();
}

bool Caller::UsesDatagrams() const {
  const std::string name = Protocol();
  return name.starts_with("UDP") || name == "UNIX" || name == "UNIX-DGRAM";
}

std::optional<Endpoint> Caller::ReadEndpoint(int index) const {
  Endpoint endpoint{};
  const size_t size = std::min<size_t>(static_cast<socklen_t>(Int(index + 1)), sizeof endpoint);
  if (!Read(Word(index), &endpoint, size) || !endpoint.is_internet()) return std::nullopt;
  return endpoint;
}

bool Caller::Read(uint64_t address, void* into, size_t size) const {
  const iovec local{into, size};
  const iovec remote{reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
  const ssize_t count = ::process_vm_readv(pid(), &local, 1, &remote, 1, 0);
  eluded_ = eluded_ || (count < 0 && errno == EPERM);
  if (count >= 0 && static_cast<size_t>(count) < size) errno = EFAULT;
  return count == static_cast<ssize_t>(size);
}

std::optional<std::string> Caller::ReadString(uint64_t address) const {
  constexpr size_t kPage = 4096;
  std::array<char, PATH_MAX + kUsualPathBytes> buffer;
  for (size_t size = 0; size < PATH_MAX;) {
    const size_t step = std::min(kUsualPathBytes, kPage - (address + size) % kPage);
    if (!Read(address + size, &buffer.at(size), step)) return std::nullopt;
    if (std::memchr(&buffer.at(size), '\0', step) != nullptr) return buffer.data();
    size += step;
  }
  errno = ENAMETOOLONG;
  return std::nullopt;
}

// Why a link in /proc could not be read.
Target Caller::Unreadable() const {
  if (errno == ENOENT) return {.error = EBADF};
  eluded_ = eluded_ || errno != ESRCH;
  return {.error = errno};
}

// `target` is what the link `handle` holds.
Target Caller::FromHandle(std::string handle, std::optional<std::string_view> target) const {
  if (!target) return Unreadable();
  return {.path = std::string(IsName(*target) ? *target : ""), .handle = std::move(handle)};
}

Target Caller::LocateDescriptor(int descriptor) const {
  std::string handle = HandleOf(pid(), descriptor);
  return FromHandle(std::move(handle), shortcuts_.Target(pid(), descriptor));
}

// True also if a part of the path is missing.
bool Caller::IsFreeOfLinks(const std::string& path, bool follow) const {
  if (follow || !call_.Opens()) {
    return OpenWithoutLinks(path, follow ? 0 : O_NOFOLLOW) || errno == ENOENT;
  }
  return shortcuts_.WasFreeOfLinks(std::string_view(path).substr(0, ParentLength(path)));
}

Target Caller::Locate(const Operand& operand, int at_flags) const {
  const int directory = operand.descriptor == kAbsent ? AT_FDCWD : Int(operand.descriptor);
  // utimensat takes a null path for its descriptor.
  if (operand.path == kAbsent || (Word(operand.path) == 0 && directory != AT_FDCWD)) {
    return directory < 0 ? Target{.error = EBADF} : LocateDescriptor(directory);
  }
  const std::optional<std::string> path = ReadString(Word(operand.path));
  if (!path) return {.error = errno};
  if (path->empty() && (at_flags & AT_EMPTY_PATH) != 0) return LocateDescriptor(directory);
  return Locate(directory, *path, (at_flags & AT_SYMLINK_NOFOLLOW) == 0);
}

Target Caller::Locate(int directory, const std::string& path, bool follow) const {
  if (path.empty()) return {.error = ENOENT};
  std::string whole;
  if (path.starts_with('/')) {
    whole = path;
  } else {
    const std::optional<std::string_view> base = shortcuts_.Target(pid(), directory);
    if (!base) return Unreadable();
    if (!IsName(*base)) return {.error = ENOENT};
    whole = Beneath(*base, std::string_view(path).substr(path.starts_with("./") ? 2 : 0));
  }
  eluded_ = eluded_ || whole.size() >= PATH_MAX;
  // Nearly every path is normal and has no link, which one system call at most can show.
  const bool plain = IsNormal(whole) && ((!follow && path.find('/') == std::string::npos) ||
                                         IsFreeOfLinks(whole, follow));
  if (plain) return {.path = std::move(whole)};
  Target place = Walk(std::move(whole), follow);
  place.slashed = path.ends_with('/') || path.ends_with("/.");
  return place;
}

// Resolves a path as the kernel would for the caller, whose /proc/self is not the launcher's.
Target Caller::Walk(std::string rest, bool follow) const {
  std::string here = "/";
  for (int links = 0; rest.find_first_not_of('/') != std::string::npos;) {
    rest.erase(0, rest.find_first_not_of('/'));
    std::string name = rest.substr(0, rest.find('/'));
    rest.erase(0, name.size());
    if (name == "..") here = ParentOf(here);
    if (name == "." || name == "..") continue;
    if (here == "/proc" && (name == "self" || name == "thread-self")) name = Cat(pid());

    std::string next = Beneath(here, name);
    struct stat status{};
    if (::lstat(next.c_str(), &status) != 0) {
      const bool last = rest.find_first_not_of('/') == std::string::npos;
      return errno == ENOENT && last ? Target{.path = next} : Target{.error = errno};
    }
    if (!S_ISLNK(status.st_mode) || (rest.empty() && !follow)) {
      if (!rest.empty() && !S_ISDIR(status.st_mode)) return {.error = ENOTDIR};
      here = std::move(next);
      continue;
    }
    if (rest.empty() && here == Proc("fd")) return FromHandle(next, ReadLink(next));
    const std::optional<std::string> target = ReadLink(next);
    if (!target || ++links > kMaxLinks) return {.error = target ? ELOOP : errno};
    if (target->starts_with('/')) here = "/";
    rest.insert(0, *target);
  }
  return {.path = std::move(here)};
}

}  // namespace paddock::launcher
