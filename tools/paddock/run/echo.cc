#include "tools/paddock/run/echo.h"

#include <unistd.h>

#include "tools/paddock/base/waiting.h"
#include "tools/paddock/display/console.h"

namespace paddock::cli {

bool Echo::Write(Stream stream, std::string_view bytes) {
  using Clock = std::chrono::steady_clock;
  constexpr auto kGrace = std::chrono::seconds(2);
  if (bytes.empty()) return true;
  used_ = true;
  Sink& sink = sinks_.at(static_cast<size_t>(stream));
  if (sink.error != 0) return Clock::now() - sink.failed_at < kGrace;
  sink.error = WriteAll(sink.fd, bytes, StopDescriptor());
  if (sink.error != 0) sink.failed_at = Clock::now();
  if (sink.fd == STDERR_FILENO || isatty(sink.fd) != 0) mid_line_ = bytes.back() != '\n';
  return true;
}

void Echo::FinishLine() const {
  if (mid_line_) PrintErr("\n");
}

}  // namespace paddock::cli
