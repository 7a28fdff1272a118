// What a tool declares that it acts on. Nothing else may read a meaning into an argument's name.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace paddock {

// What a tool does to the world, which decides how it is gated and what it may ask for.
enum class Effect {
  kRunsCommand,
  kEditsFile,
  kChangesElsewhere,  // A host's tool that mutates.
  kReads,
  kTendsJob,  // Starts nothing, so it does not wait for a slot.
};

// The names are those of its arguments, and empty where it has no such argument.
struct ToolTraits {
  Effect effect = Effect::kChangesElsewhere;
  std::string_view command;  // Shell code that it runs.
  std::string_view workdir;
  std::string_view path;   // The file or directory that it reads or changes.
  std::string_view title;  // What best sums a call up, if it has no `command`.
  // For a tool whose `path` argument is a text that names several files: finds them in it.
  std::vector<std::string> (*find_paths)(std::string_view text) = nullptr;

  // The paths, as written, that this value of the `path` argument stands for.
  std::vector<std::string> PathsIn(std::string_view value) const {
    if (find_paths != nullptr) return find_paths(value);
    return std::vector<std::string>(value.empty() ? 0 : 1, std::string(value));
  }
  std::string_view job;  // The job that it types into, and so can do all that the job can.

  bool can_escalate() const {
    return effect == Effect::kRunsCommand || effect == Effect::kEditsFile;
  }
  bool only_reads() const {
    return effect == Effect::kReads || (effect == Effect::kTendsJob && job.empty());
  }
};

// The arguments by which any tool that can ask for more access does so.
inline constexpr std::string_view kJustification = "justification";
inline constexpr std::string_view kWantedMode = "sandbox_permissions";
inline constexpr std::string_view kWantedPaths = "write_paths";
inline constexpr std::string_view kWantedNetwork = "network";
inline constexpr std::string_view kWantedHosts = "hosts";
inline constexpr std::array kEscalationArguments = {kJustification, kWantedMode, kWantedPaths,
                                                    kWantedNetwork, kWantedHosts};
// The mode or network that asks for nothing, for a model that must fill every field.
inline constexpr std::string_view kUnchanged = "unchanged";

// A guess for a tool that declares nothing, such as a host's. It only ever chooses what the log's
// readers are shown, and no decision rests on it.
inline constexpr ToolTraits kUndeclaredTool = {
    .command = "command", .path = "path", .title = "pattern"};

}  // namespace paddock
