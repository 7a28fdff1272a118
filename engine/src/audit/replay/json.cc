#include <paddock/audit.h>

#include "engine/src/audit/replay/shapes.h"

namespace paddock {

std::string ToJson(const Finding& finding) { return Encode(finding); }
std::string ToJson(const Verdict& verdict) { return Encode(verdict); }
std::string ToJson(const Imported& imported) { return Encode(imported); }
std::string ToJson(const Replay& replay) { return Encode(replay); }

std::string ToJson(const CallRecord& call) {
  JsonMembers members;
  const FieldWriter field(members);
  Shape(field, call);
  field.Sparse("imported", call.imported);
  return JsonObject(std::move(members));
}

}  // namespace paddock
