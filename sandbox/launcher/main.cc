// The launcher: confines one command, owns its process tree, and reports on a private channel.

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <thread>

#include "sandbox/launcher/command.h"
#include "sandbox/launcher/deadline.h"
#include "sandbox/launcher/input.h"
#include "sandbox/launcher/mounts.h"
#include "sandbox/launcher/privileges.h"
#include "sandbox/launcher/probe.h"
#include "sandbox/launcher/system.h"
#include "sandbox/launcher/terminal.h"
#include "sandbox/launcher/tree.h"
#include "sandbox/launcher/witness/git.h"
#include "sandbox/launcher/witness/listener.h"

namespace paddock::launcher {
namespace {

// What must happen in the process that the host spawned.
void Enter(const Plan& plan) {
  ::closefrom(kFirstCgroupFd + plan.cgroup_entries);
  if (plan.attached) {
    for (int number = 1; number < NSIG; ++number) ::signal(number, SIG_DFL);
  }
  if (plan.join_user_namespace) {
    Require(::setns(kUserNamespaceFd, CLONE_NEWUSER) == 0, "cannot join the user namespace");
  }
  if (plan.reach == Reach::kLoopback || plan.reach == Reach::kRouted) {
    Require(::setns(kNetworkFd, CLONE_NEWNET) == 0, "cannot join the network namespace");
  }
  const Fd self(static_cast<int>(::syscall(SYS_pidfd_open, ::getpid(), 0)));
  Require(::dup2(self.get(), kOwnerFd) == kOwnerFd, "cannot open a pidfd");
  OpenGitConfig(plan);
  if (plan.copy_image) {  // bwrap reads from the offset, which all launchers share until now.
    const Fd image(::open(OwnPath(kImageFd).c_str(), O_RDONLY | O_CLOEXEC));
    Require(::dup2(image.get(), kImageFd) == kImageFd, "cannot reopen the launcher's program");
  }
}

// Keeps the launcher's descriptors and memory from the command. Returns a descriptor for the
// signals that it acts on; it blocks the rest.
Fd Withdraw(const Plan& plan) {
  ::close(kImageFd);
  for (int fd = kPlanFd; fd < kFirstCgroupFd + plan.cgroup_entries; ++fd) {
    Require(::fcntl(fd, F_SETFD, FD_CLOEXEC) == 0, "a descriptor did not reach the launcher");
  }
  ::prctl(PR_SET_NAME, "paddock-launch");
  Require(::prctl(PR_SET_DUMPABLE, 0) == 0 && ::prctl(PR_SET_CHILD_SUBREAPER, 1) == 0,
          "cannot become the command's reaper");
  sigset_t signals;
  ::sigfillset(&signals);
  ::sigprocmask(SIG_SETMASK, &signals, nullptr);
  ::sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGTERM, SIGINT, SIGHUP}) ::sigaddset(&signals, number);
  Fd fd(::signalfd(-1, &signals, SFD_CLOEXEC));
  Require(static_cast<bool>(fd), "cannot receive signals");
  return fd;
}

// Returns when whatever is left of the tree is to end, with the time that it gets to do so.
std::chrono::milliseconds Supervise(Tree& tree, int signals) {
  std::array<pollfd, 3> sources{{{kChannelFd, POLLIN}, {kOwnerFd, POLLIN}, {signals, POLLIN}}};
  const auto& [orders, owner, signalled] = sources;
  while (TEMP_FAILURE_RETRY(::poll(sources.data(), sources.size(), -1)) > 0 && owner.revents == 0) {
    if (orders.revents != 0) {
      const Order order = ReceiveOrder();
      if (order == Order::kKill) return {};
      if (order != Order::kTerminate) break;
      tree.Terminate();
    }
    signalfd_siginfo info{};
    if (signalled.revents == 0 || ::read(signals, &info, sizeof info) <= 0) continue;
    if (info.ssi_signo != SIGCHLD) tree.Signal(static_cast<int>(info.ssi_signo));
    // After Order::kTerminate the command's children too get their time to end.
    if (!tree.Reap() || (tree.status() && !tree.terminated())) break;
  }
  return kStopGrace;
}

// Many programs have a helper that exits just after them, and that is nothing to speak of.
void ReportLeftBehind(Tree& tree) {
  if (tree.AwaitEnd(kLinger)) return;
  std::vector<std::string> names;
  for (const Descendant& process : Descendants()) {
    const std::string comm = ReadText(Cat("/proc/", process.pid, "/comm"));
    const std::string name = comm.substr(0, comm.find('\n'));
    if (name.empty() || Contains(names, name)) continue;
    Send({Notice::Kind::kLeftBehind, 0, names.emplace_back(name)});
    if (names.size() == kMaxLeftBehind) return;
  }
}

[[noreturn]] void Launch(Plan plan) {
  const Fd signals = Withdraw(plan);
  const bool mounted = plan.barrier == Barrier::kMounts;
  if (mounted) FinishMounts(plan);
  const bool own_ipc = mounted || (plan.unshare_ipc && ::unshare(CLONE_NEWIPC) == 0);
  if (plan.barrier != Barrier::kOther) DropCapabilities(Role::kSupervisor);
  if (!plan.attached) plan.listen = plan.listen && Listener::CanReadCommands();
  if (plan.terminal) {
    OpenTerminal();
  } else if (!plan.attached && (plan.barrier != Barrier::kOther || plan.reach != Reach::kHost)) {
    IsolateInput();
  }
  Listener listener(plan);

  Tree tree(StartCommand(plan, listener), mounted);
  Watchdog watchdog(tree);  // NOLINT(misc-const-correctness): its thread changes it.
  Send(
      {Notice::Kind::kBegan, (listener.serving() ? kListener : 0) | (own_ipc ? kIpcNamespace : 0)});
  ReleaseInput();

  const std::chrono::milliseconds grace = Supervise(tree, signals.get());
  const bool too_late = watchdog.fired();
  if (too_late) Send({Notice::Kind::kDeadlinePassed});
  const bool stopped = !tree.status() || tree.terminated() || too_late;
  if (!stopped && !plan.attached) ReportLeftBehind(tree);
  tree.Stop(grace);
  const bool all_dead = tree.Kill();
  if (plan.terminal) DrainTerminal(stopped);
  listener.Finish();
  if (all_dead) Journal(JournalMark::kEnd);
  if (mounted) ReportLostMounts(plan);
  const int status = tree.status().value_or(SIGKILL);
  Send({all_dead ? Notice::Kind::kEnded : Notice::Kind::kGaveUp, status});
  // Taking this process apart would keep the processor from the engine, which has a caller waiting.
  // A program that runs one command has no standby, and waits for this exit before its own.
  if (plan.standby) std::this_thread::sleep_for(kTimeToAnswer);
  ::_exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

}  // namespace
}  // namespace paddock::launcher

int main(int argc, char** argv) {
  namespace launcher = paddock::launcher;
  const std::string_view stage = argc > 1 ? argv[1] : "";
  if (stage == launcher::kProbe) launcher::Probe();
  auto plan = launcher::ReadMessage<launcher::Plan>(launcher::kPlanFd);
  if (plan.attached) launcher::ReportFailuresOnStderr();
  if (stage != launcher::kInside) launcher::Enter(plan);
  if (stage != launcher::kEnter) launcher::Launch(std::move(plan));
  ::execv(argv[2], argv + 2);
  launcher::GiveUp(paddock::Cat("cannot run ", argv[2]));
}
