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

}  // namespace paddock

// NOLINTBEGIN(readability-identifier-naming): the library chooses these names.

template <paddock::NamedEnum Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(json& out, Enum value) { out = paddock::Name(value); }
};

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    out = value ? json(*value) : json(nullptr);
  }
};

// NOLINTEND(readability-identifier-naming)
