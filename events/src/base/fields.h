// Reads canonical JSON where it lies. Building a JSON value takes ten times as long as hashing it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace paddock {

// The members of one JSON object, pointing into its text.
class Fields {
 public:
  // Whether `data` is an object in the log's canonical form: compact, in valid UTF-8, with sorted
  // and distinct keys, no needless escape, and bounded nesting. If not, there are no members.
  bool Read(std::string_view data);

  // A member's JSON text. Empty if it is missing or null.
  std::string_view Raw(std::string_view key) const;
  // Empty unless the member is a string.
  std::string Text(std::string_view key) const;

  // Each key as it stands between its quotes, and each value's JSON text.
  using Members = std::vector<std::pair<std::string_view, std::string_view>>;
  const Members& members() const { return members_; }

 private:
  Members members_;
};

// What stands between the quotes of a valid JSON string, unescaped.
std::string Unescaped(std::string_view inner);

// The JSON text of each item of a canonical list. Absent if `json` is something else.
std::optional<std::vector<std::string_view>> ListItems(std::string_view json);

}  // namespace paddock
