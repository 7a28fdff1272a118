#include "engine/src/calls/submission.h"

#include "approval/src/gate/spelling.h"
#include "engine/src/tools/schema.h"
#include "engine/src/tools/toolbox.h"
#include "events/src/base/utf8.h"
#include "sandbox/src/network/hosts.h"

namespace paddock {
namespace {

bool IsBuiltIn(const Submission& call) {
  return call.tool && call.tool->spec().host_schema.empty();
}

Status ReadEscalation(Submission& call) {
  const Json& arguments = call.arguments;
  Widening& request = call.request;
  if (arguments.contains("sandbox_permissions")) {
    request.mode = TRY(Parse<Mode>(FirstChars(arguments.value("sandbox_permissions", ""), 80)));
  }
  if (arguments.contains("network")) {
    request.network = TRY(Parse<Network>(FirstChars(arguments.value("network", ""), 80)));
  }
  ReadField(arguments, "write_paths", request.write_paths);
  ReadField(arguments, "hosts", request.hosts);
  for (std::string& host : request.hosts) host = TRY(ParseHostPattern(host));
  call.justification = std::string(Trim(arguments.value("justification", "")));

  if (request == Widening() && !call.justification.empty()) {
    return Fail(
        Code::kInvalidArguments,
        "a justification goes with a request for more access; leave it out for a plain call");
  }
  if (request != Widening() && call.justification.empty()) {
    return Fail(
        Code::kInvalidArguments,
        "a request for more access needs a justification; add one, or leave the request out");
  }
  return {};
}

Status CheckPathLengths(const Submission& call) {
  constexpr size_t kLongestPath = 4095;
  size_t longest =
      std::max(call.arguments.value("path", "").size(), call.arguments.value("workdir", "").size());
  for (const std::string path : call.arguments.value("write_paths", Json::array())) {
    longest = std::max(longest, path.size());
  }
  if (longest <= kLongestPath) return {};
  return Fail(Code::kInvalidArguments, "a path is at most ", kLongestPath, " bytes long");
}

Status CheckSubmission(Core& core, const Result<Json>& parsed, Submission& call) {
  call.tool = TRY(core.tools().Find(call.tool_name));
  if (!parsed) return tl::unexpected(parsed.error());
  if (!call.arguments.is_object()) {
    return Fail(Code::kInvalidArguments, "the arguments must be a JSON object");
  }
  TRY(CheckArguments(call.tool->spec(), call.arguments));
  TRY(call.tool->Validate(call.arguments, core));
  if (!IsBuiltIn(call)) return {};
  TRY(CheckPathLengths(call));
  return ReadEscalation(call);
}

}  // namespace

Submission Submit(Core& core, const std::string& session, const CallRequest& request) {
  Submission call{.session = session,
                  .call_id = request.call_id,
                  .tool_name = ToUtf8(FirstChars(request.tool, 80)),
                  .by = core.ActorFor(request.by),
                  .has_input = request.input_fd >= 0};
  // Models send nothing at all for a tool that takes nothing.
  Result<Json> parsed =
      Trim(request.arguments).empty() ? Json::object() : ParseJson(request.arguments);
  if (parsed && parsed->is_object()) call.arguments = std::move(*parsed);
  if (const Status checked = CheckSubmission(core, parsed, call); !checked) {
    call.fault = checked.error();
  }
  // A resend may spell the same arguments in another way.
  call.digest =
      core.Digest({call.tool_name + (call.has_input ? " <stdin" : ""),
                   call.arguments.is_object() ? Dump(call.arguments) : request.arguments});
  return call;
}

Intent Submission::IntentIn(const fs::path& workspace) const {
  Intent intent{.workdir = workspace};
  if (fault || !IsBuiltIn(*this)) return intent;
  ReadField(arguments, "command", intent.command);
  if (arguments.contains("workdir")) {
    intent.workdir = Resolved(Anchored(arguments.at("workdir"), workspace));
  }
  if (arguments.contains("path")) intent.path = Anchored(arguments.at("path"), workspace);
  return intent;
}

Subject Submission::SubjectIn(const fs::path& workspace, const Core& core) const {
  const Intent intent = IntentIn(workspace);
  if (intent.command) {
    return {core.Digest({tool_name, Trim(*intent.command)}),
            core.Digest({tool_name, CanonicalSpelling(*intent.command)})};
  }
  if (intent.path.empty()) return {digest, digest};
  Json change = arguments;
  for (const char* key : {"path", "justification", "write_paths", "sandbox_permissions"}) {
    change.erase(key);
  }
  const std::string path = Normal(intent.path);
  return {core.Digest({tool_name, path, Dump(change)}), core.Digest({tool_name, path})};
}

fs::path Anchored(const fs::path& path, const fs::path& workspace) {
  const std::string& text = path.native();
  const bool at_home = (text == "~" || text.starts_with("~/")) && !HomeDirectory().empty();
  return workspace / (at_home ? HomeDirectory().native() + text.substr(1) : text);
}

}  // namespace paddock
