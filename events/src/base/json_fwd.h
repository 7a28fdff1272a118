#pragma once

#include <nlohmann/json_fwd.hpp>

namespace paddock {

using Json = nlohmann::json;

}  // namespace paddock
