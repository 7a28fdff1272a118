#include "sandbox/launcher/input.h"

#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/stat.h>

#include <array>

#include "sandbox/launcher/system.h"

namespace paddock::launcher {
namespace {

sem_t released;
bool relaying = false;

struct Relay {
  Fd from;
  Fd to;
};

void* RunRelay(void* argument) {
  Relay& relay = *static_cast<Relay*>(argument);
  TEMP_FAILURE_RETRY(::sem_wait(&released));
  std::array<char, 65536> buffer;
  pollfd readable{.fd = relay.from.get(), .events = POLLIN};
  while (::poll(&readable, 1, -1) > 0) {
    const ssize_t size = ::read(relay.from.get(), buffer.data(), buffer.size());
    if (size < 0 && errno == EAGAIN) continue;
    if (size <= 0 || ::write(relay.to.get(), buffer.data(), size) != size) break;
  }
  relay.to.Reset();
  return nullptr;
}

}  // namespace

void IsolateInput() {
  struct stat input{};
  Require(::fstat(STDIN_FILENO, &input) == 0, "cannot examine standard input");
  if (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode) || input.st_nlink == 0) return;

  Fd replacement(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  struct stat null{};
  Require(::fstat(replacement.get(), &null) == 0, "cannot open /dev/null");
  if (!S_ISCHR(input.st_mode) || input.st_rdev != null.st_rdev) {
    std::array<int, 2> ends{};
    Require(::pipe2(ends.data(), O_CLOEXEC) == 0, "cannot make a pipe");
    replacement.Reset(ends[0]);
    static Relay relay{Fd(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)), Fd(ends[1])};
    relaying = ::sem_init(&released, 0, 0) == 0;
    StartThread(RunRelay, &relay);
  }
  Require(::dup2(replacement.get(), STDIN_FILENO) == 0, "cannot replace standard input");
}

void ReleaseInput() {
  if (relaying) ::sem_post(&released);
  ::close(STDIN_FILENO);  // So that a writer learns when the command has stopped reading.
}

}  // namespace paddock::launcher
