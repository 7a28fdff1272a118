// What the protocol's revisions disagree on, and reading JSON that a client may have got wrong.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "tools/paddock/rpc/message.h"

namespace paddock::cli::mcp {

using nlohmann::json;

// Here every request carries the client's revision and capabilities, and a server sends none.
inline constexpr std::string_view kStatelessRevision = "2026-07-28";
// The only one with batches. It also brought tools' annotations, and messages of progress.
inline constexpr std::string_view kBatchRevision = "2025-03-26";
// The first with elicitation, and with titles.
inline constexpr std::string_view kElicitationRevision = "2025-06-18";
// These open with `initialize`. Newest first: a revision is a date, and is compared as one.
inline constexpr auto kHandshakeRevisions = std::to_array<std::string_view>(
    {"2025-11-25", kElicitationRevision, kBatchRevision, "2024-11-05"});

// The client, as it described itself.
struct Peer {
  std::string revision;
  bool stateless = false;
  bool elicits = false;  // Whether it can put a form to its user.
  std::string name;      // For the log, like "mcp:editor".
};

Peer DescribePeer(std::string_view revision, const json& capabilities, const json& info);

// A member of `object`, if it is a string. Else empty.
std::string Text(const json& object, std::string_view key);

std::string Dump(const json& value);

json ServerInfo(const Peer& peer);

// `result` as the peer's revision has it.
std::string EncodeResult(const Peer& peer, json result);

// Of a name that must not be guessed.
inline constexpr std::size_t kSecretNameBytes = 16;

}  // namespace paddock::cli::mcp
