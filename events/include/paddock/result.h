// How Paddock reports failure. No function in the public headers throws, bar std::bad_alloc.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <tl/expected.hpp>

namespace paddock {

// Why an operation failed, or why a call did not succeed. Later releases may add codes.
enum class Code {
  // Of any operation.
  kInvalidArguments,
  kInvalidConfig,
  kNotFound,
  kAlreadyExists,
  kAlreadyDecided,
  kSessionLocked,
  kStateExposed,
  kStorage,
  kCorruptLog,
  kUnsupportedVersion,
  // Of a call that ran and failed.
  kOutOfMemory,
  kFsSandboxDenied,
  kNotReadable,
  kNotText,
  kNoMatch,
  kAmbiguousMatch,
  kIoError,
  // Of a call that was refused.
  kEscalationNotWider,
  kEscalationUngrounded,
  kAlreadyRejected,
  kApprovalRejected,
  kApprovalDisabled,
  kApprovalCancelled,
  kApprovalUnavailable,
  kCommandRefused,
  kTargetRefused,
  kHookRefused,
  kToolNotExposed,
  kEditUnverifiable,
  // Of a call that could not be run.
  kUnknownTool,
  kCallConflict,
  kSandboxUnavailable,
  kRootChanged,
  kSpawnFailed,
  kLimitReached,
  kEngineClosed,
  // Of a call that was refused.
  kJobPolicyWider,
  kEscalationOutOfBounds,  // Refused: no ask can give an isolated session that.
  kDiskLimit,              // Failed: it took its tenant past its disk_mb.
  kWrongMachine,           // Of any operation: it needs files that are on another machine.
};

struct Error {
  Code code = Code::kInvalidArguments;
  std::string message;  // For a person: the cause and the way out. Not for parsing.
};

// A value, or the reason why there is none. A denial or a non-zero exit is a value.
template <typename T>
using Result = tl::expected<T, Error>;
using Status = Result<void>;

// The spellings of an enum in JSON, configuration and the log, in the order of its values.
template <typename Enum>
struct Names;

template <typename Enum>
concept NamedEnum = requires { Names<Enum>::kValues; };

template <NamedEnum Enum>
constexpr std::string_view Name(Enum value) {
  return Names<Enum>::kValues.at(static_cast<std::size_t>(value));
}

// The value spelt `name`, or kInvalidArguments with the valid choices.
template <NamedEnum Enum>
[[nodiscard]] Result<Enum> Parse(std::string_view name) {
  std::string choices;
  for (std::size_t i = 0; i < Names<Enum>::kValues.size(); ++i) {
    if (name == Names<Enum>::kValues.at(i)) return static_cast<Enum>(i);
    choices.append(i == 0 ? "" : ", ").append(Names<Enum>::kValues.at(i));
  }
  std::string message = "unknown ";
  message.append(Names<Enum>::kKind).append(" \"").append(name).append("\"; choose from: ");
  return tl::unexpected(Error{Code::kInvalidArguments, std::move(message) + choices});
}

template <>
struct Names<Code> {
  static constexpr std::string_view kKind = "code";
  static constexpr auto kValues = std::to_array<std::string_view>({"INVALID_ARGUMENTS",
                                                                   "INVALID_CONFIG",
                                                                   "NOT_FOUND",
                                                                   "ALREADY_EXISTS",
                                                                   "ALREADY_DECIDED",
                                                                   "SESSION_LOCKED",
                                                                   "STATE_EXPOSED",
                                                                   "STORAGE",
                                                                   "CORRUPT_LOG",
                                                                   "UNSUPPORTED_VERSION",
                                                                   "OUT_OF_MEMORY",
                                                                   "FS_SANDBOX_DENIED",
                                                                   "NOT_READABLE",
                                                                   "NOT_TEXT",
                                                                   "NO_MATCH",
                                                                   "AMBIGUOUS_MATCH",
                                                                   "IO_ERROR",
                                                                   "ESCALATION_NOT_WIDER",
                                                                   "ESCALATION_UNGROUNDED",
                                                                   "ALREADY_REJECTED",
                                                                   "APPROVAL_REJECTED",
                                                                   "APPROVAL_DISABLED",
                                                                   "APPROVAL_CANCELLED",
                                                                   "APPROVAL_UNAVAILABLE",
                                                                   "COMMAND_REFUSED",
                                                                   "TARGET_REFUSED",
                                                                   "HOOK_REFUSED",
                                                                   "TOOL_NOT_EXPOSED",
                                                                   "EDIT_UNVERIFIABLE",
                                                                   "UNKNOWN_TOOL",
                                                                   "CALL_CONFLICT",
                                                                   "SANDBOX_UNAVAILABLE",
                                                                   "ROOT_CHANGED",
                                                                   "SPAWN_FAILED",
                                                                   "LIMIT_REACHED",
                                                                   "ENGINE_CLOSED",
                                                                   "JOB_POLICY_WIDER",
                                                                   "ESCALATION_OUT_OF_BOUNDS",
                                                                   "DISK_LIMIT",
                                                                   "WRONG_MACHINE"});
};

}  // namespace paddock
