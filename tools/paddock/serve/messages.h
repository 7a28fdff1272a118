// What `serve` sends of its own accord, where the library has no such value.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <paddock/call.h>

#include "events/src/base/codec.h"

namespace paddock::cli {

// tool/output
struct ToolOutput {
  std::string_view session;
  std::string_view call_id;
  std::optional<std::string> job_id;
  Stream stream = Stream::kStdout;
  std::string_view text;
};

void Shape(const auto& field, const ToolOutput& output) {
  field("session", output.session);
  field("call_id", output.call_id);
  field("job_id", output.job_id);
  field("stream", output.stream);
  field("text", output.text);
}

// tool/cancelled
struct ToolCancellation {
  std::string session;
  std::string call_id;
  std::string tool;
};

void Shape(const auto& field, const ToolCancellation& call) {
  field("session", call.session);
  field("call_id", call.call_id);
  field("tool", call.tool);
}

// tool/invoke
struct HostInvocation {
  static constexpr std::string_view kSchemaName = "ToolInvocation";
  ToolCancellation call;
  std::string arguments = "{}";
};

void Shape(const auto& field, const HostInvocation& invocation) {
  Shape(field, invocation.call);
  field.Verbatim("arguments", invocation.arguments);
}

// credential/get
struct CredentialQuery {
  std::string_view session;
  std::string_view name;
};

void Shape(const auto& field, const CredentialQuery& query) {
  field("session", query.session);
  field("name", query.name);
}

}  // namespace paddock::cli
