// A call as it was sent, checked and made ready to decide on.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/src/tools/tool.h"
#include "events/src/base/json.h"

namespace paddock {

// Digests by which a call is known again under another call_id.
struct Subject {
  std::string exact;  // The tool with its command or change, whatever access it asks for.
  std::string rough;  // The same, but for spelling. For the refusal breaker.
};

struct Submission {
  std::string session;
  std::string call_id;
  std::string tool_name;
  Actor by;
  bool has_input = false;  // The host feeds its standard input.
  Json arguments;          // Null if they were no JSON object.
  std::string digest;      // Of the tool and all its arguments.

  // Why the call cannot run. If there is a reason, the fields below mean nothing.
  std::optional<Error> fault;
  std::shared_ptr<const Tool> tool;
  Widening request;  // Its paths are as written.
  std::string justification;

  Intent IntentIn(const fs::path& workspace) const;
  Subject SubjectIn(const fs::path& workspace, const Core& core) const;
};

Submission Submit(Core& core, const std::string& session, const CallRequest& request);

// `path` made absolute: "~" is the home directory, and anything else starts at the workspace.
fs::path Anchored(const fs::path& path, const fs::path& workspace);

}  // namespace paddock
