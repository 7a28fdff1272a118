// The JSON of the values that events and the protocol share. See events/src/base/codec.h.
#pragma once

#include "engine/src/model/records.h"
#include "events/src/base/codec.h"
#include "presets/src/knobs.h"

namespace paddock {

void Shape(const auto& field, Like<Policy> auto& policy) {
  ForEachKnob([&](const auto& knob) { field(knob.name, policy.*knob.value); });
}

void Shape(const auto& field, Like<CredentialBinding> auto& binding) {
  field.Required("name", binding.name);
  field.Required("hosts", binding.hosts);
}

void Shape(const auto& field, Like<HostConnections> auto& connections) {
  field.Required("host", connections.host);
  field("count", connections.count);
  field("bytes_out", connections.bytes_out);
  field("bytes_in", connections.bytes_in);
  field("credential", connections.credential);
}

void Shape(const auto& field, Like<Confinement> auto& confinement) {
  field("mode", confinement.mode);
  field("network", confinement.network);
  field("workspace", confinement.workspace);
  field("scratch", confinement.scratch);
  field("writable", confinement.writable);
  field("protect", confinement.protect);
  field("hide", confinement.hide);
  field("readable", confinement.readable);
  field("hosts", confinement.hosts);
  field.Sparse("env", confinement.env);
  field.Sparse("home", confinement.home);
  field.Sparse("isolated", confinement.isolated);
  field.Sparse("system", confinement.system);
  field.Sparse("image", confinement.image);
  field.Sparse("private_tmp", confinement.private_tmp);
  field.Sparse("credentials", confinement.credentials);
}

void Shape(const auto& field, Like<Grant> auto& grant) {
  field.Required("id", grant.id);
  field.Sparse("path", grant.path);
  field.Sparse("host", grant.host);
}

void Shape(const auto& field, Like<Denial> auto& denial) {
  field("op", denial.op);
  field.Sparse("path", denial.path);
  field.Sparse("host", denial.host);
}

void Shape(const auto& field, Like<SandboxFacts> auto& facts) {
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
  field.Sparse("denied_directories", facts.denied_directories);
}

void Shape(const auto& field, Like<Widening> auto& widening) {
  field.Sparse("mode", widening.mode);
  field.Sparse("write_paths", widening.write_paths);
  field.Sparse("network", widening.network);
  field.Sparse("hosts", widening.hosts);
}

void Shape(const auto& field, Like<GateRule> auto& rule) {
  field("prefix", rule.prefix);
  field("class", rule.command_class);
}

void Shape(const auto& field, Like<AuthoritySource> auto& source) {
  field("kind", source.kind);
  field("seq", source.seq);
  field("by", source.by);
}

void Shape(const auto& field, Like<PathChange> auto& change) {
  field("path", change.path);
  field("kind", change.kind);
  field.Sparse("uncertain", change.uncertain);
}

// What an ask has from the start, and so in approval/asked.
void QuestionShape(const auto& field, Like<Ask> auto& ask) {
  field.Required("id", ask.id);
  field("call_id", ask.call_id);
  field("tool", ask.tool);
  field.Verbatim("arguments", ask.arguments);
  field("workdir", ask.workdir);
  field("diff", ask.diff);
  field("request", ask.request);
  field("summary", ask.summary);
  field("justification", ask.justification);
  field("denials", ask.denials);
  field("expires_at", ask.expires_at);
  field("grantable", ask.grantable);
  field("masked", ask.masked);
}

// What a result has both on the wire and in the log.
void OutcomeShape(const auto& field, Like<CallResult> auto& result) {
  field("call_id", result.call_id);
  field("tool", result.tool);
  field.Required("status", result.status);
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
  field("queued_ms", result.queued_ms);
  field("changed_paths", result.changed_paths);
  field("stop_turn", result.stop_turn);
  field("job_id", result.job_id);
  field("sandbox", result.sandbox);
  field("retry", result.retry);
  field.Sparse("changes", result.changes);
  field.Sparse("not_kept", result.not_kept);
  field.Sparse("changes_cut", result.changes_cut);
  field.Sparse("connections_cut", result.connections_cut);
}

// These are only ever written.

void Shape(const auto& field, const Ask& ask) {
  QuestionShape(field, ask);
  field("session", ask.session);
  field("outcome", ask.outcome);
  field("by", ask.by);
  field("reason", ask.reason);
}

void Shape(const auto& field, const Image& image) {
  field("media_type", image.media_type);
  field("data", image.data);
}

void Shape(const auto& field, const CallResult& result) {
  OutcomeShape(field, result);
  field("session", result.session);
  field("text", result.text);
  field("images", result.images);
  field("replayed", result.replayed);
  field("approval", result.approval);
  field("connections", result.connections);
  field("changed_paths_cut", result.changed_paths_cut);
  field("denials_cut", result.sandbox && result.sandbox->denials_cut);
}

void Shape(const auto& field, const Preparation& preparation) {
  field("ready", preparation.ready);
  field("result", preparation.result);
}

// A knob that an imported log does not state is null.
struct StatedPolicy {
  PolicyChange knobs;
};

void Shape(const auto& field, const StatedPolicy& policy) {
  ForEachKnob([&](const auto& knob) { field(knob.name, policy.knobs.*knob.change); });
}

void Shape(const auto& field, const SessionInfo& session) {
  StatedPolicy policy;
  ForEachKnob([&](const auto& knob) {
    if (!Contains(session.unstated, knob.name))
      policy.knobs.*knob.change = session.policy.*knob.value;
  });
  field("id", session.id);
  field("machine", session.machine);
  field("workspace", session.workspace);
  field("parent", session.parent);
  field("surface", session.surface);
  field("labels", session.labels);
  field("created_at", session.created_at);
  field("locked", session.locked);
  field("imported", session.imported);
  field("preset", session.preset.empty() ? std::nullopt : std::optional(session.preset));
  field("policy", policy);
  field("grants", session.grants);
  field("running", session.running);
  field("waiting", session.waiting);
  field("events", session.events);
  field("head", session.head);
  field("isolated", session.isolated);
  field("env", session.env);
  field("read", session.read);
  field("write", session.write);
  field("home", session.home.empty() ? std::nullopt : std::optional(session.home));
  field("image", session.image.empty() ? std::nullopt : std::optional(session.image));
  field("limits", session.limits);
  field("history", session.history);
}

}  // namespace paddock
