// The parts of the table, each defined beside its handlers.
#pragma once

#include "tools/paddock/operations/operation.h"

namespace paddock::cli {

Operations CallOperations();
Operations SessionOperations();
Operations PolicyOperations();
Operations ApprovalOperations();
Operations ServeOperations();
Operations MachineOperations();
Operations CompletionOperations();

// The session that the parameter "session" names.
[[nodiscard]] inline Result<Session> SessionOf(const Engine& engine, const Arguments& arguments) {
  return engine.GetSession(arguments.String("session"));
}

}  // namespace paddock::cli
