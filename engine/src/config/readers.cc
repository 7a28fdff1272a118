#include "engine/src/config/readers.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

#include <paddock/text.h>

namespace paddock::settings {
namespace {

size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= to.size(); ++j) {
      const size_t replaced = diagonal + (c == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

tl::unexpected<Error> UnknownKey(const TomlValue& entry, std::initializer_list<Field> fields) {
  std::vector<std::string_view> keys;
  for (const Field& field : fields) keys.push_back(field.key);
  const std::string given = AsciiLower(entry.key.substr(0, 64));
  const auto distance = [&](std::string_view key) { return EditDistance(given, key); };
  const std::string_view nearest = std::ranges::min(keys, {}, distance);
  const bool close = distance(nearest) <= (nearest.size() + 2) / 3;
  return Invalid(entry, Cat("unknown key", close ? Cat(" (did you mean \"", nearest, "\"?)") : "",
                            "; choose from: ", Join(keys)));
}

}  // namespace

tl::unexpected<Error> Invalid(const TomlValue& setting, std::string_view problem) {
  return Fail(Code::kInvalidConfig, setting.line, ": ",
              Printable(Cat(setting.name, ": ", problem)));
}

Status Expect(const TomlValue& setting, TomlValue::Type type) {
  if (setting.type == type) return {};
  const bool single_brackets =
      type == TomlValue::Type::kList && setting.type == TomlValue::Type::kTable;
  return Invalid(setting,
                 Cat("must be ", type, ", not ", setting.type,
                     single_brackets ? "; a list of tables is written with [[ and ]]" : ""));
}

const TomlValue* Find(const TomlValue& table, std::string_view key) {
  const auto entry = std::ranges::find(table.items, key, &TomlValue::key);
  return entry == table.items.end() ? nullptr : &*entry;
}

fs::path HomeDirectory() {
  const char* home = std::getenv("HOME");
  if (home != nullptr && home[0] == '/') return Normal(home);
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> buffer{};
  ::getpwuid_r(::geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr && entry.pw_dir[0] == '/' ? Normal(entry.pw_dir) : fs::path();
}

Result<bool> Flag(const TomlValue& setting) {
  TRY(Expect(setting, TomlValue::Type::kBoolean));
  return setting.number != 0;
}

Result<std::string> Text(const TomlValue& setting) {
  TRY(Expect(setting, TomlValue::Type::kString));
  if (Contains(setting.text, '\0')) return Invalid(setting, "must not hold a NUL character");
  return setting.text;
}

Result<std::string> NonBlank(const TomlValue& setting) {
  std::string text = TRY(Text(setting));
  if (Trim(text).empty()) return Invalid(setting, "must not be blank");
  return text;
}

Result<fs::path> Path(const TomlValue& setting) {
  const std::string text = TRY(NonBlank(setting));
  // Taken literally, these would name nothing, and so protect or hide nothing without a word.
  if (text.starts_with('$') || Contains(text, '*')) {
    return Invalid(setting, Cat("\"", text, "\": variables and wildcards are not expanded; name ",
                                "a file or directory, with ~ for the home directory"));
  }
  if (!text.starts_with('~')) return Normal(text);
  if (text != "~" && !text.starts_with("~/")) {
    return Invalid(setting, Cat("\"", text, "\": only ~/ is expanded; give the absolute path"));
  }
  const fs::path home = HomeDirectory();
  if (home.empty()) return Invalid(setting, "~ is unknown; set HOME or give the absolute path");
  return Normal(home / fs::path(text.substr(1)).relative_path());
}

Result<fs::path> AbsolutePath(const TomlValue& setting) {
  fs::path path = TRY(Path(setting));
  if (path.is_absolute()) return path;
  return Invalid(setting, Cat("\"", setting.text, "\" must be absolute or start with ~/"));
}

Result<std::int64_t> Between::operator()(const TomlValue& setting) const {
  const bool whole = setting.type == TomlValue::Type::kInteger;
  if (whole && setting.number >= least && setting.number <= most) return setting.number;
  return Invalid(setting, Cat("must be a whole number from ", least, " to ", most, ", not ",
                              whole ? Cat(setting.number) : Cat(setting.type)));
}

Status ReadTable(const TomlValue& table, std::initializer_list<Field> fields) {
  TRY(Expect(table, TomlValue::Type::kTable));
  for (const TomlValue& entry : table.items) {
    const Field* field = std::ranges::find(fields, entry.key, &Field::key);
    if (field == fields.end()) return UnknownKey(entry, fields);
    TRY(field->apply(entry));
  }
  for (const Field& field : fields) {
    if (field.required && Find(table, field.key) == nullptr) {
      return Invalid(table, Cat("the key \"", field.key, "\" is missing"));
    }
  }
  return {};
}

}  // namespace paddock::settings
