// A type for each of Paddock's own events. docs/log-format.md describes their fields, and shapes.h
// gives their JSON.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <paddock/call.h>
#include <paddock/session.h>

#include "engine/src/config/config.h"
#include "engine/src/model/path_state.h"
#include "engine/src/model/report.h"
#include "events/src/base/fail.h"
#include "sandbox/src/policy/roots.h"

namespace paddock {

// Who changed the log.
struct Actor {
  std::string by;
  std::int64_t uid = 0;  // The real user id of the process, whatever `by` claims.
  std::string source;    // What made them do it, where they did not choose to: "delegation".
};

// Where each configured root led when a session first met it. It is never resolved again, so a
// command that swaps it for a link gains nothing.
using ResolvedRoots = std::map<std::string, fs::path>;

// What is fixed for a session's life, but for a move.
struct Header {
  std::string id;
  // Empty if it was made in a SQLite log. See record::StoreCopied.
  std::string machine;
  Site site;
  ResolvedRoots resolved;
  std::optional<std::string> parent;
  std::optional<std::string> surface;
  Labels labels;
  TenantLimits limits;
  std::vector<std::string> features;  // An engine that lacks one of these runs nothing in it.
  std::string history;  // The name of its tenant's content store. Empty if it has no history.

  bool operator==(const Header&) const = default;
};

// Where a session's chain stood.
struct ChainHead {
  std::string session;  // Empty where the event says it otherwise.
  std::int64_t events = 0;
  std::string head;

  bool operator==(const ChainHead&) const = default;
};

// What the command gate made of a call, and what it left it.
struct GateVerdict {
  CommandClass command_class = CommandClass::kDangerous;
  std::optional<GateRule> rule;
  bool write = false;
  bool network = false;

  bool operator==(const GateVerdict&) const = default;
};

// An event that a call's policy rests on.
struct AuthoritySource {
  std::string kind;  // "switch", "default", "grant", "credential" or "approval".
  std::int64_t seq = 0;
  std::string by;

  bool operator==(const AuthoritySource&) const = default;
};

// What the host does with a session's file, and in which of its two directories.
enum class FileOp { kRead, kList, kStat, kWrite, kAppend, kDelete };
enum class FileArea { kWorkspace, kScratch };

template <>
struct Names<FileOp> {
  static constexpr std::string_view kKind = "operation";
  static constexpr auto kValues =
      std::to_array<std::string_view>({"read", "list", "stat", "write", "append", "delete"});
};

template <>
struct Names<FileArea> {
  static constexpr std::string_view kKind = "area";
  static constexpr auto kValues = std::to_array<std::string_view>({"workspace", "scratch"});
};

// A member that is marked "newer" is absent from the events of release 1.0.
namespace record {

// A host's event, or one that this release does not know.
struct Other {};

struct SessionCreated {
  static constexpr std::string_view kType = "session/created";
  Header header;
  std::optional<ChainHead> basis;  // Of its parent.
  std::string format;              // Of the foreign log that it was translated from.
  Actor actor;
};
struct SessionForked {
  static constexpr std::string_view kType = "session/forked";
  Header header;
  std::optional<ChainHead> basis;  // Of its source.
  std::string forked_from;
  std::int64_t at = 0;
  Actor actor;
  bool own_workspace = false;  // Newer. It was given one, and did not inherit it.
};
// These take the place of the header's own.
struct SessionMoved {
  static constexpr std::string_view kType = "session/moved";
  std::string machine;
  fs::path workspace;
  fs::path git_dir;
  std::vector<fs::path> protect;
  std::vector<fs::path> hide;
  std::vector<fs::path> bounds;
  Actor actor;
};
struct SessionLocked {
  static constexpr std::string_view kType = "session/locked";
  std::string reason;
  Actor actor;
};
struct SessionUnlocked {
  static constexpr std::string_view kType = "session/unlocked";
  std::string reason;
  Actor actor;
};
// An imported file ended in mid-line, or its own numbering skipped `events`.
struct SessionTorn {
  static constexpr std::string_view kType = "session/torn";
};
struct SessionSkipped {
  static constexpr std::string_view kType = "session/skipped";
  std::int64_t events = 0;
};
// The host is about to use one of the session's files.
struct HostFileUse {
  static constexpr std::string_view kType = "session/file";
  FileOp op = FileOp::kRead;
  FileArea area = FileArea::kWorkspace;
  fs::path path;  // Resolved, and relative to the area.
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  Actor actor;
};
// What became of some paths of the workspace. A session's such events follow on from each other: a
// path's `before` is its last `after`, unless history could not follow the workspace in between.
struct SessionChanged {
  static constexpr std::string_view kType = "session/changed";
  ChangeAuthor author;
  std::vector<Transition> changes;  // A directory comes before what it holds.
  // The digest of the exact paths, where those in `changes` are not. See history/changes.h.
  std::string names;
  // Which comparison they come from, and how many of its changes are logged with this write.
  std::string snapshot;
  std::int64_t through = 0;
};
// The session's changes after the event `to` are about to be reversed. What comes of it is logged
// as session/changed, with this event as its start, and no call starts before session/restored.
struct SessionRestore {
  static constexpr std::string_view kType = "session/restore";
  std::int64_t to = 0;
  std::int64_t paths = 0;
  std::int64_t skipped_conflicts = 0;
  Actor actor;
  std::string engine;
};
struct SessionRestored {
  static constexpr std::string_view kType = "session/restored";
  std::int64_t start_seq = 0;
  std::int64_t not_restored = 0;  // How many paths are not as they were at `to`.
  bool head_moved = false;
  bool resumed = false;  // Whoever began it did not get to the end.
  // Digests of the paths that then had a conflict. What is logged as this restore's change to one
  // of them may have been made by somebody else after the crash.
  std::vector<std::string> disputed;
};
struct TurnStart {
  static constexpr std::string_view kType = "turn/start";
  Actor actor;
};
struct TurnStalled {
  static constexpr std::string_view kType = "turn/stalled";
  std::string call_id;
  std::int64_t repeats = 0;
};

struct PresetChosen {
  static constexpr std::string_view kType = "permission/preset";
  std::string preset;
  Actor actor;
};
// Its type is that of its knob.
struct KnobTurned {
  PolicyChange change;  // Of exactly one.
  Actor actor;
};
struct GrantAdded {
  static constexpr std::string_view kType = "sandbox/grant";
  Grant grant;
  std::string approval_id;  // Of the ask whose answer made it, if one did.
  Actor actor;
};
struct GrantRevoked {
  static constexpr std::string_view kType = "sandbox/revoke";
  std::string id;
  Actor actor;
};
// Says nothing new, but spares a reader the grants and revocations before it.
struct GrantCheckpoint {
  static constexpr std::string_view kType = "sandbox/checkpoint";
  std::vector<std::int64_t> grants;  // The seqs of those in force, in order.
};
// Takes the place of any earlier binding of that name. No event holds a credential's value.
struct CredentialAdded {
  static constexpr std::string_view kType = "sandbox/credential";
  CredentialBinding binding;
  Actor actor;
};
struct CredentialRevoked {
  static constexpr std::string_view kType = "sandbox/credential-revoke";
  std::string name;
  Actor actor;
};
struct PolicyConfig {
  static constexpr std::string_view kType = "policy/config";
  std::string default_preset;
  Policy defaults;
  Roots roots;
  ResolvedRoots resolved;
  std::vector<std::string> hosts;
  fs::path scratch;  // The session's, if the state directory has moved since it was made.
  std::string settings = "{}";  // The rest, as a JSON object. No reducer depends on it.

