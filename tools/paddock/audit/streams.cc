#include "tools/paddock/audit/streams.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "events/src/base/fail.h"
#include "tools/paddock/display/console.h"
#include "tools/paddock/display/times.h"

namespace paddock::cli {

Result<Fd> OpenNamedFile(const std::string& path, int flags) {
  if (Fd file(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0600)); file) return file;
  return FailErrno(errno == ENOENT ? Code::kNotFound : Code::kInvalidArguments, "cannot open ",
                   path);
}

StopOnSignal::StopOnSignal()
    : watcher_([this](const std::stop_token& joining) {
        const std::stop_callback wake(joining, [this] { finished_.Set(); });
        AwaitEndOfOutput(-1, finished_.fd());
        Request();
      }) {
  StopDescriptor();  // The thread may not have got that far.
}

Status BufferedOut::Write(std::string_view text) {
  constexpr size_t kPieceBytes = 65536;
  pending_ += text;
  return pending_.size() < kPieceBytes ? Status() : Flush();
}

Status BufferedOut::Flush() {
  Status written = PrintOut(pending_);
  pending_.clear();
  return written;
}

ProgressLine::ProgressLine(std::string_view doing) : doing_(doing), next_draw_(NowMs() + 250) {}

Progress ProgressLine::Callback() {
  if (::isatty(STDERR_FILENO) == 0) return {};
  return [this](std::int64_t done, std::int64_t total) {
    if (NowMs() < next_draw_) return;
    next_draw_ = NowMs() + 100;
    drawn_ = true;
    const std::string share = total > 0 ? Cat(std::min(done, total) * 100 / total, '%')
                                        : std::string(1, "|/-\\"[next_draw_ / 100 % 4]);
    PrintErr(Cat('\r', doing_, ' ', share, "   "));
  };
}

Progress ProgressLine::CallbackWhilePrinting() {
  return ::isatty(STDOUT_FILENO) == 0 ? Callback() : Progress();
}

void ProgressLine::Clear() {
  if (std::exchange(drawn_, false)) PrintErr(Cat('\r', std::string(doing_.size() + 8, ' '), '\r'));
}

}  // namespace paddock::cli
