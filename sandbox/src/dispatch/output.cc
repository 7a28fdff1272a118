#include "sandbox/src/dispatch/output.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "events/src/base/fail.h"

namespace paddock {

Result<std::shared_ptr<OutputReader>> OutputReader::Make(const Loop& loop, Fd stdout_pipe,
                                                         Fd stderr_pipe, Capture capture,
                                                         ProcessObserver& observer) {
  auto reader = std::make_shared<OutputReader>(loop, std::move(stdout_pipe), std::move(stderr_pipe),
                                               std::move(capture));
  reader->tap_ = std::move(observer.on_read);
  reader->sink_ = std::move(observer.on_output);
  for (Pipe& pipe : reader->pipes_) {
    if (::fcntl(pipe.fd.get(), F_SETFL, O_NONBLOCK) != 0 || !reader->Enqueue(pipe, EPOLL_CTL_ADD)) {
      return FailErrno(Code::kSpawnFailed, "cannot watch the command's output");
    }
  }
  return reader;
}

OutputReader::OutputReader(const Loop& loop, Fd stdout_pipe, Fd stderr_pipe, Capture capture)
    : post_(loop.executor()),
      pipes_{
          {{Stream::kStdout, std::move(stdout_pipe)}, {Stream::kStderr, std::move(stderr_pipe)}}},
      queue_(loop.io(), Fd(::epoll_create1(EPOLL_CLOEXEC))),
      capture_(std::move(capture)) {}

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
  const auto unread = [this] { return pipes_[0].left > 0 || pipes_[1].left > 0; };
  if (on_drained_) {
    while (unread()) {
      if (held_back()) return;
      if (!ReadNext()) break;
    }
    pipes_[0].left = pipes_[1].left = 0;
    return std::exchange(on_drained_, nullptr)();
  }
  if (!unread() || held_back() || std::exchange(awaited_, true)) return;
  queue_.WhenReadable([this, held_back] {
    awaited_ = false;
    if (!held_back()) ReadNext();
    Pump();
  });
}

// Puts `pipe` at the back of the queue, now or as soon as it is readable.
bool OutputReader::Enqueue(Pipe& pipe, int operation) {
  epoll_event event{.events = EPOLLIN | EPOLLONESHOT, .data = {.ptr = &pipe}};
  return ::epoll_ctl(queue_.get(), operation, pipe.fd.get(), &event) == 0;
}

// False if no pipe was waiting.
bool OutputReader::ReadNext() {
  epoll_event event{};
  if (::epoll_wait(queue_.get(), &event, 1, 0) != 1) return false;
  if (Pipe& pipe = *static_cast<Pipe*>(event.data.ptr); pipe.left > 0) ReadFrom(pipe);
  return true;
}

void OutputReader::ReadFrom(Pipe& pipe) {
  std::array<char, 65536> buffer;
  const ssize_t size = ::read(pipe.fd.get(), buffer.data(), std::min(buffer.size(), pipe.left));
  if (size == 0 || (size < 0 && errno != EAGAIN)) pipe.left = 0;
  if (pipe.left > 0) Enqueue(pipe, EPOLL_CTL_MOD);
  if (size <= 0) return;
  pipe.left -= size;
  const std::string_view bytes(buffer.data(), size);
  capture_.Add(pipe.stream, bytes);
  if (tap_) tap_(pipe.stream, bytes);
  if (paused_) sink_ = nullptr;  // Hurried. The observer gets a prefix, never a stream with a hole.
  if (!sink_) return;
  paused_ = true;
  sink_(pipe.stream, std::string(bytes), [post = post_, weak = weak_from_this()] {
    post([weak] {
      if (const auto self = weak.lock()) {
        self->paused_ = false;
        self->Pump();
      }
    });
  });
}

}  // namespace paddock