  bool operator==(const PolicyConfig&) const = default;
};
struct PolicyContext {
  static constexpr std::string_view kType = "policy/context";
  std::string text;
  Actor actor;
};
// A process may have outlived its call.
struct SandboxUnconfirmed {
  static constexpr std::string_view kType = "sandbox/unconfirmed";
  std::string call_id;  // Empty if the session inherited this.
  Actor actor;
};

struct ToolCall {
  static constexpr std::string_view kType = "tool/call";
  std::string call_id;
  std::string tool;
  std::string arguments;  // A masked JSON object. Empty if there was none, or none is kept.
  std::string summary;
  std::string digest;
  bool has_input = false;
  Actor actor;
  bool always_asks = false;  // Newer. Its tool is a host's that needs an approval for every call.
  std::string traceparent;   // Newer.
};
// It has passed the `before` hooks and has any approval that it needs, but was not to start yet.
struct ToolPrepared {
  static constexpr std::string_view kType = "tool/prepared";
  std::string call_id;
  Actor actor;
};
struct ApprovalAsked {
  static constexpr std::string_view kType = "approval/asked";
  Ask ask;  // Without its session, its command and its outcome.
  std::string target_digest;
  std::string subject;  // Newer. See Subject::exact.
  // Newer. Those of the request's paths that are made when the approved call starts.
  std::vector<fs::path> new_directories;
};
struct ApprovalDecided {
  static constexpr std::string_view kType = "approval/decided";
  std::string id;
  std::string call_id;
  Outcome outcome = Outcome::kUnavailable;
  std::optional<std::string> reason;
  Actor actor;
};
struct ApprovalVoided {
  static constexpr std::string_view kType = "approval/voided";
  std::string id;
  std::string call_id;
  std::string reason;
  Actor actor;
};
struct ToolStart {
  static constexpr std::string_view kType = "tool/start";
  std::string call_id;
  std::string engine;
  Policy policy;
  Confinement confinement;
  fs::path workdir;
  std::optional<std::string> approval_id;
  std::optional<GateVerdict> gate;
  std::vector<AuthoritySource> authority;
  std::string job_id;  // Newer. The running job that it types into.
};
struct ToolCancel {
  static constexpr std::string_view kType = "tool/cancel";
  std::string call_id;
  std::string reason;
  Actor actor;
};
struct ToolResult {
  static constexpr std::string_view kType = "tool/result";
  Report report;
  std::optional<std::string> subject;  // Newer. Empty if whoever ended it did not have the call.
  std::vector<std::string> refusals;   // Newer. Digests by which the breaker counts it.
};
struct JobStart {
  static constexpr std::string_view kType = "job/start";
  std::string job_id;
  std::string call_id;
  std::string engine;
  std::optional<std::int64_t> call_seq;  // Newer.
};
struct JobEnd {
  static constexpr std::string_view kType = "job/end";
  Report report;
  std::optional<std::string> subject;  // Newer.
};
struct HookStart {
  static constexpr std::string_view kType = "hook/start";
  std::string call_id;
  std::string engine;
  HookTime when = HookTime::kBefore;
  std::string command;
  Confinement confinement;
  std::optional<std::int64_t> call_seq;  // Newer.
};
struct HookResult {
  static constexpr std::string_view kType = "hook/result";
  std::string call_id;
  HookTime when = HookTime::kBefore;
  CallStatus status = CallStatus::kError;
  std::optional<int> exit_code;
  std::string output;
  std::optional<std::int64_t> start_seq;  // Newer.
};

// The store's own chain.

struct StoreCreated {
  static constexpr std::string_view kType = "store/created";
  ChainHead chain;
  Actor actor;
};
struct StoreImported {
  static constexpr std::string_view kType = "store/imported";
  ChainHead chain;
  std::string format;
  Actor actor;
};
struct StoreDeleted {
  static constexpr std::string_view kType = "store/deleted";
  ChainHead chain;
  std::string scratch;  // The name of the directory that goes with it.
  Actor actor;
  std::string history;  // Newer. As in its header.
};
struct StoreCheckpoint {
  static constexpr std::string_view kType = "store/checkpoint";
  std::vector<ChainHead> heads;
  std::string cursor;  // Newer. With this event, every head as of that cursor is recorded.
  Actor actor;
};
// The log has come from a SQLite file, whose sessions name no machine. From now on those belong to
// `machine`. `copy-log` appends this to the target's chain after the last row and before it opens
// the target, with the name of the machine that it runs on, and adds nothing to any session.
struct StoreCopied {
  static constexpr std::string_view kType = "store/copied";
  std::string machine;
  Actor actor;
};
struct StoreLocked {
  static constexpr std::string_view kType = "store/locked";
  std::string reason;
  Actor actor;
};
struct StoreUnlocked {
  static constexpr std::string_view kType = "store/unlocked";
  std::string reason;
  Actor actor;
};

}  // namespace record

using Record = std::variant<
    record::Other, record::SessionMoved, record::StoreCopied, record::ToolCall, record::ToolStart,
    record::ToolResult, record::ToolCancel, record::ToolPrepared, record::ApprovalAsked,
    record::ApprovalDecided, record::ApprovalVoided, record::JobStart, record::JobEnd,
    record::HookStart, record::HookResult, record::SessionCreated, record::SessionForked,
    record::SessionLocked, record::SessionUnlocked, record::SessionTorn, record::SessionSkipped,
    record::TurnStart, record::TurnStalled, record::PresetChosen, record::KnobTurned,
    record::GrantAdded, record::GrantRevoked, record::PolicyConfig, record::PolicyContext,
    record::SandboxUnconfirmed, record::StoreCreated, record::StoreImported, record::StoreDeleted,
    record::StoreCheckpoint, record::StoreLocked, record::StoreUnlocked, record::HostFileUse,
    record::GrantCheckpoint, record::SessionChanged, record::SessionRestore,
    record::SessionRestored, record::CredentialAdded, record::CredentialRevoked>;

// A record, or a part of one, with the place and time of its event.
template <typename T>
struct Stamped {
  std::int64_t seq = -1;
  std::int64_t time = 0;
  T value;

  bool operator==(const Stamped&) const = default;
};

// One visitor made of several, for std::visit.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

// Empty for record::Other.
std::string_view TypeOf(const Record& record);
std::string DataOf(const Record& record);

// The call that it belongs to, or empty.
std::string_view CallIdOf(const Record& record);

// The header that it gives a session, or null.
const Header* HeaderOf(const Record& record);

// Who logged it. Null if it is of a kind that names nobody.
const Actor* ActorOf(const Record& record);

// Fails with kCorruptLog if the event's data is not what its type calls for.
[[nodiscard]] Result<Record> DecodeRecord(const Event& event);
// The same, with an error that says which event it is and what to do.
[[nodiscard]] Result<Record> ReadRecord(const Event& event);

// The same for an event that was selected by its type.
template <typename T>
[[nodiscard]] Result<T> ReadRecord(const Event& event) {
  Record record = TRY(ReadRecord(event));
  if (T* wanted = std::get_if<T>(&record)) return std::move(*wanted);
  return Fail(Code::kCorruptLog, "event ", event.seq, " is no ", T::kType,
              ", though the index says so; run `paddock reindex`");
}

}  // namespace paddock
