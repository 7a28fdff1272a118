#include "engine/src/operator/shapes.h"

#include <paddock/json.h>

namespace paddock {

std::string ToJson(const BulkDeletion& deletion) { return Encode(deletion); }
std::string ToJson(const BulkResult& result) { return Encode(result); }
std::string ToJson(const ClearedScratch& cleared) { return Encode(cleared); }
std::string ToJson(const CommandForecast& forecast) { return Encode(forecast); }
std::string ToJson(const Explanation& explanation) { return Encode(explanation); }
std::string ToJson(const HostAccess& access) { return Encode(access); }
std::string ToJson(const LiveCall& call) { return Encode(call); }
std::string ToJson(const PathAccess& access) { return Encode(access); }
std::string ToJson(const SessionUsage& usage) { return Encode(usage); }
std::string ToJson(const Stats& stats) { return Encode(stats); }

}  // namespace paddock
