// The JSON of the audit's values, which is only ever written.
#pragma once

#include <paddock/audit.h>

#include "engine/src/model/shapes.h"
#include "events/src/base/json_schema.h"

namespace paddock {

void Shape(const auto& field, const CallRecord::Authority& source) {
  const AuthoritySource logged{source.kind, source.seq, source.by};
  Shape(field, logged);
}

void Shape(const auto& field, const FileDiff& change) {
  field("path", change.path);
  field("kind", change.kind);
  field.Sparse("uncertain", change.uncertain);
  field("diff", change.diff);
  field.Sparse("note", change.note);
}

void Shape(const auto& field, const CallRecord& call) {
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
  field("job_status", call.job_status);
  field("outcome", call.outcome);
  field("retry_of", call.retry_of);
  field("turn", call.turn);
  field("gate", call.gate);
  field("session_mode", call.session_mode);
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
  field.Sparse("changes", call.changes);
  field("connections", call.connections);
  field("connections_cut", call.connections_cut);
  field.Sparse("traceparent", call.traceparent);
  field.Sparse("would", call.would);
  field.Sparse("would_reason", call.would_reason);
  // ToJson adds it to a call that stands alone.
  if constexpr (std::same_as<decltype(field), const FieldDescriber&>)
    field.Sparse("imported", call.imported);
}

void Shape(const auto& field, const Finding& finding) {
  field("session", finding.session);
  field("seq", finding.seq);
  field("kind", finding.kind);
  field("message", finding.message);
  field.Sparse("call", finding.call);
}

void Shape(const auto& field, const ChatMessage& message) {
  field("seq", message.seq);
  field("time", message.time);
  field("turn", message.turn);
  field("role", message.role);
  field.Sparse("by", message.by);
  field("text", message.text);
}

void Shape(const auto& field, const Verdict& verdict) {
  field("ok", verdict.ok);
  field("events", verdict.events);
  field("findings", verdict.findings);
  field("omitted", verdict.omitted);
  field.Sparse("signed", verdict.signed_by_key);
}

void Shape(const auto& field, const Imported& imported) {
  Shape(field, imported.session);
  field("warnings", imported.warnings);
}

// Here the session says whether it was imported, so its calls read the same in every store.
void Shape(const auto& field, const Replay& replay) {
  field("session", replay.session);
  field("calls", replay.calls);
  field("findings", replay.findings);
  field("messages", replay.messages);
  field("later_events", replay.later_events);
}

}  // namespace paddock
