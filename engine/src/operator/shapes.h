// The JSON of the operator's values, which is only ever written.
#pragma once

#include <paddock/operator.h>

#include "events/src/base/codec.h"

namespace paddock {

void Shape(const auto& field, const LiveCall& call) {
  field("session", call.session);
  field("call_id", call.call_id);
  field("tool", call.tool);
  field("kind", call.kind);
  field("state", call.state);
  field("summary", call.summary);
  field("since", call.since);
  field("age_ms", call.age_ms);
  field("engine", call.engine);
  field("machine", call.machine);
  field("job_id", call.job_id);
  field("ask_id", call.ask_id);
  field("traceparent", call.traceparent);
}

void Shape(const auto& field, const PathAccess& access) {
  field("path", access.path);
  field("readable", access.readable);
  field("writable", access.writable);
  field("reason", access.reason);
  field("grant", access.grant);
}

void Shape(const auto& field, const HostAccess& access) {
  field("host", access.host);
  field("reachable", access.reachable);
  field("reason", access.reason);
  field("grant", access.grant);
}

void Shape(const auto& field, const Explanation& explanation) {
  std::vector<std::string_view> capabilities;
  if (explanation.needs_write) capabilities.emplace_back("write");
  if (explanation.needs_network) capabilities.emplace_back("network");
  field("class", explanation.command_class);
  field("capabilities", capabilities);
  field("reason", explanation.reason);
}

void Shape(const auto& field, const CommandForecast& forecast) {
  Shape(field, forecast.explanation);
  field("preset", forecast.preset);
  field("verdict", forecast.verdict);
  field("verdict_reason", forecast.verdict_reason);
}

void Shape(const auto& field, const SessionFailure& failure) {
  field("session", failure.session);
  field("code", failure.error.code);
  field("message", failure.error.message);
}

void Shape(const auto& field, const BulkResult& result) {
  field("sessions", result.sessions);
  field("failed", result.failed);
  field("dry_run", result.dry_run);
}

void Shape(const auto& field, const BulkDeletion& deletion) {
  Shape(field, deletion.result);
  field("deleted", deletion.erased.deleted);
  field("stray_copies", deletion.erased.stray_copies);
  field("warnings", deletion.erased.warnings);
}

void Shape(const auto& field, const ClearedScratch& cleared) {
  Shape(field, cleared.result);
  field("freed_bytes", cleared.freed_bytes);
}

void Shape(const auto& field, const SessionUsage& usage) {
  field("session", usage.session);
  field("log_bytes", usage.log_bytes);
  field("scratch_bytes", usage.scratch_bytes);
  field("history_bytes", usage.history_bytes);
  field("total_bytes", usage.total_bytes());
}

void Shape(const auto& field, const Stats& stats) {
  field("sessions", stats.sessions);
  field("events", stats.events);
  field("calls", stats.calls);
  field("denied_calls", stats.denied_calls);
  field("asks", stats.asks);
  field("log_bytes", stats.log_bytes);
  field("running", stats.running);
  field("jobs", stats.jobs);
  field("queued", stats.queued);
  field("waiting", stats.waiting);
  field("oldest_queued_ms", stats.oldest_queued_ms);
  field("oldest_waiting_ms", stats.oldest_waiting_ms);
  field("busy_engines", stats.busy_engines);
  field("locked", stats.locked);
  field("disk_free_bytes", stats.disk_free_bytes);
}

}  // namespace paddock
