// Values as PostgreSQL reads them from a statement's parameters.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "events/src/base/strings.h"

namespace paddock::postgres {

// Whether a column of text can hold it: UTF-8 without NUL.
bool IsText(std::string_view bytes);

// What stands for a tag in the table: the tag, or a digest if it is long or not text.
std::string TagKey(std::string_view tag);

// A random number above 1, for a session's id or version.
std::int64_t RandomKey();

// A member of an array or a row.
std::string Member(std::string_view text);

// An array of strings, numbers, or rows made by RowOf.
template <typename Range>
std::string ArrayOf(const Range& items) {
  std::string array = "{";
  for (const auto& item : items)
    array.append(array.size() > 1 ? "," : "").append(Member(Cat(item)));
  return array += '}';
}

// A composite value, of strings and numbers. An empty string is null.
template <typename... Parts>
std::string RowOf(const Parts&... parts) {
  std::string row;
  const auto add = [&row](const std::string& text) {
    row.append(row.empty() ? "(" : ",").append(text.empty() ? "" : Member(text));
  };
  (add(Cat(parts)), ...);
  return row += ')';
}

}  // namespace paddock::postgres
