#include "tools/paddock/base/waiting.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <span>
#include <system_error>
#include <vector>

namespace paddock::cli {
namespace {

constexpr unsigned kSecondsToStop = 10;
constexpr int kPatienceMs = 1000;

std::atomic<int> stop_signal = 0;
std::atomic<const Wakeup*> stop_wakeup = nullptr;
std::atomic<const Wakeup*> drain_wakeup = nullptr;  // Until it is used.

void OnStopSignal(int number) {
  const int saved = errno;
  if (const Wakeup* drain = number == SIGTERM ? drain_wakeup.exchange(nullptr) : nullptr) {
    drain->Set();
  } else if (int none = 0; stop_signal.compare_exchange_strong(none, number)) {
    alarm(kSecondsToStop);
    stop_wakeup.load()->Set();
  }
  errno = saved;
}

void Handle(int number, void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(number, &action, nullptr);
}

bool IsIgnored(int number) {
  struct sigaction action = {};
  return sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool Poll(std::span<pollfd> fds, int timeout_ms) {
  int ready = -1;
  while (ready < 0) ready = poll(fds.data(), fds.size(), timeout_ms);
  return ready > 0;
}

bool AwaitWritable(int fd, int give_up_fd) {
  std::array<pollfd, 2> fds = {{{fd, POLLOUT}, {give_up_fd, POLLIN}}};
  Poll(fds, -1);
  return fds[0].revents != 0 || Poll(std::span(fds).first(1), kPatienceMs);
}

}  // namespace

Wakeup::Wakeup() {
  if (pipe2(pipe_.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  }
}

Wakeup::~Wakeup() {
  for (const int fd : pipe_) close(fd);
}

void Wakeup::Set() const {
  // A full pipe is readable already.
  [[maybe_unused]] const ssize_t written = write(pipe_[1], "", 1);
}

void Wakeup::Clear() const {
  std::array<char, 256> bytes = {};
  while (read(pipe_[0], bytes.data(), bytes.size()) > 0) continue;
}

int StopDescriptor() {
  static const int kFd = [] {
    stop_wakeup = new Wakeup;  // Never destroyed: a signal may come at any moment.
    Handle(SIGINT, OnStopSignal);
    Handle(SIGTERM, OnStopSignal);
    if (!IsIgnored(SIGHUP)) Handle(SIGHUP, OnStopSignal);  // As under nohup.
    return stop_wakeup.load()->fd();
  }();
  return kFd;
}

int DrainDescriptor() {
  static const Wakeup* const kWakeup = drain_wakeup = new Wakeup;  // Never destroyed either.
  StopDescriptor();
  return kWakeup->fd();
}

void RequestStop() {
  drain_wakeup = nullptr;
  OnStopSignal(SIGTERM);
}

int StopSignal() { return stop_signal; }

void SurviveFailedWrites() {
  // Unlike SIG_IGN, a handler does not pass to the programs that this one starts.
  for (const int number : {SIGPIPE, SIGXFSZ}) Handle(number, [](int /*number*/) {});
}

int AwaitReadable(std::initializer_list<int> fds, int timeout_ms) {
  std::vector<pollfd> polled;
  for (const int fd : fds) polled.push_back({fd, POLLIN});
  Poll(polled, timeout_ms);
  for (const pollfd& one : polled) {
    if (one.revents != 0) return one.fd;
  }
  return -1;
}

bool AwaitEndOfOutput(int timeout_ms, int fd) {
  // Errors and hang-ups are reported without being asked for.
  std::array<pollfd, 3> fds = {{{StopDescriptor(), POLLIN}, {STDOUT_FILENO, 0}, {fd, POLLIN}}};
  return Poll(fds, timeout_ms);
}

int WriteAll(int fd, std::string_view bytes, int give_up_fd) {
  while (!bytes.empty()) {
    if (!AwaitWritable(fd, give_up_fd)) return ECANCELED;
    // A writable pipe is sure to take only this much without blocking.
    const std::string_view piece = give_up_fd < 0 ? bytes : bytes.substr(0, PIPE_BUF);
    const ssize_t written = write(fd, piece.data(), piece.size());
    if (written < 0 && errno != EINTR && errno != EAGAIN) return errno;
    if (written > 0) bytes.remove_prefix(written);
  }
  return 0;
}

}  // namespace paddock::cli
