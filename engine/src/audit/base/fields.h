// Reads an event's data where it lies. Building a JSON value takes ten times as long as hashing
// the event, and most events need no more than a look at one field.
#pragma once

#include <cstdint>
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
  std::optional<std::int64_t> Integer(std::string_view key) const;
  // The JSON text of each item. Empty unless the member is a list.
  std::vector<std::string_view> Items(std::string_view key) const;

 private:
  std::vector<std::pair<std::string_view, std::string_view>> members_;
};

}  // namespace paddock
