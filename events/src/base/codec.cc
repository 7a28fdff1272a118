#include "events/src/base/codec.h"

#include "events/src/base/json.h"

namespace paddock {

std::string Quoted(std::string_view text) {
  const auto plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  return std::ranges::all_of(text, plain) ? Cat('"', text, '"') : Dump(text);
}

std::string Canonical(std::string_view json) {
  return json.empty() ? "null" : Dump(ParseJson(json, json.size()).value_or(Json()));
}

std::string JsonObject(JsonMembers members) {
  std::ranges::sort(members, {}, &JsonMembers::value_type::first);
  std::string json = "{";
  for (const auto& [key, value] : members) {
    json.append(json.size() > 1 ? "," : "").append(Quoted(key)).append(":").append(value);
  }
  return json += '}';
}

}  // namespace paddock
