// Whether a call runs, is put to a person, or is refused.
#pragma once

#include <memory>
#include <string>

#include <paddock/result.h>

namespace paddock {

// kNever rejects every ask without a prompt.
enum class Approval { kNever, kAsk };

// How the text of a command is judged before it runs. See docs/gate.md.
enum class Gate { kSafe, kAsk, kAuto, kNone };

// What the gate makes of a command. Ordered from harmless to harmful.
enum class CommandClass { kReadOnly, kWorkspaceMutating, kShellComplex, kDangerous };

struct Explanation {
  CommandClass command_class = CommandClass::kDangerous;
  bool needs_write = false;  // With the gate on, a call gets only what it was assessed to need.
  bool needs_network = false;
  std::string reason;  // Names the part of the command, or the rule, that set the class.
};

// How an ask ended.
enum class Outcome { kUnavailable, kCancelled, kRejected, kAllowedOnce, kAllowedSession };

// An answerer's means to answer one ask, now or later, from any thread, even after the engine has
// closed. Copies share one answer, and the first one given counts. `by` names who gave it.
// Dropping every copy without an answer is the same as Pass.
class Reply {
 public:
  class Impl;
  explicit Reply(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

  void Allow(std::string by = {}) const;
  // Also grants the requested paths and hosts for the rest of the session. For any other request
  // it is the same as Allow.
  void AllowForSession(std::string by = {}) const;
  void Reject(std::string by = {}) const;
  // `reason` is logged and told to the model, as far as its first 4,096 characters.
  void Reject(std::string by, std::string reason) const;
  // Leaves the ask to the next answerer.
  void Pass() const;

 private:
  std::shared_ptr<Impl> impl_;
};

template <>
struct Names<Approval> {
  static constexpr std::string_view kKind = "approval policy";
  static constexpr auto kValues = std::to_array<std::string_view>({"never", "ask"});
};

template <>
struct Names<Gate> {
  static constexpr std::string_view kKind = "gate";
  static constexpr auto kValues = std::to_array<std::string_view>({"safe", "ask", "auto", "none"});
};

template <>
struct Names<CommandClass> {
  static constexpr std::string_view kKind = "class";
  static constexpr auto kValues = std::to_array<std::string_view>(
      {"read-only", "workspace-mutating", "shell-complex", "dangerous"});
};

template <>
struct Names<Outcome> {
  static constexpr std::string_view kKind = "outcome";
  static constexpr auto kValues = std::to_array<std::string_view>(
      {"unavailable", "cancelled", "rejected", "allowed-once", "allowed-session"});
};

}  // namespace paddock
