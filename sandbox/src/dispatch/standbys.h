// Launchers that are started ahead of their commands.
#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "sandbox/src/dispatch/reaper.h"
#include "sandbox/src/limits/limiter.h"

namespace paddock {

// A launcher process that has its plan and waits for a command. Closing the channel ends it.
struct Launcher {
  Child child;
  Fd channel;
  Fd exec_args;  // Still empty.
  Fd stdout_pipe;
  Fd stderr_pipe;
  std::unique_ptr<Cgroup> cgroup;
};

// Setting up a confinement takes longer than most commands do, and a session's calls mostly have
// the same one. So each command leaves behind a launcher for the next of its kind. A kind is all
// that went into a launcher, including which file each of its roots was.
// Used on the loop's thread.
class Standbys {
 public:
  using Spawner = std::function<Result<Launcher>()>;

  Standbys(boost::asio::io_context& io, Reaper& reaper) : io_(io), reaper_(reaper) {}
  Standbys(const Standbys&) = delete;
  Standbys& operator=(const Standbys&) = delete;
  ~Standbys();

  // The launcher that stands by for `kind`, unless the host's mounts have changed since its start.
  std::optional<Launcher> Take(const std::string& kind);

  // A command has begun. `spawn` will start a standby, if `kind` was recently asked for more than
  // once and has none. So neither a one-shot program nor a stream of different policies pays for
  // launchers that go unused.
  //
  // A starting launcher takes the processor from a short command, so it waits until that has ended
  // and had time to be answered, unless the next is likely to come at once.
  void Began(const std::string& kind, Spawner spawn);
  void Ended(const std::string& kind);

 private:
  struct Slot {
    std::string kind;
    Alarm alarm;  // For `spawn`, and then for the launcher's expiry.
    bool recurs = false;
    bool hurried = false;  // The last command came without a pause.
    std::chrono::steady_clock::time_point last_end;
    Spawner spawn;  // Set while a launcher is due.
    std::optional<Launcher> launcher;
    Fd mount_table;  // Opened before the launcher started.
  };

  void Replenish(Slot& slot);
  void Dismiss(Slot& slot);

  boost::asio::io_context& io_;
  Reaper& reaper_;
  std::list<Slot> slots_;  // Most recently asked for first.
};

}  // namespace paddock
