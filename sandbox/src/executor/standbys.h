// Launchers that are started ahead of their commands.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "sandbox/src/executor/reaper.h"
#include "sandbox/src/limits/limiter.h"

namespace paddock {

// A launcher process that has its plan and waits for an errand. Closing the channel ends it.
struct Launcher {
  Child child;
  Fd channel;
  Fd errand;  // Still empty.
  Fd stdout_pipe;
  Fd stderr_pipe;
  std::unique_ptr<Cgroup> cgroup;
};

// Setting up a confinement takes longer than most commands do, and a session's calls mostly have
// the same one. So while a command runs, the launcher for the next of its kind is started. A kind
// is all that went into a launcher, including which file each of its roots was.
// Used on the loop's thread.
class Standbys {
 public:
  Standbys(boost::asio::io_context& io, Reaper& reaper) : io_(io), reaper_(reaper) {}
  Standbys(const Standbys&) = delete;
  Standbys& operator=(const Standbys&) = delete;
  ~Standbys();

  // The launcher that stands by for `kind`, unless the host's mounts have changed since its start.
  std::optional<Launcher> Take(const std::string& kind);

  // Has `spawn` start one, if `kind` was recently asked for more than once and has none. So neither
  // a one-shot program nor a stream of different policies pays for launchers that go unused.
  void Replenish(const std::string& kind, const std::function<Result<Launcher>()>& spawn);

 private:
  struct Slot {
    std::string kind;
    Alarm expiry;
    bool recurs = false;
    std::optional<Launcher> launcher;
    Fd mount_table;  // Opened before the launcher started.
  };

  void Dismiss(Slot& slot);

  boost::asio::io_context& io_;
  Reaper& reaper_;
  std::list<Slot> slots_;  // Most recently asked for first.
};

}  // namespace paddock
