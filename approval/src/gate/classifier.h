// Judges a command by its text. The judgement may narrow or refuse a call, and never widens one.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <paddock/approval.h>

#include "events/src/base/paths.h"

namespace paddock {

// An operator's judgement on every command that starts with these words.
struct GateRule {
  std::vector<std::string> prefix;
  CommandClass command_class = CommandClass::kDangerous;

  bool operator==(const GateRule&) const = default;
};

struct CommandContext {
  fs::path workspace;
  fs::path workdir;
  std::vector<GateRule> rules;
  fs::path home;  // What ~ means. If empty, some directory outside the workspace.
  // The session's own directories, which it may change in every mode.
  std::vector<fs::path> scratch;
  fs::path temporary;  // What $TMPDIR means, if that is known.
};

// What a command does to a path that it names.
enum class PathUse {
  kWrite,          // Makes or changes the file, through a link if it is one.
  kRemove,         // Takes the name away, if it is there.
  kMakeDirectory,  // Unless it is there.
  kMention,        // Perhaps nothing.
};

struct Assessment {
  Explanation explanation;
  std::vector<CommandClass> part_classes;  // Each class that some part of the line has.
  std::optional<GateRule> rule;            // The operator's rule that set the class, if one did.
  std::string advice;                      // What to do instead, should the command be refused.
  // What the command visibly changes: absolute, with links and wildcards unresolved. "dir/**"
  // stands for all that a directory holds.
  std::vector<fs::path> targets;
  // The same for telling what it needs: with new directories, and without mere mentions.
  std::vector<std::pair<fs::path, PathUse>> uses;
};

// Takes time linear in the length of `command`, and does not look at the disk.
Assessment Assess(std::string_view command, const CommandContext& context);

// Ordered from strict to lax.
enum class GateAction { kRefuse, kAsk, kRunReadOnly, kRun };

// The strictest action that `gate` takes on any of `classes`.
GateAction ActionFor(Gate gate, const std::vector<CommandClass>& classes);

}  // namespace paddock
