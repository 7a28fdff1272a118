// What a restore is to do: a pure function of the log's changes and of what it is told of the disk.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/src/undo/net_changes.h"

namespace paddock {

// Paths are as in Transition.
struct WorkspaceFacts {
  std::function<PathState(const std::string& path)> state_of;
  // Whether `accept` holds for the name of everything in a directory.
  std::function<bool(const std::string& path,
                     const std::function<bool(const std::string&)>& accept)>
      holds_only;
  std::function<bool(const std::string& path)> may_change;
  std::function<bool(const std::string& digest)> has_content;
};

// Why a path is not put back. The kinds are the lists of Restoration.
struct Obstacle {
  enum class Kind { kConflict, kNotKept, kLeft, kFailed };

  Kind kind = Kind::kConflict;
  std::string reason;
};

struct RestoreStep {
  PathState from;
  PathState to;
};

struct RestorePlan {
  std::map<std::string, RestoreStep> steps;
  std::map<std::string, Obstacle> obstacles;

  // Turns a path's step, if it has one, into an obstacle.
  void Block(const std::string& path, Obstacle::Kind kind, std::string reason);
  std::int64_t conflicts() const;
  // How many bytes the steps add to the workspace.
  std::int64_t growth() const;
};

// No step destroys a content that history lacks, so a later restore can reverse each. `resumed`
// allows for a restore that stopped between a step's two halves.
RestorePlan PlanRestore(const NetChanges& net, const WorkspaceFacts& facts, bool resumed = false);

}  // namespace paddock
