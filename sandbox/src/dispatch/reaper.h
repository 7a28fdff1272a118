#pragma once

#include <list>

#include "sandbox/src/async/waits.h"
#include "sandbox/src/spawn/spawn.h"

namespace paddock {

// Collects children that are on their way out. Used on the loop's thread.
class Reaper {
 public:
  explicit Reaper(boost::asio::io_context& io) : io_(io) {}
  Reaper(const Reaper&) = delete;
  Reaper& operator=(const Reaper&) = delete;
  // Gives them a moment to end by themselves, since a killed bwrap would orphan its child.
  ~Reaper();

  // Returns at once.
  void Add(Child child);

 private:
  struct Dying {
    Child child;
    WatchedFd end;
  };

  boost::asio::io_context& io_;
  std::list<Dying> dying_;
};

}  // namespace paddock
