// What the readers of a translated log must know of the program that wrote it.
#pragma once

#include <optional>
#include <string_view>

#include <paddock/confinement.h>

#include "engine/src/model/tool_traits.h"
#include "events/src/base/paths.h"

namespace paddock {

ToolTraits TraitsOfForeignTool(std::string_view tool);

// The most that a call could change. Such a log states at most a mode.
Confinement ForeignConfinement(std::optional<Mode> mode, const fs::path& workspace);

}  // namespace paddock
