// Waiting for descriptors, other threads and signals, without spinning and without changing the
// flags of an inherited descriptor.
#pragma once

#include <array>
#include <initializer_list>
#include <string_view>

namespace paddock::cli {

// Lets any thread, or a signal handler, wake a thread that waits in poll.
class Wakeup {
 public:
  Wakeup();  // Throws std::system_error if the process is out of descriptors.
  Wakeup(const Wakeup&) = delete;
  Wakeup& operator=(const Wakeup&) = delete;
  ~Wakeup();

  void Set() const;
  void Clear() const;
  // Readable from Set until Clear.
  int fd() const { return pipe_[0]; }

 private:
  std::array<int, 2> pipe_ = {-1, -1};
};

// From the first call on, SIGINT, SIGTERM and SIGHUP ask the program to stop instead of killing
// it; it then has ten seconds to do so. Returns a descriptor that is readable once one has come.
int StopDescriptor();

// Like StopDescriptor, but the first SIGTERM only makes this descriptor readable, and leaves it to
// the program to call RequestStop when it is ready.
int DrainDescriptor();
void RequestStop();

// The signal that asked the program to stop, or 0.
int StopSignal();

// Makes a write to a closed pipe, or past the file size limit, fail instead of killing the program.
void SurviveFailedWrites();

// Blocks until one of `fds` is readable or at its end, and returns the first that is. Negative
// ones are skipped. Returns -1 after `timeout_ms`, unless that is negative.
int AwaitReadable(std::initializer_list<int> fds, int timeout_ms = -1);

// The pause of a command that prints until it is interrupted. Returns true as soon as a signal asks
// the program to stop, the reader of stdout has gone, or `fd` is readable; else after `timeout_ms`.
bool AwaitEndOfOutput(int timeout_ms, int fd = -1);

// Writes every byte, waiting for the reader as long as it takes. Returns 0, or the errno of the
// failure: ECANCELED if `give_up_fd` is readable and the reader has taken nothing for a second.
[[nodiscard]] int WriteAll(int fd, std::string_view bytes, int give_up_fd = -1);

}  // namespace paddock::cli
