#pragma once

#include <array>
#include <memory>
#include <string>

#include <paddock/sandbox.h>

#include "events/src/base/fd.h"
#include "sandbox/src/dispatch/capture.h"
#include "sandbox/src/dispatch/loop.h"

namespace paddock {

// Moves a command's output from its two pipes to a Capture, and to an observer at that observer's
// pace. The pipe that has waited longer is read first, however late the loop comes to them. Used on
// the loop's thread.
class OutputReader : public std::enable_shared_from_this<OutputReader> {
 public:
  // Takes `on_read` and `on_output` from the observer. Fails with kSpawnFailed.
  [[nodiscard]] static Result<std::shared_ptr<OutputReader>> Make(const Loop& loop, Fd stdout_pipe,
                                                                  Fd stderr_pipe, Capture capture,
                                                                  ProcessObserver& observer);

  OutputReader(const Loop& loop, Fd stdout_pipe, Fd stderr_pipe, Capture capture);

  void Start() { Pump(); }

  // The command is dead: reads what the pipes hold now, whoever may still have them open, and
  // then calls `done`, perhaps from within this call.
  void Drain(Task done);

  // Stops waiting for the observer, which may then miss the rest.
  void Hurry();

  // Keeps from the observer what is not the command's.
  void Mute() {
    tap_ = nullptr;
    sink_ = nullptr;
  }

  Capture& capture() { return capture_; }

 private:
  struct Pipe {
    Stream stream;
    Fd fd;
    std::size_t left = SIZE_MAX;  // How much more to read at most.
  };

  void Pump();
  bool Enqueue(Pipe& pipe, int operation);
  bool ReadNext();
  void ReadFrom(Pipe& pipe);

  Executor post_;
  std::array<Pipe, 2> pipes_;
  WatchedFd queue_;  // An epoll set, which lists the pipes in the order that they became readable.
  Capture capture_;
  decltype(ProcessObserver::on_read) tap_;
  decltype(ProcessObserver::on_output) sink_;
  bool awaited_ = false;
  bool paused_ = false;
  bool hurried_ = false;
  Task on_drained_;
};

}  // namespace paddock
