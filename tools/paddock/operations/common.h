// What several operations share.
#pragma once

#include "events/src/base/crypto.h"
#include "tools/paddock/operations/operation.h"

namespace paddock::cli {

// The session that the parameter "session" names.
[[nodiscard]] inline Result<Session> SessionOf(const Engine& engine, const Arguments& arguments) {
  return engine.GetSession(arguments.String("session"));
}

// The parameter "call_id", or else a fresh one. The engine would make one too, but a front end
// needs it before the call has ended: to cancel the call, and to name its output.
inline std::string CallIdFrom(const Arguments& arguments) {
  return arguments.Has("call_id") ? arguments.String("call_id") : "c-" + RandomHex(8);
}

// Flags that several commands take, each with a help of its own.

constexpr Parameter NameFlag(std::string_view name, std::string_view value, std::string_view help) {
  return {.name = name, .flag = name, .value = value, .help = help};
}

constexpr Parameter SessionFlag(std::string_view help, bool required = false) {
  return {.name = "session",
          .flag = "session",
          .letter = 's',
          .value = "ID",
          .help = help,
          .required = required};
}

constexpr Parameter WorkspaceFlag(std::string_view help) {
  return {.name = "workspace",
          .type = Type::kPath,
          .flag = "workspace",
          .letter = 'w',
          .value = "DIR",
          .help = help};
}

constexpr Parameter LabelsFlag(std::string_view help) {
  return {.name = "labels", .type = Type::kLabels, .flag = "label", .value = "K=V", .help = help};
}

}  // namespace paddock::cli
