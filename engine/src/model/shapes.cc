#include "engine/src/model/shapes.h"

#include <paddock/json.h>

namespace paddock {

std::string ToJson(const Ask& ask) { return Encode(ask); }
std::string ToJson(const CallResult& result) { return Encode(result); }
std::string ToJson(const Grant& grant) { return Encode(grant); }
std::string ToJson(const Preparation& preparation) { return Encode(preparation); }
std::string ToJson(const SessionInfo& session) { return Encode(session); }

// The data goes out as it was hashed.
std::string ToJson(const Event& event) {
  return Cat(R"({"seq":)", event.seq, R"(,"time":)", event.time, R"(,"type":)", Quoted(event.type),
             R"(,"data":)", event.data, R"(,"hash":)", Quoted(event.hash), "}");
}

}  // namespace paddock
