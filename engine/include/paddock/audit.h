// Reading a log back: what ran, on whose authority, and whether the record is whole. Also its
// export, import and deletion. docs/audit.md is the guide.
//
//   const paddock::Audit audit(*engine);
//   auto verdict = audit.Verify();
//   auto status = audit.Calls({.widened = true}, [](const paddock::CallRecord& call) { ... });
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/engine.h>

namespace paddock {

// Something wrong with the log.
struct Finding {
  std::string session;              // "$store" for the store's own chain and for the file itself.
  std::optional<std::int64_t> seq;  // The offending event, if there is one.
  std::string kind;                 // One of those in docs/verify.md. Later releases may add more.
  std::string message;
  // When one session was checked: the `seq` of the call that the event belongs to.
  std::optional<std::int64_t> call;
};

struct VerifyOptions {
  std::optional<std::string> session;  // Absent: all, and the storage itself.
  std::optional<std::string> head;     // A hash from Checkpoint, which the log must still contain.
  std::optional<std::int64_t> at;      // With `session`: the last event to check.
  // An Ed25519 public key in PEM. `head` is then the JSON of a SignedHead, which it must have
  // signed.
  std::optional<std::string> key;
};

struct VerifyExportOptions {
  std::optional<std::string> key;  // An Ed25519 public key in PEM, which must have signed the file.
  // The hash of an event that the file must contain. Audit::VerifyExport also takes a checkpoint,
  // and the file must then contain all that the session had at that.
  std::optional<std::string> head;
};

// The hash of a chain's last event, with the Ed25519 signature of its 64 characters in base64.
struct SignedHead {
  std::string head;
  std::string signature;
};

struct Verdict {
  bool ok = false;
  std::int64_t events = 0;        // How many were checked.
  std::vector<Finding> findings;  // The first thousand.
  std::int64_t omitted = 0;       // How many more there were.
  bool signed_by_key = false;     // It is ok, and the key that was given has signed it.
};

// What came of a call, together with its ask and its background job. docs/replay.md explains each.
enum class CallOutcome {
  kUnfinished,  // The log has no end for it, and expects none.
  kOk,
  kFailed,
  kDenied,
  kTimeout,
  kCancelled,
  kInterrupted,
  kError,
  kRefused,
  kRejected,
  kExpired,
  kVoided,
  kWaiting,
  kReady,
  kRunning,
};

enum class JobStatus { kError, kRunning, kOk, kFailed, kTimeout, kCancelled, kInterrupted };

template <>
struct Names<CallOutcome> {
  static constexpr std::string_view kKind = "outcome";
  static constexpr auto kValues = std::to_array<std::string_view>(
      {"unfinished", "ok", "failed", "denied", "timeout", "cancelled", "interrupted", "error",
       "refused", "rejected", "expired", "voided", "waiting", "ready", "running"});
};

template <>
struct Names<JobStatus> {
  static constexpr std::string_view kKind = "job status";
  static constexpr auto kValues = std::to_array<std::string_view>(
      {"error", "running", "ok", "failed", "timeout", "cancelled", "interrupted"});
};

// What another preset would have made of a call.
enum class Would { kUnknown, kRun, kAsk, kBeRefused, kBeDenied };

template <>
struct Names<Would> {
  static constexpr std::string_view kKind = "prediction";
  static constexpr auto kValues =
      std::to_array<std::string_view>({"unknown", "run", "ask", "be-refused", "be-denied"});
};

// One call as the log tells it. Its texts come from a model or from an imported file: pass them
// through Printable (paddock/text.h), and escape them for the medium, before showing them.
struct CallRecord {
  // An event that its policy rests on.
  struct Authority {
    std::string kind;  // "switch", "default", "grant", "approval" or "credential".
    std::int64_t seq = 0;
    std::string by;
  };

