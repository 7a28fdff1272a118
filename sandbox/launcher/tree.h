// The command and all its descendants. The launcher is their subreaper or their process 1, so an
// orphan becomes its child, and the tree is dead once it has no child left.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <vector>

namespace paddock::launcher {

struct Descendant {
  pid_t pid = 0;
  pid_t parent = 0;
};

// Parents come first.
std::vector<Descendant> Descendants();

class Tree {
 public:
  // `alone`: every other process that the launcher can see belongs to the tree.
  Tree(pid_t command, bool alone) : command_(command), alone_(alone) {}

  void Signal(int number) const;

  // Collects the dead without waiting. Returns whether any process is left.
  bool Reap();

  // Sends TERM, and CONT so that a stopped process can act on it. Only the first call does, since
  // what has started by the next may be cleaning up.
  void Terminate();
  bool terminated() const { return terminated_; }

  // Waits for what is left to end by itself. Returns whether it has.
  bool AwaitEnd(std::chrono::milliseconds patience);

  // Terminates what is left, and waits until that has gone, or for `grace` at most.
  void Stop(std::chrono::milliseconds grace);

  // Kills until nothing is left. False if that had not happened after some seconds.
  [[nodiscard]] bool Kill();

  // The command's wait status, once it has ended.
  std::optional<int> status() const { return status_; }

 private:
  pid_t command_;
  bool alone_;
  bool terminated_ = false;
  std::optional<int> status_;
};

}  // namespace paddock::launcher
