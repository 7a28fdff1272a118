// A call as it was sent, checked and made ready to decide on.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/src/runtime/log.h"
#include "engine/src/tools/toolbox.h"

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
  OnAsk on_ask = OnAsk::kFail;
  int input_fd = -1;
  std::string traceparent;  // Empty unless it is well-formed.
  ToolArguments arguments;
  std::string digest;  // Of the tool and all its arguments.

  // Why the call cannot run. If there is a reason, the fields below mean nothing.
  std::optional<Error> fault;
  std::shared_ptr<const Tool> tool;
  Widening request;  // Its paths are as written.
  std::string justification;
  bool always_asks = false;  // Its tool says so here, or did in the engine that logged the call.

  bool only_prepares = false;  // This send stops short of the start.

  bool has_input() const { return input_fd >= 0; }
  ToolTraits traits() const { return fault ? ToolTraits() : tool->spec().traits; }

  // Follows no links, and so does not look at the disk.
  Operands OperandsIn(const Site& site) const;
  Subject SubjectIn(const Site& site, const Log& log) const;
};

Submission Submit(const Log& log, const Toolbox& tools, const std::string& session,
                  const CallRequest& request);

// These two are masked, which takes too long to do within a write.

record::ToolCall CallRecordOf(const Submission& call, LogContent content);
// Completes `ask` with an id, the call's id and its arguments.
Ask MaskedAsk(const Submission& call, Ask ask);

}  // namespace paddock
