#include "sandbox/src/dispatch/output.h"

#include <fcntl.h>
#include <sys/ioctl.h>

namespace paddock {

OutputReader::OutputReader(const Loop& loop, Fd stdout_pipe, Fd stderr_pipe, Capture capture,
                           Sink sink)
    : post_(loop.executor()),
      pipes_{{{Stream::kStdout, {loop.io(), std::move(stdout_pipe)}},
              {Stream::kStderr, {loop.io(), std::move(stderr_pipe)}}}},
      capture_(std::move(capture)),
      sink_(std::move(sink)) {
  for (const Pipe& pipe : pipes_) ::fcntl(pipe.fd.get(), F_SETFL, O_NONBLOCK);
}

void OutputReader::Drain(Task done) {
  on_drained_ = std::move(done);
  for (Pipe& pipe : pipes_) {
    int held = 0;
    ::ioctl(pipe.fd.get(), FIONREAD, &held);
    pipe.left = held;
  }
  Pump();
}

void OutputReader::Hurry() {
  hurried_ = true;
  Pump();
}

void OutputReader::Pump() {
  const auto self = shared_from_this();  // `on_drained_` may drop the last other reference.
  const auto held_back = [this] { return paused_ && !hurried_; };
  for (Pipe& pipe : pipes_) {
    while (on_drained_ && pipe.left > 0 && !held_back()) {
      if (!ReadFrom(pipe)) pipe.left = 0;
    }
    if (on_drained_ || pipe.left == 0 || held_back() || std::exchange(pipe.awaited, true)) continue;
    pipe.fd.WhenReadable([this, &pipe, held_back] {
      pipe.awaited = false;
      if (pipe.left > 0 && !held_back()) ReadFrom(pipe);
      Pump();
    });
  }
  if (on_drained_ && pipes_[0].left == 0 && pipes_[1].left == 0) {
    std::exchange(on_drained_, nullptr)();
  }
}

// False if there was nothing to read.
bool OutputReader::ReadFrom(Pipe& pipe) {
  std::array<char, 65536> buffer;
  const ssize_t size = ::read(pipe.fd.get(), buffer.data(), std::min(buffer.size(), pipe.left));
  if (size == 0 || (size < 0 && errno != EAGAIN)) pipe.left = 0;
  if (size <= 0) return false;
  pipe.left -= size;
  const std::string_view bytes(buffer.data(), size);
  capture_.Add(pipe.stream, bytes);
  if (paused_) sink_ = nullptr;  // Hurried. The observer gets a prefix, never a stream with a hole.
  if (!sink_) return true;
  paused_ = true;
  sink_(pipe.stream, std::string(bytes), [post = post_, weak = weak_from_this()] {
    post([weak] {
      if (const auto self = weak.lock()) {
        self->paused_ = false;
        self->Pump();
      }
    });
  });
  return true;
}

}  // namespace paddock
