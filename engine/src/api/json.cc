#include <paddock/json.h>

#include "engine/src/audit/replay/shapes.h"
#include "engine/src/operator/shapes.h"
#include "events/src/base/crypto.h"
#include "events/src/base/utf8.h"

namespace paddock {

// These are outside an anonymous namespace so that Encode finds them.
// NOLINTBEGIN(misc-use-anonymous-namespace)

static void Shape(const auto& field, const Preset& preset) {
  field("name", preset.name);
  field("policy", preset.policy);
  field("description", preset.description);
}

static void Shape(const auto& field, const FileEntry& entry) {
  field("name", entry.name);
  field("kind", entry.kind);
  field("size", entry.size);
  field("mtime", entry.mtime);
}

static void Shape(const auto& field, const ForkedSession& fork) {
  Shape(field, fork.session);
  field.Sparse("not_kept", fork.not_kept);
}

static void Shape(const auto& field, const WorkspaceChanges& changes) {
  field("from", changes.from);
  field("to", changes.to);
  field("changes", changes.changes);
  field("not_kept", changes.not_kept);
}

static void Shape(const auto& field, const Restoration& restoration) {
  field("to", restoration.to);
  field("restored", restoration.restored);
  field("conflicts", restoration.conflicts);
  field("not_kept", restoration.not_kept);
  field("left", restoration.left);
  field("failed", restoration.failed);
  // Two paths that are not UTF-8 can be one key.
  std::map<std::string, std::string> reasons;
  for (const auto& [path, reason] : restoration.reasons) reasons.emplace(ToUtf8(path), reason);
  field("reasons", reasons);
  field("head_moved", restoration.head_moved);
}

// ToJson writes these four by hand, since their data is long and needs no escaping.

static void Shape(const FieldDescriber& field, const FilePiece& piece) {
  field("data", piece.data);
  field("size", piece.size);
}

static void Shape(const FieldDescriber& field, const Event& event) {
  field("seq", event.seq);
  field("time", event.time);
  field("type", event.type);
  field("data", AnyObject());
  field("hash", event.hash);
}

static void Shape(const FieldDescriber& field, const FeedEvent& fed) {
  field("session", fed.session);
  Shape(field, fed.event);
  field.Sparse("malformed", fed.event.data);
}

static void Shape(const FieldDescriber& field, const FeedPage& page) {
  field("events", page.events);
  field("cursor", page.cursor);
}

static void Shape(const FieldWriter& field, const Check& check) {
  field("name", check.name);
  field("ok", check.ok);
  field("detail", check.detail);
  field("remedy", check.remedy);
}

// NOLINTEND(misc-use-anonymous-namespace)

std::string ToJson(const CredentialBinding& binding) { return Encode(binding); }

std::string ToJson(const Diagnosis& diagnosis) {
  return JsonObject({{"ok", Encode(diagnosis.ok)},
                     {"backend", Encode(diagnosis.backend)},
                     {"checks", Encode(diagnosis.checks)}});
}

std::string ToJson(const Error& error) {
  return JsonObject({{"code", Encode(error.code)}, {"message", Encode(error.message)}});
}

std::string ToJson(const FileEntry& entry) { return Encode(entry); }

std::string ToJson(const FilePiece& piece) {
  return Cat(R"({"data":")", Base64(piece.data), R"(","size":)", piece.size, '}');
}

std::string ToJson(const ForkedSession& fork) { return Encode(fork); }

std::string ToJson(const Preset& preset) { return Encode(preset); }

std::string ToJson(const Restoration& restoration) { return Encode(restoration); }

std::string ToJson(const WorkspaceChanges& changes) { return Encode(changes); }

std::string JsonSchemas() {
  NamedSchemas named;
  for (const auto describe :
       {SchemaOf<Event>, SchemaOf<FeedPage>, SchemaOf<FileEntry>, SchemaOf<FilePiece>,
        SchemaOf<Preparation>, SchemaOf<Preset>, SchemaOf<Replay>, SchemaOf<Verdict>,
        SchemaOf<ForkedSession>, SchemaOf<Restoration>, SchemaOf<CredentialBinding>,
        SchemaOf<WorkspaceChanges>}) {
    describe(named);
  }
  for (const auto describe :
       {SchemaOf<BulkDeletion>, SchemaOf<BulkResult>, SchemaOf<ClearedScratch>,
        SchemaOf<CommandForecast>, SchemaOf<HostAccess>, SchemaOf<LiveCall>, SchemaOf<PathAccess>,
        SchemaOf<SessionUsage>, SchemaOf<Stats>}) {
    describe(named);
  }
  return JsonObject({named.begin(), named.end()});
}

}  // namespace paddock
