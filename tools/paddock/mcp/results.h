// The results of `tools/call`. What is in `content` is for the model.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <paddock/call.h>

#include "tools/paddock/mcp/wire.h"

namespace paddock::cli::mcp {

// The key of the form in `inputRequests`, and of its answer in `inputResponses`.
inline constexpr std::string_view kApprovalInput = "approval";

// How the user's terminal, whose environment is not the server's, reaches the server's log.
struct Terminal {
  std::string program;
  std::string home;
  bool on_server = false;  // The log is. Its URL is not for the model.
};

// What the model is told after a call's own text.
struct Postscript {
  Terminal terminal;  // For the commands that answer a pending call.
  bool name_session = false;
  std::optional<std::string> context;
};

json ToolResult(const CallResult& result, const Postscript& postscript);

// For a call that had no session to go to.
json ToolError(const Error& error);

// Has a stateless client put `ask` to its user, and send the call again with the answer.
json InputRequired(const Ask& ask);

// The `requestState` of that result: the ask's id, and its call's, which is random.
std::string RequestState(const Ask& ask);
std::string AskIdIn(std::string_view request_state);

}  // namespace paddock::cli::mcp
