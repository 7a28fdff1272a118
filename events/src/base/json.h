// JSON for the codecs. Slow to compile, so other headers use json_fwd.h.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>
#include <paddock/event.h>

#include "events/src/base/fail.h"
#include "events/src/base/json_fwd.h"

namespace paddock {

inline constexpr std::size_t kMaxJsonBytes = std::size_t{16} << 20U;
inline constexpr std::size_t kMaxJsonDepth = 64;
// An event wraps such values in its own fields.
inline constexpr std::size_t kMaxEventDepth = kMaxJsonDepth + 8;

// Parses text from outside by the rules of CheckJson (paddock/text.h), with the given limits.
[[nodiscard]] Result<Json> ParseJson(std::string_view text, std::size_t max_bytes = kMaxJsonBytes,
                                     std::size_t max_depth = kMaxJsonDepth);

// Compact, with sorted keys and unescaped non-ASCII. Invalid UTF-8 becomes U+FFFD.
std::string Dump(const Json& value);

// The kCorruptLog for an event whose data is not what its type calls for.
tl::unexpected<Error> Malformed(const Event& event, std::string_view cause);

// What `read` makes of an event's data. If that is no JSON, or `read` throws, kCorruptLog.
template <typename Read>
[[nodiscard]] auto DecodeWith(const Event& event, const Read& read)
    -> Result<std::invoke_result_t<Read, const Json&>> {
  const auto data = ParseJson(event.data, event.data.size(), kMaxEventDepth);
  if (!data) return Malformed(event, data.error().message);
  try {
    return read(*data);
  } catch (const std::exception& error) {
    return Malformed(event, error.what());
  }
}

// An event's data as a `Record`, which has a from_json.
template <typename Record>
[[nodiscard]] Result<Record> Decode(const Event& event) {
  return DecodeWith(event, [](const Json& data) { return data.get<Record>(); });
}

// One field of an event's data, which must be there.
template <typename T>
[[nodiscard]] Result<T> DecodeField(const Event& event, const char* key) {
  return DecodeWith(event, [key](const Json& data) { return data.at(key).get<T>(); });
}

// Reads `key` of an object into `field`, unless it is missing or null. Throws on another type.
template <typename T>
void ReadField(const Json& object, const char* key, T& field) {
  const auto found = object.find(key);
  if (found != object.end() && !found->is_null()) field = found->template get<T>();
}

}  // namespace paddock

// NOLINTBEGIN(readability-identifier-naming): the library chooses these names.

// An unknown name throws, where the library's own macro would yield the first value.
template <paddock::NamedEnum Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(json& out, Enum value) { out = paddock::Name(value); }
  static void from_json(const json& in, Enum& value) {
    const auto parsed = paddock::Parse<Enum>(in.get_ref<const std::string&>());
    if (!parsed) throw std::invalid_argument(parsed.error().message);
    value = *parsed;
  }
};

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    out = value ? json(*value) : json(nullptr);
  }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::optional<T>() : in.get<T>();
  }
};

// NOLINTEND(readability-identifier-naming)
