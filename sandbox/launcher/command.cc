#include "sandbox/launcher/command.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <memory>

#include "sandbox/launcher/deadline.h"
#include "sandbox/launcher/filter.h"
#include "sandbox/launcher/landlock.h"
#include "sandbox/launcher/mounts.h"
#include "sandbox/launcher/privileges.h"
#include "sandbox/launcher/system.h"

namespace paddock::launcher {
namespace {

// execvp copies argv onto the stack to run a script that names no interpreter.
constexpr size_t kStackWords = 1 << 20;

// The child shares the launcher's memory and descriptors until its exec, while the launcher's main
// thread waits. So the listener needs no passing, and a failure is known without a pipe.
struct Birth {
  const Plan& plan;
  Listener& listener;
  bool confined = false;
};

std::vector<char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// Any other order means that the command is not to run.
void Await(const Plan& plan, Order order) {
  if (plan.attached) return;
  Order next = ReceiveOrder();
  if (next == Order::kDeadline) {
    errno = 0;
    if (DeadlineFd() < 0) GiveUp("the deadline did not reach the launcher", Code::kSpawnFailed);
    next = ReceiveOrder();
  }
  if (next != order) ::_exit(0);
}

void EnterLandlock(const Plan& plan, bool listening) {
  const Landlock landlock(plan);
  if (plan.barrier == Barrier::kMounts || !listening) landlock.AllowTerminals();
  landlock.Enforce();
}

// The whole order of a command's confinement.
int BecomeCommand(void* argument) {
  auto& [plan, listener, confined] = *static_cast<Birth*>(argument);
  // Sharing the launcher's session would make trapped calls a little cheaper where sessions are
  // scheduled as groups, but SIGTSTP would then stop the command with nobody to continue it.
  Require(::setsid() > 0, "cannot leave the terminal's session");
  if (plan.terminal) Require(::ioctl(STDIN_FILENO, TIOCSCTTY, 0) == 0, "cannot take the terminal");
  if (plan.barrier != Barrier::kOther) DropCapabilities(Role::kCommand);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  listener.Serve(Filter(plan).Install());
  if ((plan.attached && plan.listen) || plan.needs_broker) {
    errno = 0;
    Require(listener.serving(), "cannot install a seccomp listener");
  }

  // This wait may be long, so whatever depends on the state of the files comes after it.
  Await(plan, Order::kPrepare);
  const auto exec_args = ReadMessage<ExecArgs>(kExecArgsFd);
  if (plan.barrier == Barrier::kMounts) CheckMounts(plan);
  if (::chdir(exec_args.workdir.c_str()) != 0) {
    GiveUp(Cat("cannot enter the working directory ", exec_args.workdir), Code::kSpawnFailed);
  }
  EnterLandlock(plan, listener.serving());
  std::vector<char*> argv = Pointers(exec_args.argv);
  std::vector<char*> environment = Pointers(exec_args.environment);
  Send({Notice::Kind::kReady});

  Await(plan, Order::kBegin);
  if (DeadlineHasPassed()) {
    errno = 0;
    GiveUp("its deadline passed before it began", Code::kSpawnFailed);
  }
  Journal(plan.witness && listener.serving() ? JournalMark::kWitnessed : JournalMark::kBlind);
  ApplyLimits(plan);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  confined = true;
  if (exec_args.argv.empty()) return 0;
  environ = environment.data();
  ::execvp(argv.front(), argv.data());
  confined = false;
  GiveUp(Cat("cannot run ", exec_args.argv.front()), Code::kSpawnFailed);
}

}  // namespace

pid_t StartCommand(const Plan& plan, Listener& listener) {
  Birth birth{plan, listener};
  const auto stack = std::make_unique_for_overwrite<uint64_t[]>(kStackWords);
  char** const own_environment = environ;
  const pid_t pid = ::clone(BecomeCommand, stack.get() + kStackWords,
                            CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD, &birth);
  environ = own_environment;
  if (pid < 0) GiveUp("cannot start a process", Code::kSpawnFailed);
  if (birth.confined) return pid;

  int status = 0;
  ::waitpid(pid, &status, 0);
  if (WIFEXITED(status)) ::_exit(WEXITSTATUS(status));  // It has said whatever there was to say.
  errno = 0;
  Require(WTERMSIG(status) != SIGSYS, kKilledByFilter);
  GiveUp("the command was killed while it was being confined");
}

}  // namespace paddock::launcher
