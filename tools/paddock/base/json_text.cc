#include "tools/paddock/base/json_text.h"

#include "events/src/base/json.h"

namespace paddock::cli {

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

}  // namespace paddock::cli
