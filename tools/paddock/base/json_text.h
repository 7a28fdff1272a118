// Small pieces of JSON as text, for files that need not pay for compiling the JSON library.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "events/src/base/codec.h"

namespace paddock::cli {

// `object`, which has passed CheckJson, with `members` added or replaced.
std::string JsonWith(std::string_view object, const JsonMembers& members);

// `json` without the members named `keys`. What is no JSON object comes back as it is.
std::string JsonWithout(std::string_view json, const std::vector<std::string_view>& keys);

// `json`, which has passed CheckJson, indented for a person.
std::string JsonIndented(std::string_view json);

}  // namespace paddock::cli
