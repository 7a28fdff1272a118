#include "sandbox/launcher/system.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <climits>

namespace paddock::launcher {
namespace {

bool failures_on_stderr = false;
std::atomic<int> journal = -1;
int deadline_fd = -1;

}  // namespace

void Send(const Notice& report) {
  std::string bytes;
  Encode(report, bytes);
  // Not send, which the filter may trap.
  iovec part{bytes.data(), bytes.size()};
  const msghdr message{.msg_iov = &part, .msg_iovlen = 1};
  ::sendmsg(kChannelFd, &message, MSG_NOSIGNAL);
}

Order ReceiveOrder() {
  Order order = Order::kStop;
  iovec part{&order, sizeof order};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &part,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  if (::recvmsg(kChannelFd, &message, MSG_CMSG_CLOEXEC) != sizeof order) return Order::kStop;
  int received = -1;
  if (const cmsghdr* const rights = CMSG_FIRSTHDR(&message);
      rights != nullptr && rights->cmsg_len == CMSG_LEN(sizeof received)) {
    std::memcpy(&received, CMSG_DATA(rights), sizeof received);
  }
  if (order == Order::kDeadline) deadline_fd = received;
  if (order == Order::kBegin) journal = received;
  return order;
}

int DeadlineFd() { return deadline_fd; }

bool HasJournal() { return journal >= 0; }

void Journal(JournalMark mark, std::string_view text) {
  if (HasJournal()) AppendToJournal(journal, mark, text);
}

void ReportFailuresOnStderr() { failures_on_stderr = true; }

void GiveUp(std::string_view what, Code code) {
  const char* cause = errno == 0 ? nullptr : std::strerror(errno);
  const std::string message = cause != nullptr ? Cat(what, ": ", cause) : std::string(what);
  if (failures_on_stderr) {
    const std::string line = Cat(kFailurePrefix, message, "\n");
    [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, line.data(), line.size());
  } else {
    Send({Notice::Kind::kFailed, static_cast<int>(code), message});
  }
  ::_exit(kFailureExitCode);
}

void StartThread(void* (*body)(void*), void* argument) {
  pthread_t thread{};
  errno = ::pthread_create(&thread, nullptr, body, argument);
  Require(errno == 0, "cannot start a thread");
}

Fd OpenRule(const Rule& rule) {
  Fd fd = OpenWithoutLinks(rule.path);
  struct stat status{};
  if (!fd || ::fstat(fd.get(), &status) != 0) {
    GiveUp(Cat("cannot open ", rule.path), Code::kRootChanged);
  }
  if (rule.access == Access::kWrite &&
      (status.st_dev != rule.device || status.st_ino != rule.inode)) {
    errno = 0;
    GiveUp(Cat(rule.path, " was replaced while the command was being set up"), Code::kRootChanged);
  }
  return fd;
}

std::optional<std::string> ReadLink(const std::string& path, int directory) {
  std::array<char, PATH_MAX> buffer;
  const ssize_t size = ::readlinkat(directory, path.c_str(), buffer.data(), buffer.size());
  if (size < 0) return std::nullopt;
  return std::string(buffer.data(), size);
}

std::string ReadText(const std::string& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> buffer;
  for (ssize_t size = 0; (size = ::read(file.get(), buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), size);
  }
  return text;
}

std::vector<std::string> List(const std::string& directory) {
  std::vector<std::string> names;
  DIR* stream = ::opendir(directory.c_str());
  if (stream == nullptr) return names;
  while (const dirent* entry = ::readdir(stream)) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  ::closedir(stream);
  return names;
}

int LeadingNumber(std::string_view text) {
  int number = -1;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

int NumberIn(const std::string& path, std::string_view label) {
  const std::string text = ReadText(path);
  const size_t at = text.find(label);
  return at == std::string::npos ? -1 : LeadingNumber(text.substr(at + label.size()));
}

}  // namespace paddock::launcher
