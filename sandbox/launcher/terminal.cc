#include "sandbox/launcher/terminal.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <array>
#include <vector>

#include "sandbox/launcher/system.h"

namespace paddock::launcher {
namespace {

constexpr winsize kWindow{.ws_row = 50, .ws_col = 200};

// Its descriptors stay open until the launcher exits, since its threads do not end before that.
struct Terminal {
  std::string path;
  int master = -1;
  int keyboard = -1;
  int display = -1;
  int command_dead = -1;  // Two events.
  int drained = -1;
};
Terminal terminal;

bool PassOn(int fd, std::string_view bytes) {
  pollfd writable{.fd = fd, .events = POLLOUT};
  while (!bytes.empty() && ::poll(&writable, 1, -1) > 0) {
    const ssize_t size = ::write(fd, bytes.data(), bytes.size());
    if (size < 0 && errno != EAGAIN) return false;
    if (size > 0) bytes.remove_prefix(size);
  }
  return bytes.empty();
}

void* RelayKeys(void* /*argument*/) {
  std::vector<char> buffer(kLongestTyping);
  pollfd readable{.fd = terminal.keyboard, .events = POLLIN};
  bool mid_line = false;
  while (::poll(&readable, 1, -1) > 0) {
    const ssize_t size = ::read(terminal.keyboard, buffer.data(), buffer.size());
    if (size < 0 && errno == EAGAIN) continue;
    if (size <= 0 || !PassOn(terminal.master, std::string_view(buffer.data(), size))) break;
    mid_line = buffer[size - 1] != '\n';
  }
  PassOn(terminal.master, mid_line ? "\x04\x04" : "\x04");  // The first only ends the line.
  return nullptr;
}

void* RelayDisplay(void* /*argument*/) {
  std::array<char, 16384> buffer;
  std::array<pollfd, 2> sources{{{terminal.master, POLLIN}, {terminal.command_dead, POLLIN}}};
  while (::poll(sources.data(), sources.size(), -1) > 0) {
    const ssize_t size = ::read(terminal.master, buffer.data(), buffer.size());
    if (size < 0 && errno == EAGAIN && sources[1].revents == 0) continue;
    if (size <= 0 || !PassOn(terminal.display, std::string_view(buffer.data(), size))) break;
  }
  ::eventfd_write(terminal.drained, 1);
  return nullptr;
}

}  // namespace

void OpenTerminal() {
  const auto made = [](int fd) {
    if (fd < 0) GiveUp("cannot make a terminal", Code::kSpawnFailed);
    return fd;
  };
  terminal.keyboard = made(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  terminal.display = made(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  terminal.command_dead = made(::eventfd(0, EFD_CLOEXEC));
  terminal.drained = made(::eventfd(0, EFD_CLOEXEC));
  terminal.master = made(::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  int number = 0;
  made(::unlockpt(terminal.master));
  made(::ioctl(terminal.master, TIOCGPTN, &number));
  made(::ioctl(terminal.master, TIOCSWINSZ, &kWindow));
  terminal.path = Cat("/dev/pts/", number);
  const Fd peer(made(::ioctl(terminal.master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)));
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) made(::dup2(peer.get(), fd));
  StartThread(RelayKeys, nullptr);
  StartThread(RelayDisplay, nullptr);
}

const std::string& TerminalPath() { return terminal.path; }

void DrainTerminal(bool stopped) {
  ::eventfd_write(terminal.command_dead, 1);
  std::array<pollfd, 2> ends{{{terminal.drained, POLLIN}, {kChannelFd, POLLIN}}};
  ::poll(ends.data(), ends.size(), stopped ? static_cast<int>(kStopGrace.count() / 2) : -1);
}

}  // namespace paddock::launcher
