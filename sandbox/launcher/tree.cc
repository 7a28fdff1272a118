#include "sandbox/launcher/tree.h"

#include <sys/syscall.h>
#include <sys/wait.h>

#include <ranges>
#include <utility>

#include "sandbox/launcher/system.h"

namespace paddock::launcher {
namespace {

constexpr std::chrono::seconds kPatience{5};

pid_t ParentProcess(pid_t pid) { return NumberIn(Cat("/proc/", pid, "/status"), "\nPPid:\t"); }

void AddChildren(pid_t parent, std::vector<Descendant>& found) {
  static const bool kernel_lists_children = ::access("/proc/thread-self/children", F_OK) == 0;
  if (!kernel_lists_children) {
    for (const std::string& name : List("/proc")) {
      const pid_t pid = LeadingNumber(name);
      if (pid > 0 && ParentProcess(pid) == parent) found.push_back({pid, parent});
    }
    return;
  }
  for (const std::string& thread : List(Cat("/proc/", parent, "/task"))) {
    const std::string text = ReadText(Cat("/proc/", parent, "/task/", thread, "/children"));
    for (std::string_view rest = text; rest.find(' ') != std::string_view::npos;) {
      found.push_back({LeadingNumber(rest), parent});
      rest.remove_prefix(rest.find(' ') + 1);
    }
  }
}

// The number may have passed to a stranger since it was listed, so the pidfd is checked.
void SignalDescendant(const Descendant& process, int number) {
  const Fd pidfd(static_cast<int>(::syscall(SYS_pidfd_open, process.pid, 0)));
  if (process.parent != ::getpid()) {
    const pid_t parent = ParentProcess(process.pid);
    if (parent != process.parent && parent != ::getpid()) return;
  }
  ::syscall(SYS_pidfd_send_signal, pidfd.get(), number, nullptr, 0);
}

// Returns at a child's end, or after a moment.
void AwaitChild() {
  sigset_t child_ended;
  ::sigemptyset(&child_ended);
  ::sigaddset(&child_ended, SIGCHLD);
  const timespec pause{.tv_nsec = 10'000'000};
  ::sigtimedwait(&child_ended, nullptr, &pause);
}

}  // namespace

std::vector<Descendant> Descendants() {
  std::vector<Descendant> found;
  AddChildren(::getpid(), found);
  for (size_t next = 0; next < found.size(); ++next) AddChildren(found[next].pid, found);
  return found;
}

void Tree::Signal(int number) const {
  if (alone_) {
    ::kill(-1, number);
    return;
  }
  if (number == SIGKILL) {
    // A process that keeps forking and exiting would be gone before a whole listing was done.
    std::vector<Descendant> children;
    AddChildren(::getpid(), children);
    for (const Descendant& child : std::views::reverse(children)) SignalDescendant(child, number);
  }
  for (const Descendant& process : Descendants()) SignalDescendant(process, number);
}

bool Tree::Reap() {
  int status = 0;
  pid_t pid = 0;
  while ((pid = ::waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
    if (pid == command_ && !status_) status_ = status;
  }
  return pid == 0;
}

void Tree::Terminate() {
  if (std::exchange(terminated_, true)) return;
  if (alone_) {
    for (const int number : {SIGTERM, SIGCONT}) ::kill(-1, number);
    return;
  }
  // One listing serves both: a second would miss a process whose parent dies of the first signal.
  for (const Descendant& process : Descendants()) {
    for (const int number : {SIGTERM, SIGCONT}) SignalDescendant(process, number);
  }
}

bool Tree::AwaitEnd(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (Reap()) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    AwaitChild();
  }
  return true;
}

void Tree::Stop(std::chrono::milliseconds grace) {
  const auto deadline = std::chrono::steady_clock::now() + grace;
  while (Reap() && std::chrono::steady_clock::now() < deadline) {
    Terminate();
    AwaitChild();
  }
}

bool Tree::Kill() {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (Reap()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    Signal(SIGKILL);
    AwaitChild();
  }
  return true;
}

}  // namespace paddock::launcher
