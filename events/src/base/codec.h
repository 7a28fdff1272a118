// Typed values to canonical JSON and back. A struct lists its fields once, in a function
//
//   void Shape(const auto& field, Like<Point> auto& point) { field("x", point.x); }
//
// A missing or null field reads as its default, so that a later release can add one.
#pragma once

#include <algorithm>
#include <charconv>
#include <concepts>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "events/src/base/fail.h"
#include "events/src/base/fields.h"

namespace paddock {

template <typename T, typename Plain>
concept Like = std::same_as<std::remove_const_t<T>, Plain>;

// `text` as a JSON string. A byte that is not UTF-8 becomes U+FFFD.
std::string Quoted(std::string_view text);

// `json` in canonical form, or "null" if it is no JSON.
std::string Canonical(std::string_view json);

// Keys, and the JSON text of their values.
using JsonMembers = std::vector<std::pair<std::string_view, std::string>>;

// The canonical object with these members.
std::string JsonObject(JsonMembers members);

namespace codec {

template <typename T, template <typename...> typename Template>
inline constexpr bool kIs = false;
template <typename... Arguments, template <typename...> typename Template>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

inline std::string_view KeyText(std::string_view key) { return key; }
std::string_view KeyText(NamedEnum auto key) { return Name(key); }

}  // namespace codec

template <typename T>
std::string Encode(const T& value);

// `json` is canonical. Fails with kCorruptLog, and names the field that is not what it should be.
template <typename T>
[[nodiscard]] Status Decode(std::string_view json, T& value);

class FieldWriter {
 public:
  explicit FieldWriter(JsonMembers& members) : members_(members) {}

  void operator()(std::string_view key, const auto& field) const {
    members_.emplace_back(key, Encode(field));
  }
  // A reader fails without it.
  void Required(std::string_view key, const auto& field) const { (*this)(key, field); }
  // It is left out when it is empty.
  template <typename T>
  void Sparse(std::string_view key, const T& field) const {
    if (field != T()) (*this)(key, field);
  }
  // `field` is JSON text. Empty stands for null.
  void Verbatim(std::string_view key, const std::string& field) const {
    members_.emplace_back(key, Fields().Read(field) ? field : Canonical(field));
  }

 private:
  JsonMembers& members_;
};

class FieldReader {
 public:
  FieldReader(const Fields& fields, Status& status) : fields_(fields), status_(status) {}

  void operator()(std::string_view key, auto& field) const {
    const std::string_view json = fields_.Raw(key);
    if (json.empty() || !status_) return;
    if (const Status read = Decode(json, field); !read) {
      status_ = Fail(Code::kCorruptLog, key, ": ", read.error().message);
    }
  }
  void Required(std::string_view key, auto& field) const {
    if (status_ && fields_.Raw(key).empty()) status_ = Fail(Code::kCorruptLog, key, " is missing");
    (*this)(key, field);
  }
  void Sparse(std::string_view key, auto& field) const { (*this)(key, field); }
  void Verbatim(std::string_view key, std::string& field) const { field = fields_.Raw(key); }

 private:
  const Fields& fields_;
  Status& status_;
};

template <typename T>
std::string Encode(const T& value) {
  if constexpr (std::same_as<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::integral<T>) {
    return std::to_string(value);
  } else if constexpr (std::same_as<T, std::filesystem::path>) {
    return Quoted(value.native());
  } else if constexpr (std::convertible_to<T, std::string_view>) {
    return Quoted(value);
  } else if constexpr (NamedEnum<T>) {
    return Quoted(Name(value));
  } else if constexpr (codec::kIs<T, std::optional>) {
    return value ? Encode(*value) : "null";
  } else if constexpr (codec::kIs<T, std::vector>) {
    std::string json = "[";
    for (const auto& item : value) json.append(json.size() > 1 ? "," : "").append(Encode(item));
    return json += ']';
  } else {
    JsonMembers members;
    if constexpr (codec::kIs<T, std::map>) {
      for (const auto& [key, item] : value) members.emplace_back(codec::KeyText(key), Encode(item));
    } else {
      Shape(FieldWriter(members), value);
    }
    return JsonObject(std::move(members));
  }
}

namespace codec {

inline tl::unexpected<Error> Expected(std::string_view what) {
  return Fail(Code::kCorruptLog, what, " was expected");
}

template <typename T>
Status DecodeText(std::string_view json, T& value) {
  if (!json.starts_with('"')) return Expected("a string");
  std::string text = Unescaped(json.substr(1, json.size() - 2));
  if constexpr (NamedEnum<T>) {
    const Result<T> named = Parse<T>(text);
    if (!named) return Fail(Code::kCorruptLog, named.error().message);
    value = *named;
  } else {
    value = std::move(text);
  }
  return {};
}

template <typename T>
Status DecodeObject(std::string_view json, T& value) {
  Fields fields;
  if (!fields.Read(json)) return Expected("a JSON object in canonical form");
  Status status;
  if constexpr (kIs<T, std::map>) {
    for (const auto& [key, item] : fields.members()) {
      typename T::key_type name;
      TRY(DecodeText(Cat('"', key, '"'), name));
      TRY(Decode(item, value[name]));
    }
  } else {
    Shape(FieldReader(fields, status), value);
  }
  return status;
}

}  // namespace codec

template <typename T>
Status Decode(std::string_view json, T& value) {
  if constexpr (std::same_as<T, bool>) {
    value = json == "true";
    return value || json == "false" ? Status() : codec::Expected("true or false");
  } else if constexpr (std::is_arithmetic_v<T>) {
    const auto [end, error] = std::from_chars(json.data(), json.data() + json.size(), value);
    const bool whole = error == std::errc() && end == json.data() + json.size();
    return whole ? Status() : codec::Expected("a number");
  } else if constexpr (NamedEnum<T> || std::convertible_to<T, std::string>) {
    return codec::DecodeText(json, value);
  } else if constexpr (codec::kIs<T, std::optional>) {
    return Decode(json, value.emplace());
  } else if constexpr (codec::kIs<T, std::vector>) {
    const auto items = ListItems(json);
    if (!items) return codec::Expected("a list");
    value.reserve(items->size());
    for (const std::string_view item : *items) TRY(Decode(item, value.emplace_back()));
    return {};
  } else {
    return codec::DecodeObject(json, value);
  }
}

}  // namespace paddock
