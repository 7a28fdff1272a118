// TOML text as a plain tree. The only place that includes the TOML library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/result.h>

namespace paddock {

inline constexpr std::size_t kMaxConfigBytes = std::size_t{1} << 20;
inline constexpr int kMaxConfigDepth = 16;

struct TomlValue {
  enum class Type { kTable, kList, kString, kInteger, kBoolean, kFraction, kTime };

  Type type = Type::kTable;
  std::string key;   // In its table. Empty for an item of a list.
  std::string name;  // In full, as in "sandbox.hide". Items of a list share its name.
  std::size_t line = 1;
  std::string text;
  std::int64_t number = 0;       // Also a boolean.
  std::vector<TomlValue> items;  // Of a table or a list, in the order of the text.
};

// The root table. An error is kInvalidConfig, and its message starts with the line and a colon.
[[nodiscard]] Result<TomlValue> ParseToml(std::string_view text);

template <>
struct Names<TomlValue::Type> {
  static constexpr std::string_view kKind = "type";
  static constexpr auto kValues =
      std::to_array<std::string_view>({"a table", "a list", "a string", "a whole number",
                                       "true or false", "a fraction", "a date or time"});
};

}  // namespace paddock
