// The host's side of one call.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>

#include <paddock/call.h>

#include "events/src/base/thread_pool.h"

namespace paddock {

// Runs a call's callbacks in order, on the threads that are kept for the host.
class Callbacks {
 public:
  using Done = std::function<void(Result<CallResult>)>;

  // `done_blocks` is false for a `done` that is Paddock's own, and may run on any thread.
  Callbacks(Executor strand, const CallRequest& request, Done done, bool done_blocks);

  // For ProcessObserver::on_output. Empty if the host wants no output.
  decltype(ProcessObserver::on_output) OutputRelay() const;
  // Only the first time counts.
  void Accept();
  void Tell(Ask ask) const;
  // Only the first result is passed on.
  void Finish(Result<CallResult> result);

 private:
  // Keeps back the start of a character until its end has come.
  struct OutputJoiner {
    std::function<void(Stream, std::string_view)> deliver;
    std::array<std::string, 2> unfinished;

    void Pass(Stream stream, std::string_view bytes, bool last);
  };

  const Executor strand_;
  const std::shared_ptr<OutputJoiner> output_;
  const std::function<void(const Ask&)> on_approval_;
  Task on_accepted_;
  Done done_;
  const bool in_order_;
};

}  // namespace paddock
