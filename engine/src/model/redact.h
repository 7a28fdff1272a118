// What is kept from the log.
#pragma once

#include <string>
#include <string_view>

#include <paddock/session.h>

#include "engine/src/config/config.h"
#include "engine/src/model/report.h"
#include "engine/src/model/tool_traits.h"
#include "events/src/base/json_fwd.h"
#include "events/src/mask/mask.h"

namespace paddock {

// Masks the secrets in every string of `value`, and the whole of a string whose key looks like a
// secret's name. A string under the key "command" is masked as code.
void MaskSecrets(Json& value);

// A host's event's data in canonical form, masked likewise unless it is to be verbatim. Fails with
// kInvalidArguments if it is no JSON object.
[[nodiscard]] Result<std::string> HostDataToLog(const HostEvent& event);

// The `arguments` of an ask: whole, with nothing masked that could be code. Its command is that of
// ArgumentsToLog.
std::string ArgumentsToApprove(const Json& arguments, const ToolTraits& tool, AskMasker& masker);

// The `diff` of an ask, likewise.
std::string DiffToApprove(std::string_view diff, AskMasker& masker);

struct LoggedArguments {
  std::string json;  // Empty if they were no object, or none is kept.
  std::string summary;
};
LoggedArguments ArgumentsToLog(const Json& arguments, const ToolTraits& tool, LogContent content);

// `report` as it may be logged.
Report Redacted(Report report, LogContent content);

}  // namespace paddock
