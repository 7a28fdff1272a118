// JSON for the records and the public types. A missing or null field reads as its default, so that
// a later release can add one; a field of the wrong type throws, which Decode reports.
#pragma once

#include <paddock/call.h>
#include <paddock/policy.h>

#include "engine/src/records/records.h"
#include "events/src/base/json.h"

namespace paddock {

// NOLINTBEGIN(readability-identifier-naming): the library chooses these names.
#define PADDOCK_CODEC(Type)                    \
  void to_json(Json& json, const Type& value); \
  void from_json(const Json& json, Type& value)  // NOLINT(bugprone-macro-parentheses): a type.

PADDOCK_CODEC(Ask);  // Its wire shape; approval/asked holds the fields that never change.
PADDOCK_CODEC(AuthorityRecord);
PADDOCK_CODEC(ConfigRecord);
PADDOCK_CODEC(Confinement);
PADDOCK_CODEC(Denial);
PADDOCK_CODEC(GateRule);
PADDOCK_CODEC(GateVerdict);
PADDOCK_CODEC(Header);
PADDOCK_CODEC(Policy);
PADDOCK_CODEC(Report);
PADDOCK_CODEC(Roots);
PADDOCK_CODEC(SandboxFacts);
PADDOCK_CODEC(StartRecord);
PADDOCK_CODEC(Widening);
#undef PADDOCK_CODEC

void to_json(Json& json, const CallResult& value);
void to_json(Json& json, const Grant& value);
void to_json(Json& json, const SessionInfo& value);
// NOLINTEND(readability-identifier-naming)

}  // namespace paddock
