#include "engine/src/records/codec.h"

namespace paddock {
namespace {

// Each type lists its fields once, and these two go through the list. `Sparse` marks a field
// that is left out when empty.
struct FieldWriter {
  Json& json;

  template <typename T>
  void operator()(const char* key, const T& field) const {
    json[key] = field;
  }
  template <typename T>
  void Sparse(const char* key, const T& field) const {
    if (field != T()) json[key] = field;
  }
  // `field` is JSON text.
  void Nested(const char* key, const std::string& field) const {
    json[key] = ParseJson(field, field.size()).value_or(Json());
  }
};

struct FieldReader {
  const Json& json;

  template <typename T>
  void operator()(const char* key, T& field) const {
    ReadField(json, key, field);
  }
  template <typename T>
  void Sparse(const char* key, T& field) const {
    ReadField(json, key, field);
  }
  void Nested(const char* key, std::string& field) const {
    if (json.contains(key)) field = Dump(json.at(key));
  }
};

void AskFields(auto field, auto& ask) {
  field("id", ask.id);
  field("session", ask.session);
  field("call_id", ask.call_id);
  field("tool", ask.tool);
  field.Nested("arguments", ask.arguments);
  field("workdir", ask.workdir);
  field("diff", ask.diff);
  field("request", ask.request);
  field("summary", ask.summary);
  field("justification", ask.justification);
  field("denials", ask.denials);
  field("expires_at", ask.expires_at);
  field("grantable", ask.grantable);
  field("outcome", ask.outcome);
  field("by", ask.by);
  field("reason", ask.reason);
  field("masked", ask.masked);
}

void AuthorityRecordFields(auto field, auto& authority) {
  field("kind", authority.kind);
  field("seq", authority.seq);
  field("by", authority.by);
}

void ConfigRecordFields(auto field, auto& config) {
  field("default_preset", config.default_preset);
  field("defaults", config.defaults);
  field("roots", config.roots);
  field("resolved", config.resolved);
  field("hosts", config.hosts);
  field.Sparse("scratch", config.scratch);
  field.Nested("settings", config.settings);
}

void ConfinementFields(auto field, auto& confinement) {
  field("mode", confinement.mode);
  field("network", confinement.network);
  field("workspace", confinement.workspace);
  field("scratch", confinement.scratch);
  field("writable", confinement.writable);
  field("protect", confinement.protect);
  field("hide", confinement.hide);
  field("readable", confinement.readable);
  field("hosts", confinement.hosts);
}

void DenialFields(auto field, auto& denial) {
  field("op", denial.op);
  field.Sparse("path", denial.path);
  field.Sparse("host", denial.host);
}

void GateRuleFields(auto field, auto& rule) {
  field("prefix", rule.prefix);
  field("class", rule.command_class);
}

void GateVerdictFields(auto field, auto& verdict) {
  field("class", verdict.command_class);
  field("rule", verdict.rule);
  field("write", verdict.write);
  field("network", verdict.network);
}

void HeaderFields(auto field, auto& header) {
  field("id", header.id);
  field("workspace", header.site.workspace);
  field("scratch", header.site.scratch);
  field.Sparse("git_dir", header.site.git_dir);
  field.Sparse("protect", header.site.protect);
  field.Sparse("hide", header.site.hide);
  field.Sparse("resolved", header.resolved);
  field("parent", header.parent);
  field("surface", header.surface);
  field("labels", header.labels);
}

void PolicyFields(auto field, auto& policy) {
  field("mode", policy.mode);
  field("network", policy.network);
  field("approval", policy.approval);
  field("gate", policy.gate);
}

// What a result has both on the wire and in the log.
void ResultFields(auto field, auto& result) {
  field("call_id", result.call_id);
  field("tool", result.tool);
  field("status", result.status);
  field("code", result.code);
  field("notes", result.notes);
  field("exit_code", result.exit_code);
  field("signal", result.signal);
  field("stdout", result.stdout_text);
  field("stderr", result.stderr_text);
  field("stdout_bytes", result.stdout_bytes);
  field("stderr_bytes", result.stderr_bytes);
  field("truncated", result.truncated);
  field("spill_path", result.spill_path);
  field("duration_ms", result.duration_ms);
  field("changed_paths", result.changed_paths);
  field("changed_paths_cut", result.changed_paths_cut);
  field("stop_turn", result.stop_turn);
  field("job_id", result.job_id);
  field("sandbox", result.sandbox);
  field("retry", result.retry);
}

void ReportFields(auto field, auto& report) {
  ResultFields(field, report.result);
  field.Sparse("content", report.content);
  field.Sparse("diff", report.diff);
}

void RootsFields(auto field, auto& roots) {
  field("state", roots.state);
  field("sensitive", roots.sensitive);
  field("write", roots.write);
  field("read", roots.read);
  field("protect", roots.protect);
  field("hide", roots.hide);
  field("shared", roots.shared);
}

void SandboxFactsFields(auto field, auto& facts) {
  field("mode", facts.mode);
  field("network", facts.network);
  field("backend", facts.backend);
  field("enforcement", facts.enforcement);
  field("gaps", facts.gaps);
  field("evidence", facts.evidence);
  field("denied", facts.denied);
  field("denials", facts.denials);
  field("denials_cut", facts.denials_cut);
  field.Sparse("moved_directory", facts.moved_directory);
}

void StartRecordFields(auto field, auto& start) {
  field("call_id", start.call_id);
  field("engine", start.engine);
  field("policy", start.policy);
  field("confinement", start.confinement);
  field("workdir", start.workdir);
  field("approval_id", start.approval_id);
  field("gate", start.gate);
  field("authority", start.authority);
}

void WideningFields(auto field, auto& widening) {
  field.Sparse("mode", widening.mode);
  field.Sparse("write_paths", widening.write_paths);
  field.Sparse("network", widening.network);
  field.Sparse("hosts", widening.hosts);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define PADDOCK_CODEC(Type)                                                       \
  void to_json(Json& json, const Type& value) {                                   \
    json = Json::object();                                                        \
    Type##Fields(FieldWriter{json}, value);                                       \
  }                                                                               \
  void from_json(const Json& json, Type& value) {                                 \
    if (!json.is_object()) throw std::invalid_argument("an object was expected"); \
    Type##Fields(FieldReader{json}, value);                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

PADDOCK_CODEC(Ask)
PADDOCK_CODEC(AuthorityRecord)
PADDOCK_CODEC(ConfigRecord)
PADDOCK_CODEC(Confinement)
PADDOCK_CODEC(Denial)
PADDOCK_CODEC(GateRule)
PADDOCK_CODEC(GateVerdict)
PADDOCK_CODEC(Header)
PADDOCK_CODEC(Policy)
PADDOCK_CODEC(Report)
PADDOCK_CODEC(Roots)
PADDOCK_CODEC(SandboxFacts)
PADDOCK_CODEC(StartRecord)
PADDOCK_CODEC(Widening)
#undef PADDOCK_CODEC

void to_json(Json& json, const CallResult& value) {
  json = {{"session", value.session},
          {"text", value.text},
          {"replayed", value.replayed},
          {"approval", value.approval},
          {"denials_cut", value.sandbox && value.sandbox->denials_cut}};
  ResultFields(FieldWriter{json}, value);
}

void to_json(Json& json, const Grant& value) {
  json = {{"id", value.id}};
  FieldWriter{json}.Sparse("path", value.path);
  FieldWriter{json}.Sparse("host", value.host);
}

void to_json(Json& json, const SessionInfo& value) {
  json = {{"id", value.id},         {"workspace", value.workspace},
          {"parent", value.parent}, {"surface", value.surface},
          {"labels", value.labels}, {"created_at", value.created_at},
          {"locked", value.locked}, {"imported", value.imported},
          {"preset", value.preset}, {"policy", value.policy},
          {"grants", value.grants}, {"running", value.running},
          {"events", value.events}, {"head", value.head}};
  if (value.preset.empty()) json["preset"] = nullptr;
  for (const std::string& knob : value.unstated) json["policy"][knob] = nullptr;
}

}  // namespace paddock
