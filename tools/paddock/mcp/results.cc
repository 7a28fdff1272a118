#include "tools/paddock/mcp/results.h"

#include <paddock/json.h>

#include "events/src/base/fail.h"
#include "tools/paddock/base/quoting.h"
#include "tools/paddock/mcp/elicitation.h"

namespace paddock::cli::mcp {
namespace {

json TextBlock(std::string text) { return {{"type", "text"}, {"text", std::move(text)}}; }

// The result's fields, for the client's own code. They go in `_meta`, since some clients show the
// model `structuredContent` in place of the text. An ask's diff can quote a file that the model
// may not read, and nothing stops a client from showing `_meta` either, so it is left out.
json Facts(CallResult result) {
  if (result.approval) result.approval->diff.reset();
  result.images.clear();
  json facts = json::parse(ToJson(result));
  for (const char* said : {"text", "notes", "stdout", "stderr", "images"}) facts.erase(said);
  return facts;
}

std::string PendingText(const Ask& ask, const Terminal& terminal) {
  std::string text =
      "[pending: nothing has run. This call needs the user's approval, and this client cannot ask "
      "for it.]\nAsk the user to review and answer it in their own terminal:\n";
  for (const char* verb : {"show", "allow", "reject"}) {
    const std::string command =
        ShellCommand({terminal.program, "approvals", verb, ask.id, "--home", terminal.home});
    text += Cat("  ", command, '\n');
  }
  if (terminal.on_server) text += "They need PADDOCK_STORE to name this server's database.\n";
  return text +
         "Do not run these yourself. Once the user has answered, repeat this call with exactly the "
         "same arguments.";
}

}  // namespace

json ToolResult(const CallResult& result, const Postscript& postscript) {
  const bool pending = result.status == CallStatus::kPending && result.approval;
  json content = json::array(
      {TextBlock(pending ? PendingText(*result.approval, postscript.terminal) : result.text)});
  for (const Image& image : result.images) {
    content.push_back({{"type", "image"}, {"mimeType", image.media_type}, {"data", image.data}});
  }
  if (postscript.name_session) {
    content.push_back(TextBlock(Cat("[session: ", result.session, "] Pass this as \"session\" in ",
                                    "every later call of this conversation.")));
  }
  if (postscript.context) content.push_back(TextBlock(*postscript.context));
  return {{"content", std::move(content)},
          {"isError", result.status != CallStatus::kOk},
          {"_meta", {{"paddock/result", Facts(result)}}}};
}

json ToolError(const Error& error) {
  const char* const status = error.code == Code::kSessionLocked ? "refused" : "error";
  return {{"content", json::array({TextBlock(Cat(error.code, ": ", error.message))})},
          {"isError", true},
          {"_meta", {{"paddock/result", {{"status", status}, {"code", Name(error.code)}}}}}};
}

json InputRequired(const Ask& ask) {
  json result = {{"resultType", "input_required"}, {"requestState", RequestState(ask)}};
  result["inputRequests"][kApprovalInput] = {{"method", "elicitation/create"},
                                             {"params", ApprovalForm(ask)}};
  return result;
}

std::string RequestState(const Ask& ask) { return Cat(ask.id, '/', ask.call_id); }

std::string AskIdIn(std::string_view request_state) {
  return std::string(request_state.substr(0, request_state.find('/')));
}

}  // namespace paddock::cli::mcp
