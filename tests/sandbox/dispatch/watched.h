#pragma once

#include <fcntl.h>
#include <sys/file.h>

#include <future>

#include "tests/sandbox/fixture.h"

namespace paddock {

// A command that has been started, and its end.
class Watched {
 public:
  Watched(Dispatcher& executor, Command command, Confinement confinement,
          ProcessObserver observer = {}) {
    const auto promise = std::make_shared<std::promise<Result<Execution>>>();
    end_ = promise->get_future();
    observer.on_end = [promise](Result<Execution> end) { promise->set_value(std::move(end)); };
    process = executor.Start(std::move(command), std::move(confinement), std::move(observer));
  }

  Execution End() { return Must(end_.get()); }

  Process process;

 private:
  std::future<Result<Execution>> end_;
};

// Script text that leaves a detached process behind, which holds a lock on the file `held` for as
// long as it lives.
inline constexpr std::string_view kLeaveADaemon =
    "exec 9>held; flock 9; (setsid sleep 600 &); exec 9>&-; echo >up\n";

inline bool DaemonIsDead(const fs::path& workspace) {
  const Fd file(::open((workspace / "held").c_str(), O_RDONLY | O_CLOEXEC));
  return ::flock(file.get(), LOCK_EX | LOCK_NB) == 0;
}

}  // namespace paddock