  std::string session;
  std::int64_t seq = 0;  // Of its `tool/call`, like `time`.
  std::int64_t time = 0;
  std::string call_id;
  std::string tool;
  std::string summary;  // The start of its command, or its path.
  // What it ran under, or the session's if it did not run. Absent if the log does not say.
  std::optional<Mode> mode;
  std::optional<Network> network;
  std::optional<CallStatus> status;  // Absent if it has neither a result nor an ask.
  std::optional<Code> code;
  std::optional<int> exit_code;
  bool denied = false;  // Like the two lists, this covers a background job that it started.
  std::vector<Denial> denials;
  // What it tried to change, and was not denied.
  std::vector<std::filesystem::path> changed_paths;
  // It could write outside its workspace, by an approval, a grant or full access.
  bool widened = false;
  bool inherited = false;  // It is part of the history that a fork copied.
  bool imported = false;   // Its session was imported, so this store does not vouch for it.
  std::vector<Ask> approvals;
  std::vector<Authority> authority;
  bool changed_paths_cut = false;  // The call changed more paths than are listed,
  bool denials_cut = false;        // or met more denials.
  // It is not known to have touched CallFilter::path or host, but the log does not rule that out.
  bool uncertain = false;
  // With history: what it and its job really changed, masked as the log is. Only Rebuild gives the
  // diffs, and at most 8 MiB of them.
  std::optional<std::vector<FileDiff>> changes;
  CallOutcome outcome = CallOutcome::kUnfinished;
  std::optional<JobStatus> job_status;   // Absent unless it started a background job.
  std::optional<std::int64_t> retry_of;  // The `seq` of the denied call that it tries to get past.
  std::int64_t turn = 0;                 // How many turns had begun when it was sent.
  // What the command gate took it for. That, or an approval, makes `mode` differ from the
  // session's.
  std::optional<CommandClass> gate;
  std::optional<Mode> session_mode;
  std::vector<HostConnections> connections;  // Its own or its job's, as in CallResult.
  bool connections_cut = false;
  std::optional<Would> would;  // Under CallFilter::against.
  std::string would_reason;
  std::string traceparent;  // Empty unless it was sent with one.
};

struct CallAddress {
  std::string session;
  std::int64_t seq = 0;
};

// A call must meet every condition that is set.
struct CallFilter {
  std::optional<std::int64_t> since;  // Sent at or after this time.
  std::optional<std::int64_t> until;  // Sent before this time.
  Labels labels;                      // Of its session.
  bool denied = false;
  bool widened = false;
  std::optional<std::string> approver;  // Allowed or rejected its ask.
  // It named, changed, asked for or was denied this path or one beneath it.
  std::optional<std::filesystem::path> path;
  // It connected to or was denied a host of this pattern, which is as in Confinement::hosts.
  std::optional<std::string> host;
  std::optional<std::string> session;
  std::optional<std::string> against;  // Selects nothing: the preset that CallRecord::would is for.
  // A page: the first `limit` matches after the last call of the page before.
  std::optional<CallAddress> after;
  std::optional<std::int64_t> limit;
};

struct FeedQuery {
  std::optional<std::string> cursor;  // Absent: from the beginning.
  Labels labels;  // With any, only sessions that have them all, and not the store's chain.
  std::int64_t limit = 1000;  // A page also ends once it has 4 MiB.
};

struct FeedEvent {
  std::string session;  // "$store" for the store's own chain.
  Event event;
  std::string cursor;  // To go on from just after this event.
};

struct FeedPage {
  std::vector<FeedEvent> events;  // Empty only if there is nothing more for now.
  std::string cursor;
};

// What somebody said in the chat, by the host's account. Its texts need Printable too.
struct ChatMessage {
  std::int64_t seq = 0;
  std::int64_t time = 0;
  std::int64_t turn = 0;
  std::string role;  // "user", "assistant", "system" or "developer". Empty if it is none of these.
  std::string by;    // May be empty.
  std::string text;
};

struct Replay {
  SessionInfo session;
  std::vector<CallRecord> calls;  // In the order in which they were sent.
  std::vector<Finding> findings;  // If there is any, none of the rest can be trusted.
  std::vector<ChatMessage> messages;
  std::int64_t later_events = 0;  // How many of the session's events `at` left out.
};

// One event in words. Every string is one line, and has been through Printable.
struct TimelineEntry {
  enum class Tone { kRoutine, kCall, kPolicy, kAllowed, kDenied };

