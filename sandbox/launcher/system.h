// The launcher's few ways of talking to the library and the kernel.
#pragma once

#include <fcntl.h>
#include <sys/types.h>
#include <unistd.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "events/src/base/fd.h"
#include "events/src/base/strings.h"
#include "sandbox/launcher/journal.h"
#include "sandbox/launcher/protocol.h"
#include "sandbox/src/policy/no_links.h"

namespace paddock::launcher {

// Never fails: the end of the channel is noticed where orders are read.
void Send(const Notice& report);

// The end of the channel counts as Order::kStop.
Order ReceiveOrder();

// What came with Order::kDeadline, or -1.
int DeadlineFd();

// Whether a journal came with Order::kBegin. If none did, Journal does nothing.
bool HasJournal();
void Journal(JournalMark mark, std::string_view text = {});

// From now on GiveUp writes to stderr, since nobody reads the channel.
void ReportFailuresOnStderr();

// Says why the command cannot begin, with the meaning of errno unless that is 0, and exits.
[[noreturn]] void GiveUp(std::string_view what, Code code = Code::kSandboxUnavailable);

// Gives up unless a system call succeeded.
inline void Require(bool succeeded, std::string_view what) {
  if (!succeeded) GiveUp(what);
}

// The message that the memory file `fd` holds.
template <typename Message>
Message ReadMessage(int fd) {
  std::string bytes(std::max<off_t>(::lseek(fd, 0, SEEK_END), 0), '\0');
  std::string_view rest = bytes;
  Message message;
  if (::pread(fd, bytes.data(), bytes.size(), 0) <= 0 || !Decode(rest, message)) {
    ReportFailuresOnStderr();
    GiveUp("cannot read the instructions; pass every descriptor at its stated number");
  }
  return message;
}

// Runs `body(argument)` on a thread that ends with the process.
void StartThread(void* (*body)(void*), void* argument);

// OpenWithoutLinks for a rule's path. Gives up with kRootChanged if a writable root has been
// swapped.
Fd OpenRule(const Rule& rule);

std::optional<std::string> ReadLink(const std::string& path, int directory = AT_FDCWD);

// Empty if the file cannot be read.
std::string ReadText(const std::string& path);

// The names in a directory, bar "." and "..". Empty if it cannot be listed.
std::vector<std::string> List(const std::string& directory);

// The decimal number that `text` starts with, or -1.
int LeadingNumber(std::string_view text);

// The number after `label` in a file such as /proc/PID/status, or -1.
int NumberIn(const std::string& path, std::string_view label);

// `name` within `directory`.
inline std::string Beneath(std::string_view directory, std::string_view name) {
  std::string path;
  path.reserve(directory.size() + 1 + name.size());
  path.append(directory == "/" ? "" : directory).append("/").append(name);
  return path;
}

inline std::size_t ParentLength(std::string_view path) {
  return std::max<std::size_t>(path.rfind('/'), 1);
}

inline std::string ParentOf(const std::string& path) { return path.substr(0, ParentLength(path)); }

inline std::string_view NameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// A path that leads to whatever `fd` refers to.
inline std::string OwnPath(int fd) { return Cat("/proc/self/fd/", fd); }

}  // namespace paddock::launcher
