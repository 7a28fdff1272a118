#pragma once

#include <optional>
#include <string>

#include <paddock/sandbox.h>

#include "engine/src/runtime/settings.h"

namespace paddock {

// Session::Context: logs and returns the message that tells a model its whole present policy, as
// far as this `machine` holds it.
[[nodiscard]] Result<std::optional<std::string>> GiveContext(const Settings& settings,
                                                             const Diagnosis& machine,
                                                             Transaction& transaction, bool force,
                                                             const Actor& by);

}  // namespace paddock
