// What the pipeline needs to know of a tool.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/src/tools/arguments.h"
#include "engine/src/tools/built_in.h"
#include "engine/src/tools/seen_files.h"
#include "engine/src/tools/work.h"
#include "events/src/base/fail.h"
#include "events/src/base/paths.h"

namespace paddock {

enum class ValueType {
  kText,     // Not empty and without NUL. If optional, the empty text counts as absent.
  kContent,  // Any string.
  kTexts,
  kCount,      // A whole number from 1. If optional, 0 counts as absent.
  kSeconds,    // Any number from 0.
  kTimeLimit,  // Seconds, of which 0 counts as absent.
  kFlag,
};

struct ToolParameter {
  std::string_view name;
  ValueType type = ValueType::kText;
  bool required = false;
  std::string description;
  std::vector<std::string_view> choices;  // For the schema.
};

struct ToolSpec {
  std::string name;
  ToolTraits traits;
  std::string description;
  std::vector<ToolParameter> parameters;  // Without those of an escalation, which `traits` imply.
  std::string host_schema;                // For a host's tool, in place of `parameters`.
  bool always_asks = false;
};

inline ToolSpec SpecOf(const BuiltInTool& tool, std::string description,
                       std::vector<ToolParameter> parameters = {}) {
  return {std::string(tool.name), tool.traits, std::move(description), std::move(parameters)};
}

// What a call acts on: those of its arguments that its tool's traits name.
struct Operands {
  std::optional<std::string> command;
  fs::path workdir;
  std::vector<fs::path> paths;  // Absolute, and otherwise as written.
  // Empty unless it was approved. Then it may act nowhere else.
  std::vector<fs::path> approved_targets;
  std::string job;  // Empty unless the log has it running, and the call may type into it.
};

// All that a tool is told of a call.
struct ToolInvocation {
  std::string session;
  std::string call_id;
  ToolArguments arguments;
  Operands operands;
  Confinement confinement;
  int input_fd = -1;
  SeenFiles seen_files;  // Only for Plan.
};

// Its `arguments` have passed CheckArguments against its spec.
class Tool {
 public:
  explicit Tool(ToolSpec spec) : spec_(std::move(spec)) {}
  Tool(const Tool&) = delete;
  Tool& operator=(const Tool&) = delete;
  virtual ~Tool() = default;

  const ToolSpec& spec() const { return spec_; }

  // Checks what the spec cannot express. Fails with kInvalidArguments or kLimitReached.
  [[nodiscard]] virtual Status Validate(const ToolArguments& /*arguments*/) const { return {}; }

  // These two are for an ask, and may look at the disk.

  // The directory that it would run in or the files that it would change, with links followed.
  virtual std::vector<fs::path> Targets(const ToolInvocation& call) const {
    return {call.operands.workdir};
  }
  // The diff that an approver is shown. Fails if the call would, whatever the answer.
  [[nodiscard]] virtual Result<std::optional<std::string>> Preview(
      const ToolInvocation& /*call*/) const {
    return std::nullopt;
  }

  // Says what is to be done, and does nothing: the call may yet be refused.
  virtual Work Plan(const ToolInvocation& call) const = 0;

 private:
  const ToolSpec spec_;
};

}  // namespace paddock
