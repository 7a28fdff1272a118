#pragma once

#include <optional>
#include <string>

#include "engine/src/runtime/settings.h"

namespace paddock {

// Session::Context: logs and returns the message that tells a model its whole present policy.
[[nodiscard]] Result<std::optional<std::string>> GiveContext(const Settings& settings,
                                                             Transaction& transaction, bool force,
                                                             const Actor& by);

}  // namespace paddock
