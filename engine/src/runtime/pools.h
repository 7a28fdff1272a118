#pragma once

#include "events/src/base/thread_pool.h"

namespace paddock {

// An engine's threads. They are kept apart so that neither a slow disk nor a slow host can hold up
// a cancel or a lock.
struct Pools {
  explicit Pools(const LogSink& log)
      : workers(8, log), inspections(4, log), files(4, log), callbacks(4, log) {}

  void Stop() {
    for (ThreadPool* pool : {&workers, &inspections, &files, &callbacks}) pool->Stop();
  }

  ThreadPool workers;      // Wait for the log, and for nothing else.
  ThreadPool inspections;  // Look at a workspace for a decision or a hint.
  ThreadPool files;        // Do the work of the file tools.
  ThreadPool callbacks;    // Run the host's code.
};

}  // namespace paddock