  std::int64_t seq = 0;
  std::int64_t time = 0;
  Tone tone = Tone::kRoutine;
  std::string what;  // One word, such as "switch", "ask" or "denied".
  std::string text;
  std::vector<std::string> details;
  std::optional<std::int64_t> call;  // The `seq` of the call that it belongs to.
};

struct ImportOptions {
  std::string id;  // Empty: the one in the file.
  std::string by;
};

struct Imported {
  SessionInfo session;
  std::vector<std::string> warnings;  // What a foreign log lacked, such as the end of a torn tail.
};

struct Erased {
  std::vector<std::string> deleted;  // The ids, which the store's chain also keeps.
  // Pieces of the deleted text may remain in unused parts of the log's files, until Compact.
  bool stray_copies = false;
  std::vector<std::string> warnings;  // What was spared or left undone, and why.
};

// Takes one item of a long result. An error ends the operation, which then returns that error.
template <typename T>
using Sink = std::function<Status(const T&)>;

// Told now and then how far an operation has come. `total` is 0 if it is not known.
using Progress = std::function<void(std::int64_t done, std::int64_t total)>;

// A cheap, copyable, thread-safe handle, like Session, and failing in the same ways. Every method
// blocks, and calls its sink and `progress` on the caller's thread. None but Compact keeps a writer
// waiting for long. Checkpoint, Import and those after it write; the rest work under
// OpenMode::kReadOnly.
class Audit {
 public:
  explicit Audit(const Engine& engine, Progress progress = {});

  // Checks the chains, and then that each call's policy follows from the events before it. Damage
  // is a finding, not an error.
  [[nodiscard]] Result<Verdict> Verify(const VerifyOptions& options = {}) const;

  // Records in the store's chain each session's head that it lacks, and returns the head of that
  // chain. Kept elsewhere, it shows a cut tail or a rewritten log.
  [[nodiscard]] Result<std::string> Checkpoint(const std::string& by = {}) const;
  // The same, signed with an Ed25519 private key in PEM. Any other key is kInvalidArguments.
  [[nodiscard]] Result<SignedHead> CheckpointSigned(std::string_view key,
                                                    const std::string& by = {}) const;

  // Like the free function, but this log can say what a checkpoint vouches for.
  [[nodiscard]] Result<Verdict> VerifyExport(int fd, const VerifyExportOptions& options = {}) const;

  // A session as of the event `at`, or else as it is now. Wherever `at` is taken, one that the
  // session has not reached is kInvalidArguments.
  [[nodiscard]] Result<SessionInfo> Describe(const std::string& session,
                                             std::optional<std::int64_t> at = {}) const;
  // The same with its calls and messages, which are all held in memory, and its findings.
  [[nodiscard]] Result<Replay> Rebuild(const std::string& session,
                                       std::optional<std::int64_t> at = {}) const;

  // Its events in words, but of the host's own only the messages. Each call that has no end then
  // gets an entry "outcome", with the `seq` and `time` of the last event.
  [[nodiscard]] Status Timeline(const std::string& session, std::optional<std::int64_t> at,
                                const Sink<TimelineEntry>& sink) const;
  // Its events in words, going on with new ones from any process until `stop` is requested. It
  // waits for a store that is down.
  [[nodiscard]] Status Follow(const std::string& session, const std::stop_token& stop,
                              const Sink<TimelineEntry>& sink) const;

  // One HTML page that loads nothing, in pieces.
  [[nodiscard]] Status Report(const std::string& session, std::optional<std::int64_t> at,
                              const Sink<std::string_view>& sink) const;

  // The matching calls, session by session, oldest first. A call that forks copied comes once.
  [[nodiscard]] Status Calls(const CallFilter& filter, const Sink<CallRecord>& sink) const;

