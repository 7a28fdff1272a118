#include "tools/paddock/base/json_text.h"

#include <nlohmann/json.hpp>

namespace paddock::cli {

using Json = nlohmann::json;

std::string JsonString(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string JsonStrings(const std::vector<std::string>& texts) {
  return Json(texts).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string JsonObject(const JsonMembers& members) {
  std::string json = "{";
  for (const auto& [key, value] : members) {
    json.append(json.size() > 1 ? "," : "").append(JsonString(key)).append(":").append(value);
  }
  return std::move(json) + "}";
}

std::string JsonWith(std::string_view object, const JsonMembers& members) {
  Json merged = Json::parse(object);
  merged.update(Json::parse(JsonObject(members)));
  return merged.dump();
}

std::string JsonWithout(std::string_view json, const std::vector<std::string_view>& keys) {
  Json rest = Json::parse(json, nullptr, /*allow_exceptions=*/false);
  if (!rest.is_object()) return std::string(json);
  for (const std::string_view key : keys) rest.erase(std::string(key));
  return rest.dump();
}

std::string JsonIndented(std::string_view json) { return Json::parse(json).dump(2); }

bool IsUtf8(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::ignore) == JsonString(text);
}

}  // namespace paddock::cli
