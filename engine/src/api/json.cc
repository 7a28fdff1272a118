#include <paddock/json.h>

#include "engine/src/records/codec.h"

namespace paddock {

std::string ToJson(const Ask& ask) { return Dump(ask); }
std::string ToJson(const CallResult& result) { return Dump(result); }
std::string ToJson(const Grant& grant) { return Dump(grant); }
std::string ToJson(const SessionInfo& session) { return Dump(session); }

std::string ToJson(const Diagnosis& diagnosis) {
  Json checks = Json::array();
  for (const Check& check : diagnosis.checks) {
    checks.push_back({{"name", check.name},
                      {"ok", check.ok},
                      {"detail", check.detail},
                      {"remedy", check.remedy}});
  }
  return Dump({{"ok", diagnosis.ok}, {"backend", diagnosis.backend}, {"checks", checks}});
}

std::string ToJson(const Error& error) {
  return Dump({{"code", error.code}, {"message", error.message}});
}

// The data goes out as it was hashed.
std::string ToJson(const Event& event) {
  return Cat(R"({"seq":)", event.seq, R"(,"time":)", event.time, R"(,"type":)", Dump(event.type),
             R"(,"data":)", event.data, R"(,"hash":)", Dump(event.hash), "}");
}

std::string ToJson(const Explanation& explanation) {
  Json capabilities = Json::array();
  if (explanation.needs_write) capabilities.push_back("write");
  if (explanation.needs_network) capabilities.push_back("network");
  return Dump({{"class", explanation.command_class},
               {"capabilities", capabilities},
               {"reason", explanation.reason}});
}

std::string ToJson(const Preset& preset) {
  return Dump(
      {{"name", preset.name}, {"policy", preset.policy}, {"description", preset.description}});
}

}  // namespace paddock
