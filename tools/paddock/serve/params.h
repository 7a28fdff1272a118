#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tools/paddock/operations/operation.h"

namespace paddock::cli {

// The arguments that a request's `params` object gives for `operation`. A null counts as absent.
// Fails with kInvalidArguments, naming the parameter that is unknown, mistyped or missing.
[[nodiscard]] Result<Arguments> ArgumentsFromParams(const Operation& operation,
                                                    const nlohmann::json& params);

}  // namespace paddock::cli
