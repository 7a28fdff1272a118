#include "engine/src/model/records.h"

#include "engine/src/model/shapes.h"

namespace paddock {

// The parts of records. These are outside an anonymous namespace so that Encode finds them.

void Shape(const auto& field, Like<Actor> auto& actor) {
  field.Sparse("by", actor.by);
  if (!actor.by.empty()) field("uid", actor.uid);
  field.Sparse("source", actor.source);
}

void Shape(const auto& field, Like<Header> auto& header) {
  field("id", header.id);
  field.Sparse("machine", header.machine);
  field("workspace", header.site.workspace);
  field("scratch", header.site.scratch);
  field.Sparse("git_dir", header.site.git_dir);
  field.Sparse("protect", header.site.protect);
  field.Sparse("hide", header.site.hide);
  field.Sparse("resolved", header.resolved);
  field("parent", header.parent);
  field("surface", header.surface);
  field("labels", header.labels);
  field.Sparse("isolated", header.site.isolated);
  field.Sparse("env", header.site.env);
  field.Sparse("read", header.site.read);
  field.Sparse("write", header.site.write);
  field.Sparse("home", header.site.home);
  field.Sparse("image", header.site.image);
  field.Sparse("bounds", header.site.bounds);
  field.Sparse("private_tmp", header.site.private_tmp);
  field.Sparse("limits", header.limits);
  field.Sparse("requires", header.features);
  field.Sparse("history", header.history);
}

void Shape(const auto& field, Like<PathState> auto& state) {
  field.Required("kind", state.kind);
  field.Sparse("mode", state.mode);
  field.Sparse("size", state.size);
  field.Sparse("digest", state.digest);
  field.Sparse("stamp", state.stamp);
  field.Sparse("not_kept", state.not_kept);
}

void Shape(const auto& field, Like<Transition> auto& change) {
  field("path", change.path);
  field.Required("before", change.before);
  field.Required("after", change.after);
  field.Sparse("time", change.time);
}

void Shape(const auto& field, Like<ChainHead> auto& chain) {
  field.Sparse("session", chain.session);
  field("events", chain.events);
  field("head", chain.head);
}

void Shape(const auto& field, Like<Roots> auto& roots) {
  field("state", roots.state);
  field("sensitive", roots.sensitive);
  field("write", roots.write);
  field("read", roots.read);
  field("protect", roots.protect);
  field("hide", roots.hide);
  field("shared", roots.shared);
  field.Sparse("system", roots.system);
}

void Shape(const auto& field, Like<GateVerdict> auto& verdict) {
  field("class", verdict.command_class);
  field("rule", verdict.rule);
  field("write", verdict.write);
  field("network", verdict.network);
}

void Shape(const auto& field, Like<Report> auto& report) {
  OutcomeShape(field, report.result);
  field.Sparse("output", report.output);
  field.Sparse("content", report.content);
  field.Sparse("diff", report.diff);
  field.Sparse("image_digests", report.image_digests);
  field.Sparse("seen", report.seen);
  field.Sparse("connections", report.result.connections);
  field("changed_paths_cut", report.result.changed_paths_cut);
}

namespace record {

// Each record's own fields. Its actor's come with Shape, below.

void OwnShape(const auto& /*field*/, Like<Other> auto& /*other*/) {}
void OwnShape(const auto& /*field*/, Like<SessionTorn> auto& /*torn*/) {}
void OwnShape(const auto& /*field*/, Like<TurnStart> auto& /*turn*/) {}

void OwnShape(const auto& field, Like<SessionCreated> auto& created) {
  Shape(field, created.header);
  field.Sparse("basis", created.basis);
  field.Sparse("format", created.format);
}

void OwnShape(const auto& field, Like<SessionForked> auto& forked) {
  Shape(field, forked.header);
  field.Sparse("basis", forked.basis);
  field("forked_from", forked.forked_from);
  field("at", forked.at);
  field.Sparse("own_workspace", forked.own_workspace);
}

void OwnShape(const auto& field, Like<SessionMoved> auto& moved) {
  field.Required("machine", moved.machine);
  field.Required("workspace", moved.workspace);
  field.Sparse("git_dir", moved.git_dir);
  field.Sparse("protect", moved.protect);
  field.Sparse("hide", moved.hide);
  field.Sparse("bounds", moved.bounds);
}

void OwnShape(const auto& field, Like<StoreCopied> auto& copied) {
  field.Required("machine", copied.machine);
}

template <typename T>
concept LockOrUnlock = Like<T, SessionLocked> || Like<T, SessionUnlocked> || Like<T, StoreLocked> ||
                       Like<T, StoreUnlocked>;

void OwnShape(const auto& field, LockOrUnlock auto& lock) { field("reason", lock.reason); }

void OwnShape(const auto& field, Like<SessionSkipped> auto& gap) { field("events", gap.events); }

void OwnShape(const auto& field, Like<HostFileUse> auto& use) {
  field.Required("op", use.op);
  field.Required("area", use.area);
  field.Required("path", use.path);
  field.Sparse("offset", use.offset);
  field.Sparse("bytes", use.bytes);
}

void OwnShape(const auto& field, Like<SessionChanged> auto& changed) {
  field.Required("owner", changed.author.owner);
  field.Sparse("call_id", changed.author.call_id);
  field.Sparse("start_seq", changed.author.start_seq);
  field.Required("changes", changed.changes);
  field.Sparse("names", changed.names);
  field.Sparse("snapshot", changed.snapshot);
  field.Sparse("through", changed.through);
}

void OwnShape(const auto& field, Like<SessionRestore> auto& restore) {
  field.Required("to", restore.to);
  field("paths", restore.paths);
  field("skipped_conflicts", restore.skipped_conflicts);
  field("engine", restore.engine);
}

void OwnShape(const auto& field, Like<SessionRestored> auto& restored) {
  field.Required("start_seq", restored.start_seq);
  field("not_restored", restored.not_restored);
  field.Sparse("head_moved", restored.head_moved);
  field.Sparse("resumed", restored.resumed);
  field.Sparse("disputed", restored.disputed);
}

void OwnShape(const auto& field, Like<TurnStalled> auto& stall) {
  field("call_id", stall.call_id);
  field("repeats", stall.repeats);
}

void OwnShape(const auto& field, Like<PresetChosen> auto& choice) {
  field.Required("preset", choice.preset);
}

void OwnShape(const auto& field, Like<KnobTurned> auto& turn) {
  ForEachKnob([&](const auto& knob) {
    if (auto& value = turn.change.*knob.change) field.Required(knob.field, *value);
  });
}

void OwnShape(const auto& field, Like<GrantAdded> auto& added) {
  Shape(field, added.grant);
  field.Sparse("approval_id", added.approval_id);
}

void OwnShape(const auto& field, Like<GrantRevoked> auto& gone) { field.Required("id", gone.id); }

void OwnShape(const auto& field, Like<GrantCheckpoint> auto& checkpoint) {
  field.Required("grants", checkpoint.grants);
}

void OwnShape(const auto& field, Like<CredentialAdded> auto& added) { Shape(field, added.binding); }

void OwnShape(const auto& field, Like<CredentialRevoked> auto& revoked) {
  field.Required("name", revoked.name);
}

void OwnShape(const auto& field, Like<PolicyConfig> auto& config) {
  field("default_preset", config.default_preset);
  field("defaults", config.defaults);
  field("roots", config.roots);
  field("resolved", config.resolved);
  field("hosts", config.hosts);
  field.Sparse("scratch", config.scratch);
  field.Verbatim("settings", config.settings);
}

void OwnShape(const auto& field, Like<PolicyContext> auto& given) { field("text", given.text); }

void OwnShape(const auto& field, Like<SandboxUnconfirmed> auto& doubt) {
  field.Sparse("call_id", doubt.call_id);
}

void OwnShape(const auto& field, Like<ToolCall> auto& call) {
  field("call_id", call.call_id);
  field("tool", call.tool);
  field.Verbatim("arguments", call.arguments);
  field("summary", call.summary);
  field.Sparse("digest", call.digest);
  field.Sparse("stdin", call.has_input);
  field.Sparse("always_asks", call.always_asks);
  field.Sparse("traceparent", call.traceparent);
}

void OwnShape(const auto& field, Like<ToolPrepared> auto& prepared) {
  field("call_id", prepared.call_id);
}

void OwnShape(const auto& field, Like<ApprovalAsked> auto& asked) {
  QuestionShape(field, asked.ask);
  field.Sparse("target_digest", asked.target_digest);
  field.Sparse("subject", asked.subject);
  field.Sparse("new_directories", asked.new_directories);
}

void OwnShape(const auto& field, Like<ApprovalDecided> auto& decided) {
  field("id", decided.id);
  field("call_id", decided.call_id);
  field.Required("outcome", decided.outcome);
  field("reason", decided.reason);
}

void OwnShape(const auto& field, Like<ApprovalVoided> auto& voided) {
  field("id", voided.id);
  field("call_id", voided.call_id);
  field("reason", voided.reason);
}

void OwnShape(const auto& field, Like<ToolStart> auto& start) {
  field("call_id", start.call_id);
  field("engine", start.engine);
  field("policy", start.policy);
  field("confinement", start.confinement);
  field("workdir", start.workdir);
  field("approval_id", start.approval_id);
  field("gate", start.gate);
  field("authority", start.authority);
  field.Sparse("job_id", start.job_id);
}

void OwnShape(const auto& field, Like<ToolCancel> auto& cancel) {
  field("call_id", cancel.call_id);
  field("reason", cancel.reason);
}

void OwnShape(const auto& field, Like<ToolResult> auto& end) {
  Shape(field, end.report);
  field.Sparse("subject", end.subject);
  field.Sparse("refusals", end.refusals);
}

void OwnShape(const auto& field, Like<JobStart> auto& start) {
  field("job_id", start.job_id);
  field("call_id", start.call_id);
  field("engine", start.engine);
  field.Sparse("call_seq", start.call_seq);
}

void OwnShape(const auto& field, Like<JobEnd> auto& end) {
  Shape(field, end.report);
  field.Sparse("subject", end.subject);
}

void OwnShape(const auto& field, Like<HookStart> auto& start) {
  field("call_id", start.call_id);
  field("engine", start.engine);
  field("when", start.when);
  field("command", start.command);
  field.Required("confinement", start.confinement);
  field.Sparse("call_seq", start.call_seq);
}

void OwnShape(const auto& field, Like<HookResult> auto& end) {
  field("call_id", end.call_id);
  field("when", end.when);
  field("status", end.status);
  field("exit_code", end.exit_code);
  field("output", end.output);
  field.Sparse("start_seq", end.start_seq);
}

void OwnShape(const auto& field, Like<StoreCreated> auto& created) { Shape(field, created.chain); }

void OwnShape(const auto& field, Like<StoreImported> auto& imported) {
  Shape(field, imported.chain);
  field("format", imported.format);
}

void OwnShape(const auto& field, Like<StoreDeleted> auto& deleted) {
  Shape(field, deleted.chain);
  field("scratch", deleted.scratch);
  field.Sparse("history", deleted.history);
}

void OwnShape(const auto& field, Like<StoreCheckpoint> auto& checkpoint) {
  field("heads", checkpoint.heads);
  field.Sparse("cursor", checkpoint.cursor);
}

template <typename Field, typename T>
  requires requires(const Field& field, T& record) { OwnShape(field, record); }
void Shape(const Field& field, T& record) {
  OwnShape(field, record);
  if constexpr (requires { record.actor; }) Shape(field, record.actor);
}

}  // namespace record

namespace {

// Makes `record` an empty one for events of `type`.
template <typename... Kinds>
void ChooseKind(std::string_view type, std::variant<Kinds...>& record) {
  const auto choose = [&]<typename Kind>() {
    if constexpr (requires { Kind::kType; }) {
      if (type == Kind::kType) record.template emplace<Kind>();
    }
    return record.index() != 0;
  };
  if ((choose.template operator()<Kinds>() || ...)) return;
  ForEachKnob([&]<typename Value>(const Knob<Value>& knob) {
    if (type != knob.event) return;
    record.template emplace<record::KnobTurned>().change.*knob.change = Value();
  });
}

}  // namespace

std::string_view TypeOf(const Record& record) {
  const auto of_knob = [](const record::KnobTurned& turn) {
    std::string_view type;
    ForEachKnob([&](const auto& knob) { type = turn.change.*knob.change ? knob.event : type; });
    return type;
  };
  return std::visit(Overloaded{of_knob, [](const record::Other&) { return std::string_view(); },
                               []<typename Kind>(const Kind&) { return Kind::kType; }},
                    record);
}

std::string DataOf(const Record& record) {
  return std::visit([](const auto& kind) { return Encode(kind); }, record);
}

std::string_view CallIdOf(const Record& record) {
  const auto find = [](const auto& kind) -> std::string_view {
    if constexpr (requires { kind.call_id; }) return kind.call_id;
    if constexpr (requires { kind.ask; }) return kind.ask.call_id;
    if constexpr (requires { kind.report; }) return kind.report.result.call_id;
    return {};
  };
  return std::visit(find, record);
}

const Header* HeaderOf(const Record& record) {
  if (const auto* created = std::get_if<record::SessionCreated>(&record)) return &created->header;
  const auto* forked = std::get_if<record::SessionForked>(&record);
  return forked == nullptr ? nullptr : &forked->header;
}

const Actor* ActorOf(const Record& record) {
  const auto find = [](const auto& kind) -> const Actor* {
    if constexpr (requires { kind.actor; }) return &kind.actor;
    return nullptr;
  };
  return std::visit(find, record);
}

Result<Record> DecodeRecord(const Event& event) {
  Result<Record> record;
  ChooseKind(event.type, *record);
  TRY(std::visit([&](auto& kind) { return Decode(event.data, kind); }, *record));
  return record;
}

Result<Record> ReadRecord(const Event& event) {
  Result<Record> record = DecodeRecord(event);
  if (record) return record;
  return Fail(Code::kCorruptLog, "event ", event.seq, " (", event.type,
              ") is malformed: ", record.error().message,
              "; `paddock verify` shows the extent of the damage");
}

}  // namespace paddock
