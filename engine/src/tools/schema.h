// A tool's parameters, as they are shown to a model and as its arguments are held to them.
#pragma once

#include <paddock/tool.h>

#include "engine/src/tools/tool.h"

namespace paddock {

// Without `escalation` the fields and words for asking are left out.
Json ToolSchema(const ToolSpec& spec, SchemaFormat format, bool escalation);

// Removes the members of the object `arguments` that count as absent, and checks the rest.
// Fails with kInvalidArguments. A host's tool checks its own.
[[nodiscard]] Status CheckArguments(const ToolSpec& spec, Json& arguments);

}  // namespace paddock