  // The next events of all chains, each once and in its chain's order. Those of a session that is
  // deleted first never come. A cursor of another log, or from after the backup that this one was
  // restored from, is kInvalidArguments. Labels that no session has are kNotFound.
  [[nodiscard]] Result<FeedPage> Feed(const FeedQuery& query = {}) const;
  // Each page that has events, until `stop` is requested. It waits for a store that is down.
  [[nodiscard]] Status FollowFeed(const FeedQuery& query, const std::stop_token& stop,
                                  const Sink<FeedPage>& sink) const;

  // Each event that the session had when this began, as one JSON object without a newline.
  [[nodiscard]] Status Export(const std::string& session, const Sink<std::string_view>& sink) const;
  // The same, and last the SignedHead. `key` is as for CheckpointSigned.
  [[nodiscard]] Status ExportSigned(const std::string& session, std::string_view key,
                                    const Sink<std::string_view>& sink) const;

  // Reads an export or a DeepSeek Harness log, plain or zstd, from a blocking descriptor. All or
  // nothing: a fault is kCorruptLog and names its line. The new session is for reading only.
  [[nodiscard]] Result<Imported> Import(int fd, const ImportOptions& options = {}) const;

  // Erases a session and its descendants, with their scratch directories, after ending their
  // calls. Forks stay. Needs no free space.
  [[nodiscard]] Result<Erased> Erase(const std::string& session, const std::string& by = {}) const;

  // Erases each session in which, and in whose descendants, nothing runs and nothing was logged at
  // or after the time `before`, bar those with an ask that can still be answered. One whose age a
  // wrong clock has put in doubt is kept, with a warning. If this machine's clock seems to have
  // jumped months ahead, that is kInvalidArguments.
  [[nodiscard]] Result<Erased> EraseIdle(std::int64_t before, const std::string& by = {}) const;

  // Erase and EraseIdle, giving only the ids. Warnings go to EngineOptions::log.
  [[nodiscard]] Result<std::vector<std::string>> Delete(const std::string& session,
                                                        const std::string& by = {}) const;
  [[nodiscard]] Result<std::vector<std::string>> Prune(std::int64_t before,
                                                       const std::string& by = {}) const;

  // Rewrites the log, which leaves no copy of deleted text, and returns its new size in bytes.
  // Writers wait meanwhile. Without room for two more copies it is kStorage, and rewrites nothing.
  [[nodiscard]] Result<std::int64_t> Compact() const;

  // Makes the log's indexes, triggers and view again from its events, which it never changes.
  // Returns the sessions whose index was wrong, and "$store" if the rest was.
  [[nodiscard]] Result<std::vector<std::string>> Reindex() const;

 private:
  std::shared_ptr<Core> core_;
  Progress progress_;
};

// Checks the chain, meaning and signature of an export that it reads from a blocking descriptor. It
// needs no engine. Damage and a signature of another key are findings.
[[nodiscard]] Result<Verdict> VerifyExport(int fd, const VerifyExportOptions& options = {},
                                           const Progress& progress = {});

// A time as people type it: "2026-11-01", "2026-11-01 09:30", "2026-11-01T09:30:00+02:00", "30d"
// (before `now`; also s, m, h and w), "today", "yesterday", "now", or milliseconds since the epoch.
// Without a zone it is UTC. Else kInvalidArguments.
[[nodiscard]] Result<std::int64_t> ParseTime(std::string_view text, std::int64_t now);

// Like "2026-11-01T09:30:00Z". Times beyond the years 0 to 9999 are shown as the nearer end.
std::string FormatTime(std::int64_t time);

// As in paddock/json.h.
std::string ToJson(const CallRecord& call);
std::string ToJson(const FeedEvent& event);
std::string ToJson(const FeedPage& page);  // Its events are without their own cursors.
std::string ToJson(const Finding& finding);
std::string ToJson(const Imported& imported);
std::string ToJson(const Replay& replay);
std::string ToJson(const SignedHead& signed_head);
std::string ToJson(const Verdict& verdict);

// One line of CSV each, with its CRLF. No cell is read as a formula by a spreadsheet.
std::string_view CsvHeader();
std::string ToCsv(const CallRecord& call);

}  // namespace paddock
