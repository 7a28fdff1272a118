#include "engine/src/config/toml.h"

#include <algorithm>

#include <paddock/text.h>

#include "events/src/base/fail.h"

// Some malformed text, such as "[=", breaks an assertion of toml++ 3.3 just before the check that
// reports it. So its assertions must neither abort nor, as under NDEBUG, become assumptions.
#pragma push_macro("NDEBUG")
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>
#pragma pop_macro("NDEBUG")

namespace paddock {
namespace {

// The position of the last quote of the string that opens at `start`, or the end of `text`.
size_t TomlStringEnd(std::string_view text, size_t start) {
  const char quote = text[start];
  const std::string triple(3, quote);
  const bool multiline = text.substr(start).starts_with(triple);
  for (size_t i = start + (multiline ? 3 : 1); i < text.size(); ++i) {
    if (quote == '"' && text[i] == '\\') {
      ++i;
    } else if (!multiline && text[i] == quote) {
      return i;
    } else if (multiline && text.substr(i).starts_with(triple)) {
      return std::min(text.find_first_not_of(quote, i), text.size()) - 1;
    }
  }
  return text.size();
}

// toml++ recurses once for each part of a dotted key, without a limit.
Status CheckTomlDepth(std::string_view text) {
  int brackets = 0;
  int dots = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"' || c == '\'') i = TomlStringEnd(text, i);
    if (c == '#') i = std::min(text.find('\n', i), text.size()) - 1;
    if (c == '[' || c == '{') ++brackets;
    if (c == ']' || c == '}') --brackets;
    if (c == '=' || c == ',' || c == '\n') dots = 0;
    if (c == '.') ++dots;
    if (brackets + dots > kMaxConfigDepth) {
      return Fail(Code::kInvalidConfig, 1 + std::ranges::count(text.substr(0, i), '\n'),
                  ": nested more than ", kMaxConfigDepth, " deep");
    }
  }
  return {};
}

TomlValue ToSetting(const toml::node& node, std::string_view key, const std::string& name) {
  using enum TomlValue::Type;
  TomlValue setting{.key = std::string(key), .name = name, .line = node.source().begin.line};
  if (const auto* table = node.as_table()) {
    std::vector<std::pair<const toml::key*, const toml::node*>> entries;
    for (const auto& [child_key, child] : *table) entries.emplace_back(&child_key, &child);
    std::ranges::sort(entries, [](const auto& a, const auto& b) {
      return a.first->source().begin < b.first->source().begin;
    });
    for (const auto& [child_key, child] : entries) {
      // Every descendant repeats the name, so a huge key is not carried along whole.
      const std::string_view part = child_key->str().substr(0, 64);
      setting.items.push_back(
          ToSetting(*child, child_key->str(), Cat(name, name.empty() ? "" : ".", part)));
    }
  } else if (const auto* array = node.as_array()) {
    setting.type = kList;
    for (const toml::node& item : *array) setting.items.push_back(ToSetting(item, "", name));
  } else if (const auto* text = node.as_string()) {
    setting.type = kString;
    setting.text = text->get();
  } else if (const auto* number = node.as_integer()) {
    setting.type = kInteger;
    setting.number = number->get();
  } else if (const auto* flag = node.as_boolean()) {
    setting.type = kBoolean;
    setting.number = flag->get() ? 1 : 0;
  } else {
    setting.type = node.is_floating_point() ? kFraction : kTime;
  }
  return setting;
}

}  // namespace

Result<TomlValue> ParseToml(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.empty()) return TomlValue{};
  if (text.size() > kMaxConfigBytes) {
    return Fail(Code::kInvalidConfig, "1: larger than ", kMaxConfigBytes, " bytes");
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
      text.substr(0, 2).find('\0') != std::string_view::npos) {
    return Fail(Code::kInvalidConfig, "1: the file is UTF-16 or binary; save it as UTF-8");
  }
  TRY(CheckTomlDepth(text));
  try {
    return ToSetting(toml::parse(text), "", "");
  } catch (const toml::parse_error& error) {
    return Fail(Code::kInvalidConfig, error.source().begin.line,
                ": not valid TOML: ", Printable(error.description()));
  }
}

}  // namespace paddock
