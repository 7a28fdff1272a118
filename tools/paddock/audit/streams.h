// Input and output for commands that may take long or print much.
#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>

#include <paddock/audit.h>

#include "events/src/base/fd.h"
#include "tools/paddock/base/waiting.h"

namespace paddock::cli {

// `flags` are those of open(2). A new file is for its owner alone, like the log whose text it gets.
[[nodiscard]] Result<Fd> OpenNamedFile(const std::string& path, int flags);

// For a command that goes on until it is interrupted, or nobody reads its output.
class StopOnSignal {
 public:
  StopOnSignal();

  std::stop_token token() const { return stop_.get_token(); }
  void Request() { stop_.request_stop(); }

 private:
  std::stop_source stop_;
  const Wakeup finished_;
  const std::jthread watcher_;
};

// Stdout, written in large pieces.
class BufferedOut {
 public:
  [[nodiscard]] Status Write(std::string_view text);
  [[nodiscard]] Status Flush();

 private:
  std::string pending_;
};

// A line on stderr that shows how far the work has come, if that is a terminal and the work lasts.
class ProgressLine {
 public:
  explicit ProgressLine(std::string_view doing);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { Clear(); }

  // Valid for as long as this is.
  Progress Callback();
  // The same for work that prints as it goes. Empty if that output is on a terminal too.
  Progress CallbackWhilePrinting();
  void Clear();

 private:
  std::string_view doing_;
  std::int64_t next_draw_;
  bool drawn_ = false;
};

}  // namespace paddock::cli
