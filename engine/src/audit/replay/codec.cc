#include "engine/src/audit/replay/codec.h"

#include <paddock/json.h>

namespace paddock {

void to_json(Json& json, const CallRecord::Authority& source) {
  json = AuthorityRecord{source.kind, source.seq, source.by};
}

void to_json(Json& json, const CallRecord& call) {
  json = {{"session", call.session},
          {"seq", call.seq},
          {"time", call.time},
          {"call_id", call.call_id},
          {"tool", call.tool},
          {"summary", call.summary},
          {"mode", call.mode},
          {"network", call.network},
          {"status", call.status},
          {"code", call.code},
          {"exit_code", call.exit_code},
          {"denied", call.denied},
          {"denials", call.denials},
          {"changed_paths", call.changed_paths},
          {"widened", call.widened},
          {"inherited", call.inherited},
          {"approvals", call.approvals},
          {"authority", call.authority},
          {"changed_paths_cut", call.changed_paths_cut},
          {"denials_cut", call.denials_cut},
          {"uncertain", call.uncertain}};
}

void to_json(Json& json, const Finding& finding) {
  json = {{"session", finding.session},
          {"seq", finding.seq},
          {"kind", finding.kind},
          {"message", finding.message}};
}

void to_json(Json& json, const Verdict& verdict) {
  json = {{"ok", verdict.ok},
          {"events", verdict.events},
          {"findings", verdict.findings},
          {"omitted", verdict.omitted}};
}

std::string ToJson(const Finding& finding) { return Dump(finding); }
std::string ToJson(const Verdict& verdict) { return Dump(verdict); }

std::string ToJson(const CallRecord& call) {
  Json json = call;
  if (call.imported) json["imported"] = true;
  return Dump(json);
}

std::string ToJson(const Imported& imported) {
  Json json = imported.session;
  json["warnings"] = imported.warnings;
  return Dump(json);
}

// Here the session says whether it was imported, so its calls read the same in every store.
std::string ToJson(const Replay& replay) {
  std::string json = R"({"calls":[)";
  for (const CallRecord& call : replay.calls) {
    json.append(&call == replay.calls.data() ? "" : ",").append(Dump(call));
  }
  json +=
      Cat(R"(],"findings":)", Dump(replay.findings), R"(,"session":)", Dump(replay.session), "}");
  return json;
}

}  // namespace paddock
