// What is kept from the log.
#pragma once

#include "engine/src/config/config.h"
#include "engine/src/records/records.h"
#include "events/src/base/json_fwd.h"
#include "events/src/mask/mask.h"

namespace paddock {

// Masks the secrets in every string of `value`, and the whole of a string whose key looks like a
// secret's name. A string under the key "command" is masked as code.
void MaskSecrets(Json& value);

// The `arguments` of an ask: whole, with nothing masked that could be code. Its `command` is
// that of LoggedArguments.
Json ArgumentsToApprove(Json arguments, AskMasker& masker);

// The `arguments` and `summary` fields of a tool/call. `arguments` may be any value.
Json LoggedArguments(const Json& arguments, LogContent content);

// `report` as it may be logged.
Report Redacted(Report report, LogContent content);

}  // namespace paddock
