// Turns Settings into typed values. A reader is a function from a TomlValue to a Result, whose
// error is kInvalidConfig and starts with the line and the setting's name.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "engine/src/config/toml.h"
#include "events/src/base/fail.h"
#include "events/src/base/paths.h"

namespace paddock::settings {

tl::unexpected<Error> Invalid(const TomlValue& setting, std::string_view problem);

// `result`, with its error blamed on `setting`.
template <typename T>
Result<T> At(const TomlValue& setting, Result<T> result) {
  if (!result) return Invalid(setting, result.error().message);
  return result;
}

[[nodiscard]] Status Expect(const TomlValue& setting, TomlValue::Type type);

// The entry `key` of `table`, or null.
const TomlValue* Find(const TomlValue& table, std::string_view key);

// The user's home directory, from HOME or else the password database. Empty if there is none.
fs::path HomeDirectory();

Result<bool> Flag(const TomlValue& setting);
Result<std::string> Text(const TomlValue& setting);  // Without a NUL.
Result<std::string> NonBlank(const TomlValue& setting);
Result<fs::path> Path(const TomlValue& setting);  // Normal, with "~" expanded.
Result<fs::path> AbsolutePath(const TomlValue& setting);

struct Between {
  std::int64_t least = 0;
  std::int64_t most = 0;

  Result<std::int64_t> operator()(const TomlValue& setting) const;
};

template <NamedEnum Enum>
Result<Enum> Choice(const TomlValue& setting) {
  if (setting.type != TomlValue::Type::kString) {
    return Invalid(setting, Cat("must be a string; choose from: ", Join(Names<Enum>::kValues)));
  }
  return At(setting, Parse<Enum>(setting.text));
}

// The reader of a list whose items `read` reads.
template <typename Reader>
auto ListOf(Reader read) {
  using Item = typename std::invoke_result_t<Reader, const TomlValue&>::value_type;
  return [read](const TomlValue& list) -> Result<std::vector<Item>> {
    TRY(Expect(list, TomlValue::Type::kList));
    std::vector<Item> items;
    for (const TomlValue& setting : list.items) {
      Item item = TRY(read(setting));
      items.push_back(std::move(item));
    }
    return items;
  };
}

// A key that a table may have, and what to do with its value.
struct Field {
  std::string_view key;
  std::function<Status(const TomlValue&)> apply;
  bool required = false;
};

// Stores in `target` what `read` makes of the value.
template <typename Target, typename Reader>
Field Optional(std::string_view key, Target& target, Reader read) {
  return {key, [&target, read](const TomlValue& setting) -> Status {
            auto value = TRY(read(setting));
            target = std::move(value);
            return {};
          }};
}

template <typename Target, typename Reader>
Field Required(std::string_view key, Target& target, Reader read) {
  Field field = Optional(key, target, read);
  field.required = true;
  return field;
}

// Applies each entry of `table` to its field. Any other key is an error that lists the valid ones.
[[nodiscard]] Status ReadTable(const TomlValue& table, std::initializer_list<Field> fields);

}  // namespace paddock::settings
