// JSON-RPC 2.0 messages, as they come from a peer.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>
#include <paddock/result.h>

namespace paddock::cli {

inline constexpr std::size_t kMaxLineBytes = std::size_t{16} << 20U;

// The protocol's error numbers.
inline constexpr int kParseError = -32700;
inline constexpr int kInvalidRequest = -32600;
inline constexpr int kMethodNotFound = -32601;
inline constexpr int kInvalidParams = -32602;
inline constexpr int kInternalError = -32603;
inline constexpr int kServerError = -32000;

// A message's id as JSON text, such as `7`, `"a"` or `null`. A notification has none.
using MessageId = std::optional<std::string>;

// A well-formed request, notification or response. Valid only while it is being handed over.
struct Message {
  MessageId id;
  std::optional<std::string> method;  // A response has none.
  const nlohmann::json& params;       // An object: empty if there were none.
  const nlohmann::json& whole;        // For a response's `result` or `error`.
  std::size_t bytes = 0;              // The length of its line.
};

// Why a line is no Message, and whom to tell.
struct Fault {
  MessageId id = "null";
  int number = kInvalidRequest;
  std::string message;
};

// A member of `object`. Null if it is missing, or if `object` is no object.
const nlohmann::json& Member(const nlohmann::json& object, std::string_view key);

// Parses `line` into `whole`, to which the result refers. A batch is a Fault, and is left there.
[[nodiscard]] tl::expected<Message, Fault> ParseMessage(std::string_view line,
                                                        nlohmann::json& whole);

// The same for a value that is parsed already, such as a member of a batch.
[[nodiscard]] tl::expected<Message, Fault> MessageFrom(const nlohmann::json& whole,
                                                       std::size_t bytes);

// The Fault for a line of more than kMaxLineBytes that began with `start`.
Fault OversizedLine(std::string_view start);

}  // namespace paddock::cli
