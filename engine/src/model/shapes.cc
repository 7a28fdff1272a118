#include "engine/src/model/shapes.h"

#include <paddock/json.h>

namespace paddock {

void Shape(const FieldWriter& field, const Ask& ask) {
  QuestionShape(field, ask);
  field("session", ask.session);
  field("outcome", ask.outcome);
  field("by", ask.by);
  field("reason", ask.reason);
}

void Shape(const FieldWriter& field, const Image& image) {
  field("media_type", image.media_type);
  field("data", image.data);
}

void Shape(const FieldWriter& field, const CallResult& result) {
  OutcomeShape(field, result);
  field("session", result.session);
  field("text", result.text);
  field("images", result.images);
  field("replayed", result.replayed);
  field("approval", result.approval);
  field("changed_paths_cut", result.changed_paths_cut);
  field("denials_cut", result.sandbox && result.sandbox->denials_cut);
}

void Shape(const FieldWriter& field, const Preparation& preparation) {
  field("ready", preparation.ready);
  field("result", preparation.result);
}

void Shape(const FieldWriter& field, const SessionInfo& session) {
  JsonMembers policy;
  ForEachKnob([&](const auto& knob) {
    const bool stated = !Contains(session.unstated, knob.name);
    policy.emplace_back(knob.name, stated ? Encode(session.policy.*knob.value) : "null");
  });
  field("id", session.id);
  field("workspace", session.workspace);
  field("parent", session.parent);
  field("surface", session.surface);
  field("labels", session.labels);
  field("created_at", session.created_at);
  field("locked", session.locked);
  field("imported", session.imported);
  field("preset", session.preset.empty() ? std::nullopt : std::optional(session.preset));
  field.Verbatim("policy", JsonObject(std::move(policy)));
  field("grants", session.grants);
  field("running", session.running);
  field("events", session.events);
  field("head", session.head);
  field("isolated", session.isolated);
  field("env", session.env);
  field("read", session.read);
  field("write", session.write);
  field("home", session.home.empty() ? std::nullopt : std::optional(session.home));
  field("image", session.image.empty() ? std::nullopt : std::optional(session.image));
  field("limits", session.limits);
}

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
