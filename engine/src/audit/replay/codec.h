#pragma once

#include <paddock/audit.h>

#include "engine/src/records/codec.h"

namespace paddock {

// NOLINTBEGIN(readability-identifier-naming): the library chooses these names.
void to_json(Json& json, const CallRecord::Authority& source);
void to_json(Json& json, const CallRecord& call);
void to_json(Json& json, const Finding& finding);
void to_json(Json& json, const Verdict& verdict);
// NOLINTEND(readability-identifier-naming)

}  // namespace paddock
