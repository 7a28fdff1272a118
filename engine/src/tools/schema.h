// A tool's parameters, as they are shown to a model and as its arguments are held to them.
#pragma once

#include <paddock/tool.h>

#include "engine/src/tools/tool.h"

namespace paddock {

// As JSON. Without `escalation` the fields and words for asking are left out.
std::string ToolSchema(const ToolSpec& spec, SchemaFormat format, bool escalation);

// Unquotes the `arguments` that are JSON text of the type that is wanted, removes those that count
// as absent, and checks the rest. Fails with kInvalidArguments. A host's tool gets only the first
// step.
[[nodiscard]] Status CheckArguments(const ToolSpec& spec, ToolArguments& arguments);

}  // namespace paddock
