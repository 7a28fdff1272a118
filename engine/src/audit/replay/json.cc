#include <paddock/audit.h>

#include "engine/src/model/shapes.h"

namespace paddock {

// These are outside an anonymous namespace so that Encode finds them.

static void Shape(const FieldWriter& field, const CallRecord::Authority& source) {
  const AuthoritySource logged{source.kind, source.seq, source.by};
  Shape(field, logged);
}

static void Shape(const FieldWriter& field, const CallRecord& call) {
  field("session", call.session);
  field("seq", call.seq);
  field("time", call.time);
  field("call_id", call.call_id);
  field("tool", call.tool);
  field("summary", call.summary);
  field("mode", call.mode);
  field("network", call.network);
  field("status", call.status);
  field("code", call.code);
  field("exit_code", call.exit_code);
  field("denied", call.denied);
  field("denials", call.denials);
  field("changed_paths", call.changed_paths);
  field("widened", call.widened);
  field("inherited", call.inherited);
  field("approvals", call.approvals);
  field("authority", call.authority);
  field("changed_paths_cut", call.changed_paths_cut);
  field("denials_cut", call.denials_cut);
  field("uncertain", call.uncertain);
}

static void Shape(const FieldWriter& field, const Finding& finding) {
  field("session", finding.session);
  field("seq", finding.seq);
  field("kind", finding.kind);
  field("message", finding.message);
}

static void Shape(const FieldWriter& field, const Verdict& verdict) {
  field("ok", verdict.ok);
  field("events", verdict.events);
  field("findings", verdict.findings);
  field("omitted", verdict.omitted);
}

static void Shape(const FieldWriter& field, const Imported& imported) {
  Shape(field, imported.session);
  field("warnings", imported.warnings);
}

// Here the session says whether it was imported, so its calls read the same in every store.
static void Shape(const FieldWriter& field, const Replay& replay) {
  field("session", replay.session);
  field("calls", replay.calls);
  field("findings", replay.findings);
}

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
