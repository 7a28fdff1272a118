// Output for commands that may take long or print much.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <paddock/audit.h>

namespace paddock::cli {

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
