// The engine's own events as types. docs/log-format.md describes their fields, and codec.h turns
// them into JSON and back.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/call.h>
#include <paddock/session.h>

#include "approval/src/gate/classifier.h"
#include "events/src/mask/cuts.h"
#include "sandbox/src/policy/roots.h"

namespace paddock {

inline constexpr std::string_view kCreatedEvent = "session/created";
inline constexpr std::string_view kForkedEvent = "session/forked";
inline constexpr std::string_view kLockedEvent = "session/locked";
inline constexpr std::string_view kUnlockedEvent = "session/unlocked";
inline constexpr std::string_view kTurnEvent = "turn/start";
inline constexpr std::string_view kStalledEvent = "turn/stalled";
inline constexpr std::string_view kConfigEvent = "policy/config";
inline constexpr std::string_view kContextEvent = "policy/context";
inline constexpr std::string_view kUnconfirmedEvent = "sandbox/unconfirmed";
inline constexpr std::string_view kCallEvent = "tool/call";
inline constexpr std::string_view kStartEvent = "tool/start";
inline constexpr std::string_view kCancelEvent = "tool/cancel";
inline constexpr std::string_view kResultEvent = "tool/result";
inline constexpr std::string_view kJobStartEvent = "job/start";
inline constexpr std::string_view kJobEndEvent = "job/end";
inline constexpr std::string_view kHookStartEvent = "hook/start";
inline constexpr std::string_view kHookResultEvent = "hook/result";
inline constexpr std::string_view kStoreCreatedEvent = "store/created";
inline constexpr std::string_view kStoreImportedEvent = "store/imported";
inline constexpr std::string_view kStoreDeletedEvent = "store/deleted";
inline constexpr std::string_view kStoreCheckpointEvent = "store/checkpoint";
inline constexpr std::string_view kStoreLockedEvent = "store/locked";
inline constexpr std::string_view kStoreUnlockedEvent = "store/unlocked";

// Where each configured root led when a session first met it. It is never resolved again, so a
// command that swaps it for a link gains nothing.
using ResolvedRoots = std::map<std::string, fs::path>;

// session/created and session/forked.
struct Header {
  std::string id;
  Site site;
  ResolvedRoots resolved;
  std::optional<std::string> parent;
  std::optional<std::string> surface;
  Labels labels;

  bool operator==(const Header&) const = default;
};

// policy/config.
struct ConfigRecord {
  std::string default_preset;
  Policy defaults;
  Roots roots;
  ResolvedRoots resolved;
  std::vector<std::string> hosts;
  fs::path scratch;  // The session's, if the state directory has moved since it was made.
  std::string settings = "{}";  // The rest, as a JSON object. No fold depends on it.

  bool operator==(const ConfigRecord&) const = default;
};

// What the command gate made of a call, and what it left it.
struct GateVerdict {
  CommandClass command_class = CommandClass::kDangerous;
  std::optional<GateRule> rule;
  bool write = false;
  bool network = false;

  bool operator==(const GateVerdict&) const = default;
};

// An event that a call's policy rests on.
struct AuthorityRecord {
  std::string kind;  // "switch", "default", "grant" or "approval".
  std::int64_t seq = 0;
  std::string by;

  bool operator==(const AuthorityRecord&) const = default;
};

// tool/start.
struct StartRecord {
  std::string call_id;
  std::string engine;
  Policy policy;
  Confinement confinement;
  fs::path workdir;
  std::optional<std::string> approval_id;
  std::optional<GateVerdict> gate;
  std::vector<AuthorityRecord> authority;

  bool operator==(const StartRecord&) const = default;
};

// tool/result and job/end. The result's `text`, `session`, `replayed` and `approval` are not
// logged, since they follow from the rest.
struct Report {
  CallResult result;
  std::string content;  // What a tool gave that has no streams.
  std::optional<std::string> diff;
  bool all_dead = true;  // If not, sandbox/unconfirmed is logged beside it.
  // Not logged. What it ran under, if that is not the call's own confinement: a job's.
  std::optional<Confinement> ran_under;
  // Not logged. Where a text is a part of a longer one, the rest can show a secret in it.
  struct {
    MaskContext content;
    MaskContext out;
    MaskContext err;
  } around;
};

}  // namespace paddock
