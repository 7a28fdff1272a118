// The tools that a model is offered, and a host's own additions to them.
#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include <paddock/confinement.h>
#include <paddock/result.h>

namespace paddock {

enum class SchemaFormat { kMcp, kOpenAi, kAnthropic, kOpenAiResponses };

// When a call of a host's tool is put to a person: if the command gate asks, or every time.
enum class ToolApproval { kGate, kAlways };

struct HostCall {
  std::string session;
  std::string call_id;
  std::string arguments;    // A JSON object, not checked against the tool's schema.
  Confinement confinement;  // The call's resolved policy, which nothing enforces on a host's tool.
  // Requested on a cancel, a lock, the configured timeout and the engine's close. The call has
  // then ended, and a later answer is dropped.
  std::stop_token stop;
};

// A tool that the host runs itself. It is logged and gated like the rest, but not confined.
struct HostTool {
  std::string name;  // 1 to 64 letters, digits, "_" or "-".
  std::string description;
  std::string input_schema = R"({"type":"object"})";  // A JSON Schema.
  bool mutates = true;  // Whether the command gate treats it as a writer.
  // Calls `done`, now or later and from any thread, with the text for the model or an error.
  std::function<void(HostCall call, std::function<void(Result<std::string>)> done)> run;
  ToolApproval approval = ToolApproval::kGate;
};

template <>
struct Names<SchemaFormat> {
  static constexpr std::string_view kKind = "format";
  static constexpr auto kValues =
      std::to_array<std::string_view>({"mcp", "openai", "anthropic", "openai-responses"});
};

template <>
struct Names<ToolApproval> {
  static constexpr std::string_view kKind = "approval";
  static constexpr auto kValues = std::to_array<std::string_view>({"gate", "always"});
};

}  // namespace paddock
