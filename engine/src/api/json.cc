#include <paddock/json.h>

#include "engine/src/model/shapes.h"
#include "events/src/base/crypto.h"

namespace paddock {

static void Shape(const FieldWriter& field, const Check& check) {
  field("name", check.name);
  field("ok", check.ok);
  field("detail", check.detail);
  field("remedy", check.remedy);
}

std::string ToJson(const Diagnosis& diagnosis) {
  return JsonObject({{"ok", Encode(diagnosis.ok)},
                     {"backend", Encode(diagnosis.backend)},
                     {"checks", Encode(diagnosis.checks)}});
}

std::string ToJson(const Error& error) {
  return JsonObject({{"code", Encode(error.code)}, {"message", Encode(error.message)}});
}

std::string ToJson(const Explanation& explanation) {
  std::vector<std::string_view> capabilities;
  if (explanation.needs_write) capabilities.emplace_back("write");
  if (explanation.needs_network) capabilities.emplace_back("network");
  return JsonObject({{"class", Encode(explanation.command_class)},
                     {"capabilities", Encode(capabilities)},
                     {"reason", Encode(explanation.reason)}});
}

std::string ToJson(const FileEntry& entry) {
  return JsonObject({{"name", Encode(entry.name)},
                     {"kind", Encode(entry.kind)},
                     {"size", Encode(entry.size)},
                     {"mtime", Encode(entry.mtime)}});
}

std::string ToJson(const FilePiece& piece) {
  return Cat(R"({"data":")", Base64(piece.data), R"(","size":)", piece.size, '}');
}

std::string ToJson(const Preset& preset) {
  return JsonObject({{"name", Encode(preset.name)},
                     {"policy", Encode(preset.policy)},
                     {"description", Encode(preset.description)}});
}

}  // namespace paddock
