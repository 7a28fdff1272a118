// What the pipeline needs to know of a tool.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/src/core/core.h"
#include "engine/src/records/records.h"
#include "events/src/base/json_fwd.h"

namespace paddock {

// What a tool does to the world, which decides how it is gated and what it may ask for.
enum class Effect {
  kRunsCommand,
  kEditsFile,
  kChangesElsewhere,  // A host's tool that mutates.
  kReads,
  kTendsJob,  // Starts nothing, so it does not wait for a slot.
};

enum class ValueType {
  kText,     // Not empty and without NUL. If optional, the empty text counts as absent.
  kContent,  // Any string.
  kTexts,
  kCount,    // A whole number from 1.
  kSeconds,  // Any number from 0.
  kFlag,
};

struct Parameter {
  std::string name;
  ValueType type = ValueType::kText;
  bool required = false;
  std::string description;
  std::vector<std::string_view> choices;  // For the schema.
};

struct ToolSpec {
  std::string name;
  Effect effect = Effect::kRunsCommand;
  std::string description;
  std::vector<Parameter> parameters;  // Without those of an escalation, which `effect` implies.
  std::string host_schema;            // For a host's tool, in place of `parameters`.
};

// What a call is about, as far as its arguments tell.
struct Intent {
  std::optional<std::string> command;
  fs::path workdir;
  fs::path path;             // Absolute, and otherwise as written.
  fs::path approved_target;  // Empty unless it was approved. Then it may act nowhere else.
};

// One attempt to run a call.
struct Task {
  Core& core;
  std::string session;
  std::string call_id;
  Intent intent;
  Confinement confinement;
  std::string subject;  // See Subject::exact.
  int input_fd = -1;
  decltype(ProcessObserver::on_output) on_output;
  std::stop_token stop;
  // Safe to call from any thread and at any time. The first report counts.
  std::function<void(Report)> done;
};

// Sets a prepared task going. The pipeline keeps it until the task is done; dropping it uncalled
// abandons the task.
using Launch = std::function<void()>;

// `arguments` has passed CheckArguments against the tool's spec.
class Tool {
 public:
  explicit Tool(ToolSpec spec) : spec_(std::move(spec)) {}
  Tool(const Tool&) = delete;
  Tool& operator=(const Tool&) = delete;
  virtual ~Tool() = default;

  const ToolSpec& spec() const { return spec_; }

  // Checks what the spec cannot express. Fails with kInvalidArguments.
  [[nodiscard]] virtual Status Validate(const Json& /*arguments*/, const Core& /*core*/) const {
    return {};
  }

  // The directory that it would run in or the file that it would change, with links followed.
  virtual fs::path Target(const Json& /*arguments*/, const Intent& intent) const {
    return intent.workdir;
  }

  // The diff that an approver is shown.
  virtual std::optional<std::string> Preview(const Json& /*arguments*/, const Intent& /*intent*/,
                                             const Confinement& /*confinement*/,
                                             const Core& /*core*/) const {
    return std::nullopt;
  }

  // May begin to set things up while tool/start is being committed, but must have no effect until
  // the Launch is called.
  virtual Launch Prepare(const Json& arguments, Task task) const = 0;

 private:
  const ToolSpec spec_;
};

}  // namespace paddock
