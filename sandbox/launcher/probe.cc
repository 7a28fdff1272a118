#include "sandbox/launcher/probe.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace paddock::launcher {
namespace {

void Pronounce(Verdict verdict) {
  if (::write(STDOUT_FILENO, &verdict, 1) != 1) ::_exit(1);
}

// No call accepts these arguments, so none has an effect.
Verdict Attempt(const NeededCall& call) {
  ::syscall(call.number, -1L, -1L, -1L, -1L, -1L);
  return !call.only_if_killed && (errno == EPERM || errno == EACCES) ? kForbidden : kPasses;
}

}  // namespace

void Probe() {
  ::prctl(PR_SET_DUMPABLE, 0);               // A death here is worth no core file.
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);  // Or Landlock itself would answer EPERM.
  // A child goes down the list until it is killed, and the next takes over from there.
  void* const shared =
      ::mmap(nullptr, sizeof(size_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) ::_exit(1);
  volatile size_t& next = *static_cast<size_t*>(shared);
  while (next < kNeededCalls.size()) {
    const pid_t child = ::fork();
    if (child == 0) {
      while (next < kNeededCalls.size()) {
        Pronounce(Attempt(kNeededCalls[next]));
        next = next + 1;
      }
      ::_exit(0);
    }
    int status = 0;
    if (child < 0 || ::waitpid(child, &status, 0) != child) ::_exit(1);
    if (status == 0) break;
    if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGSYS) ::_exit(1);
    Pronounce(kForbidden);
    next = next + 1;
  }
  ::_exit(0);
}

}  // namespace paddock::launcher
