// The JSON Schema of what Encode (codec.h) writes, made from the same Shape functions.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "events/src/base/codec.h"

namespace paddock {

// The schemas of structs and enums, as JSON text, by their names.
using NamedSchemas = std::map<std::string_view, std::string>;

// Stands for a JSON object with any members.
struct AnyObject {};

namespace schema {

inline std::string OfType(std::string_view type) { return JsonObject({{"type", Quoted(type)}}); }

inline std::string Reference(std::string_view name) {
  return JsonObject({{"$ref", Quoted(Cat("#/components/schemas/", name))}});
}

inline std::string Either(std::string_view one, std::string_view other) {
  return Cat(R"({"anyOf":[)", one, ",", other, "]}");
}

inline std::string ListOf(std::string item) {
  return JsonObject({{"type", Quoted("array")}, {"items", std::move(item)}});
}

inline std::string Choice(const auto& names) {
  return JsonObject({{"type", Quoted("string")},
                     {"enum", Encode(std::vector<std::string_view>(names.begin(), names.end()))}});
}

inline std::string Object(JsonMembers properties, const std::vector<std::string_view>& required) {
  return JsonObject({{"type", Quoted("object")},
                     {"properties", JsonObject(std::move(properties))},
                     {"required", Encode(required)}});
}

// The name of `T` in C++, without its scope.
template <typename T>
std::string_view NameOf() {
  std::string_view name = __PRETTY_FUNCTION__;  // Has "T = paddock::Ask", and then ";" or "]".
  name.remove_prefix(name.find("T = "));
  name = name.substr(0, name.find_first_of(";]"));
  name.remove_prefix(name.find_last_of(": ") + 1);
  if constexpr (requires { T::kSchemaName; }) name = T::kSchemaName;
  return name == "SessionInfo" ? "Session"
                               : name;  // On the wire there is no handle to tell it from.
}

}  // namespace schema

// Adds the structs and enums within `T`, and `T` if it is one, to `named`.
template <typename T>
std::string SchemaOf(NamedSchemas& named);

// What a Shape is given in place of a FieldWriter, along with a value as it is by default.
class FieldDescriber {
 public:
  template <typename T>
  static std::string Describe(NamedSchemas& named) {
    const FieldDescriber describer(named);
    const T blank{};
    Shape(describer, blank);
    return schema::Object(std::move(describer.properties_), describer.required_);
  }

  template <typename T>
  void operator()(std::string_view key, const T& /*field*/) const {
    properties_.emplace_back(key, SchemaOf<T>(named_));
    required_.push_back(key);
  }
  void Required(std::string_view key, const auto& field) const { (*this)(key, field); }
  template <typename T>
  void Sparse(std::string_view key, const T& /*field*/) const {
    if constexpr (codec::kIs<T, std::optional>) {
      properties_.emplace_back(key, SchemaOf<typename T::value_type>(named_));
    } else {
      properties_.emplace_back(key, SchemaOf<T>(named_));
    }
  }
  // One that is empty by default may be null.
  void Verbatim(std::string_view key, const std::string& field) const {
    field.empty() ? (*this)(key, std::optional<AnyObject>()) : (*this)(key, AnyObject());
  }

 private:
  explicit FieldDescriber(NamedSchemas& named) : named_(named) {}

  NamedSchemas& named_;
  mutable JsonMembers properties_;
  mutable std::vector<std::string_view> required_;
};

template <typename T>
std::string SchemaOf(NamedSchemas& named) {
  if constexpr (std::same_as<T, bool>) {
    return schema::OfType("boolean");
  } else if constexpr (std::integral<T>) {
    return schema::OfType("integer");
  } else if constexpr (std::same_as<T, std::filesystem::path> ||
                       std::convertible_to<T, std::string_view>) {
    return schema::OfType("string");
  } else if constexpr (std::same_as<T, AnyObject>) {
    return schema::OfType("object");
  } else if constexpr (codec::kIs<T, std::optional>) {
    return schema::Either(SchemaOf<typename T::value_type>(named), schema::OfType("null"));
  } else if constexpr (codec::kIs<T, std::vector>) {
    return schema::ListOf(SchemaOf<typename T::value_type>(named));
  } else if constexpr (codec::kIs<T, std::map>) {
    return JsonObject({{"type", Quoted("object")},
                       {"additionalProperties", SchemaOf<typename T::mapped_type>(named)}});
  } else {
    const auto [entry, is_new] = named.try_emplace(schema::NameOf<T>());
    if constexpr (NamedEnum<T>) {
      if (is_new) entry->second = schema::Choice(Names<T>::kValues);
    } else if (is_new) {
      entry->second = FieldDescriber::Describe<T>(named);
    }
    return schema::Reference(entry->first);
  }
}

}  // namespace paddock
