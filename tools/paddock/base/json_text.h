// Small pieces of JSON as text, for files that need not pay for compiling the JSON library.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace paddock::cli {

// A JSON string. A byte that is not valid UTF-8 becomes U+FFFD.
std::string JsonString(std::string_view text);

std::string JsonStrings(const std::vector<std::string>& texts);

// Keys, each with a value that is JSON already.
using JsonMembers = std::vector<std::pair<std::string_view, std::string>>;

std::string JsonObject(const JsonMembers& members);

// `object`, which has passed CheckJson, with `members` added or replaced.
std::string JsonWith(std::string_view object, const JsonMembers& members);

// `json` without the members named `keys`. What is no JSON object comes back as it is.
std::string JsonWithout(std::string_view json, const std::vector<std::string_view>& keys);

// `json`, which has passed CheckJson, indented for a person.
std::string JsonIndented(std::string_view json);

bool IsUtf8(std::string_view text);

}  // namespace paddock::cli
