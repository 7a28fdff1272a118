// Reading the JSON of an imported line, which may have any shape.
#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "engine/src/transfer/line_reader.h"
#include "events/src/base/json.h"

namespace paddock {

// Null unless `object` is one and has the key.
inline const Json& Member(const Json& object, const char* key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

// Empty unless the member is a string.
inline std::string TextOf(const Json& object, const char* key) {
  const Json& value = Member(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

[[nodiscard]] inline Result<std::string> RequireText(const Json& object, const char* key) {
  if (Member(object, key).is_string()) return TextOf(object, key);
  return Fail(Code::kCorruptLog, "\"", key, "\" is missing or not a string");
}

[[nodiscard]] inline Result<std::int64_t> RequireInteger(const Json& object, const char* key) {
  constexpr std::uint64_t kLargest = std::numeric_limits<std::int64_t>::max();
  const Json& value = Member(object, key);
  if (value.is_number_unsigned() ? value.get<std::uint64_t>() <= kLargest
                                 : value.is_number_integer()) {
    return value.get<std::int64_t>();
  }
  return Fail(Code::kCorruptLog, "\"", key, "\" is missing or not a 64-bit integer");
}

}  // namespace paddock
