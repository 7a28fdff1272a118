#include "sandbox/launcher/command.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <memory>

#include "sandbox/launcher/privileges.h"
#include "sandbox/launcher/system.h"

namespace paddock::launcher {
namespace {

// The child shares the launcher's memory and descriptors until its exec, while the launcher waits.
// So the listener needs no passing, and a failure is known without a pipe.
struct Birth {
  const Plan& plan;
  const Landlock& landlock;
  Filter& filter;
  std::vector<char*> argv;
  std::vector<char*> environment;
  int listener = -1;
  bool confined = false;
  int exec_error = 0;
};

std::vector<char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// The whole order of a command's confinement.
int BecomeCommand(void* argument) {
  Birth& birth = *static_cast<Birth*>(argument);
  const Plan& plan = birth.plan;
  Require(::setsid() > 0, "cannot leave the terminal's session");
  if (plan.barrier != Barrier::kOther) DropCapabilities(Role::kCommand);
  birth.listener = birth.filter.Install();
  if (plan.barrier == Barrier::kMounts || birth.listener < 0) birth.landlock.AllowTerminals();
  if (plan.attached && plan.listen) Require(birth.listener >= 0, "cannot install a listener");
  birth.landlock.Enforce();
  ApplyLimits(plan);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  birth.confined = true;

  if (plan.argv.empty()) return 0;
  environ = birth.environment.data();
  ::execvp(birth.argv.front(), birth.argv.data());
  birth.exec_error = errno;
  return kFailureExitCode;
}

}  // namespace

Started StartCommand(const Plan& plan, const Landlock& landlock, Filter& filter) {
  Birth birth{plan, landlock, filter, Pointers(plan.argv), Pointers(plan.environment)};
  // execvp copies argv onto the stack to run a script that names no interpreter.
  const size_t words = 16384 + 2 * birth.argv.size();
  const auto stack = std::make_unique_for_overwrite<uint64_t[]>(words);
  char** const own_environment = environ;
  const pid_t pid = ::clone(BecomeCommand, stack.get() + words,
                            CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD, &birth);
  environ = own_environment;
  if (pid < 0) GiveUp("cannot start a process", Code::kSpawnFailed);
  if (!birth.confined || birth.exec_error != 0) ::waitpid(pid, nullptr, 0);
  if (!birth.confined) {
    errno = 0;
    GiveUp("the command could not be confined");
  }
  if (birth.exec_error != 0) {
    errno = birth.exec_error;
    GiveUp(Cat("cannot run ", plan.argv.front()), Code::kSpawnFailed);
  }
  return {pid, birth.listener};
}

}  // namespace paddock::launcher
