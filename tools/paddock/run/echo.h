#pragma once

#include <array>
#include <chrono>
#include <string_view>

#include <paddock/sandbox.h>

namespace paddock::cli {

// Copies a command's output to the program's own streams, byte for byte. Not thread-safe.
class Echo {
 public:
  // Waits for the reader. Once a stream has failed, its output is dropped so that a command near
  // its end can finish. Returns false if the command is still writing to it two seconds later,
  // and so should be ended, as SIGPIPE would have done.
  [[nodiscard]] bool Write(Stream stream, std::string_view bytes);

  // Whether the command has written anything.
  bool used() const { return used_; }

  // Ends an unfinished line where stderr will show, so that a note starts on its own.
  void FinishLine() const;

  // The errno of a failed write to stdout, or 0.
  int stdout_error() const { return sinks_[0].error; }

 private:
  struct Sink {
    int fd = -1;
    int error = 0;
    std::chrono::steady_clock::time_point failed_at;
  };

  std::array<Sink, 2> sinks_ = {{{1}, {2}}};  // In the order of Stream.
  bool used_ = false;
  bool mid_line_ = false;
};

}  // namespace paddock::cli
