// What `serve` and `mcp` read: lines, JSON-RPC messages, their parameters, and answers to forms.
#include <nlohmann/json.hpp>
#include <paddock/text.h>

#include "tests/fuzz/fuzz.h"
#include "tools/paddock/commands/table.h"
#include "tools/paddock/mcp/elicitation.h"
#include "tools/paddock/rpc/line_splitter.h"
#include "tools/paddock/rpc/message.h"
#include "tools/paddock/serve/params.h"

namespace paddock::cli {
namespace {

constexpr size_t kShortLineLimit = 400;

// Absent for a line that was too long.
using SplitLines = std::vector<std::optional<std::string>>;

SplitLines SplitInPieces(std::string_view stream, size_t piece_bytes) {
  SplitLines lines;
  LineSplitter splitter(kShortLineLimit, [&](std::string_view line, bool oversized) {
    lines.push_back(oversized ? std::nullopt : std::optional<std::string>(line));
  });
  for (size_t at = 0; at < stream.size(); at += piece_bytes) {
    splitter.Feed(stream.substr(at, piece_bytes));
  }
  splitter.EndLine();
  return lines;
}

// An id is pasted into the reply as it is.
void CheckId(const MessageId& id) {
  if (!id) return;
  FUZZ_CHECK(CheckJson(*id) && id->find('\n') == std::string::npos);
  FUZZ_CHECK(nlohmann::json::parse(*id).is_primitive());
}

void CheckParams(const Message& message) {
  const Operation* operation = FindMethod(AllTopics(), message.method.value_or(""));
  if (operation == nullptr) return;
  const Result<Arguments> arguments = ArgumentsFromParams(*operation, message.params);
  if (!arguments) return FUZZ_CHECK(arguments.error().code == Code::kInvalidArguments);
  for (const Parameter& parameter : operation->parameters) {
    const bool given = !Member(message.params, parameter.name).is_null();
    FUZZ_CHECK(arguments->Has(parameter.name) == given && (given || !parameter.required));
  }
}

void CheckAnswer(const nlohmann::json& result) {
  const Outcome outcome = mcp::ReadApproval(result, /*grantable=*/false);
  FUZZ_CHECK(outcome != Outcome::kAllowedSession);
  FUZZ_CHECK(
      outcome != Outcome::kAllowedOnce ||
      (result.at("action") == "accept" && result.at("content").at("decision") == "allowed-once"));
}

void CheckLine(std::string_view line) {
  CheckId(OversizedLine(line).id);
  nlohmann::json whole;
  const auto message = ParseMessage(line, whole);
  CheckId(message ? message->id : message.error().id);
  if (!message) return;
  FUZZ_CHECK(CheckJson(line) && message->params.is_object() && (message->id || message->method));
  CheckParams(*message);
  CheckAnswer(Member(whole, "result"));
}

FUZZ_TARGET(rpc, input) {
  const SplitLines lines = SplitInPieces(input, input.size());
  FUZZ_CHECK(lines == SplitInPieces(input, 1) && lines == SplitInPieces(input, 7));
  for (const auto& line : lines) {
    if (!line) continue;
    FUZZ_CHECK(line->size() <= kShortLineLimit && line->find('\n') == std::string::npos);
    CheckLine(*line);
  }
  CheckLine(input);
}

}  // namespace
}  // namespace paddock::cli
