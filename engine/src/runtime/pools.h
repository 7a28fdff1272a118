#pragma once

#include "events/src/base/fair_queue.h"
#include "events/src/base/thread_pool.h"

namespace paddock {

// An engine's threads. They are kept apart so that neither a slow disk nor a slow host can hold up
// a cancel or a lock.
struct Pools {
  static constexpr std::size_t kWorkers = 8;

  explicit Pools(const LogSink& log)
      : workers(kWorkers, log),
        inspections(8, log),
        files(8, log),
        history(8, log),
        measures(4, log),
        callbacks(4, log) {}

  void Stop() {
    workers.Stop();
    inspections.Stop();
    files.Stop();
    history.Stop();
    measures.Stop();
    callbacks.Stop();
  }

  FairQueue intake{
      kWorkers};         // For a call's first step, which a flood would fill the workers with.
  ThreadPool workers;    // Wait for the log, and for nothing else.
  FairPool inspections;  // Look at a workspace for a decision or a hint.
  FairPool files;        // Do the work of the file tools.
  FairPool history;      // Compare a workspace with what it was, and keep its contents.
  ThreadPool measures;   // Add up what a tenant has on disk, one task for each at a time.
  ThreadPool callbacks;  // Run the host's code.
};

}  // namespace paddock
