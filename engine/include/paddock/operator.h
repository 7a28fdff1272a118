// An operator's questions and actions, across sessions and engines. docs/operations.md is the
// guide.
//
//   const paddock::Operator ops(*engine);
//   auto calls = ops.LiveCalls({{"tenant", "acme"}});
//   auto locked = ops.Lock({.labels = {{"tenant", "acme"}}}, "unpaid");
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/audit.h>
#include <paddock/engine.h>

namespace paddock {

enum class LiveState {
  kRunning,
  kQueued,   // It is logged and has yet to start: in an engine's queue, or when it is sent again.
  kWaiting,  // For the answer to its ask.
};

// What of a call is under way: the call itself, its background job, or one of its hooks.
enum class LiveKind { kCall, kJob, kHook };

// Its texts come from a model: see paddock/text.h before showing them.
struct LiveCall {
  std::string session;
  std::string call_id;
  std::string tool;
  LiveKind kind = LiveKind::kCall;
  LiveState state = LiveState::kQueued;
  std::string summary;                 // The start of its command, or its path.
  std::int64_t since = 0;              // When it came into this state.
  std::int64_t age_ms = 0;             // How long ago that was, by the store's clock.
  std::optional<std::string> engine;   // The one that runs it, as the log names it.
  std::optional<std::string> machine;  // Its session's.
  std::optional<std::string> job_id;
  std::optional<std::string> ask_id;  // Of the ask that it waits for.
  std::optional<std::string> traceparent;
};

// What a command that started now, and asked for nothing, could do at a path.
struct PathAccess {
  std::filesystem::path path;  // With its links followed, as the command would see it.
  bool readable = false;
  bool writable = false;             // For a path that does not exist: it could be made.
  std::string reason;                // Names the rule, grant, switch or lock that decides.
  std::optional<std::string> grant;  // The id of the grant that opens it, if one does.
};

// The same for a host.
struct HostAccess {
  std::string host;
  bool reachable = false;
  std::string reason;
  std::optional<std::string> grant;
};

enum class CommandVerdict {
  kRefuse,  // It would not start.
  kAsk,     // A person would be asked first.
  kDeny,    // It would start, and the sandbox would deny a change that its text shows.
  kRun,     // It would start, and may yet meet a denial that its text does not show.
};

// What would become of a command in a new session.
struct CommandForecast {
  Explanation explanation;
  std::string preset;
  CommandVerdict verdict = CommandVerdict::kRefuse;
  std::string verdict_reason;
};

// The sessions to act on. Exactly one of `session` and `labels` is given, or it is
// kInvalidArguments. Labels that no session has are kNotFound.
struct SessionSelection {
  std::string session;
  Labels labels;             // Every session that has all of these.
  bool descendants = false;  // Their descendants too. A lock and a deletion always reach those.
  bool dry_run = false;      // Says what would be done, and changes nothing.
  std::string by;
};

struct SessionFailure {
  std::string session;
  Error error;
};

// Sessions are changed one at a time, and a failure does not stop the rest, so look at `failed`.
// Only where one `session` was selected is its failure the operation's error.
struct BulkResult {
  std::vector<std::string> sessions;  // Those that were done, or in a dry run would be.
  std::vector<SessionFailure> failed;
  bool dry_run = false;
};

struct BulkDeletion {
  BulkResult result;
  Erased erased;  // Empty in a dry run.
};

struct ClearedScratch {
  BulkResult result;
  std::int64_t freed_bytes = 0;
};

struct SessionUsage {
  std::string session;
  std::int64_t log_bytes = 0;  // Of its events, without the store's indexes.
  // These are absent if its files are on another machine. A tenant has one history, which counts
  // for the session at its root.
  std::optional<std::int64_t> scratch_bytes;
  std::optional<std::int64_t> history_bytes;

  std::int64_t total_bytes() const {
    return log_bytes + scratch_bytes.value_or(0) + history_bytes.value_or(0);
  }
};

// Of the whole log, and so the same from any engine, bar `disk_free_bytes`.
struct Stats {
  // What the log holds. A deletion lowers these, and a fork counts its copy.
  std::int64_t sessions = 0;
  std::int64_t events = 0;
  std::int64_t calls = 0;
  std::int64_t denied_calls = 0;
  std::int64_t asks = 0;
  std::int64_t log_bytes = 0;
  // As Operator::LiveCalls has them.
  std::int64_t running = 0;  // Without jobs.
  std::int64_t jobs = 0;
  std::int64_t queued = 0;
  std::int64_t waiting = 0;
  std::int64_t oldest_queued_ms = 0;
  std::int64_t oldest_waiting_ms = 0;
  std::int64_t busy_engines = 0;
  bool locked = false;               // By Engine::LockAll.
  std::int64_t disk_free_bytes = 0;  // Where the state directory is.
};

// A cheap, copyable, thread-safe handle, like Session, and failing in the same ways. Every method
// blocks. Those up to Statistics work under OpenMode::kReadOnly, and so does any dry run. Labels
// that no session has are kNotFound, except in Sessions.
class Operator {
 public:
  explicit Operator(const Engine& engine) : core_(engine.core_) {}

  // The calls and jobs of every engine that have not ended, oldest first: all, or those of the
  // sessions with `labels`. Its cost does not grow with the sessions that are idle.
  [[nodiscard]] Result<std::vector<LiveCall>> LiveCalls(const Labels& labels = {}) const;
  // Engine::ListAsks, for only the sessions with `labels`.
  [[nodiscard]] Result<std::vector<Ask>> Asks(const Labels& labels,
                                              const std::string& session = {}) const;
  // Engine::ListSessions, a page at a time, so its memory is small and `sink` may be slow.
  [[nodiscard]] Status Sessions(const SessionQuery& query, const Sink<SessionInfo>& sink) const;

  // These two need the session's machine, and try its sandbox out once. They run nothing in the
  // session and look up no name. A relative path starts at the workspace. `host` may have a port.
  [[nodiscard]] Result<PathAccess> WhyPath(const std::string& session,
                                           const std::filesystem::path& path) const;
  [[nodiscard]] Result<HostAccess> WhyHost(const std::string& session,
                                           const std::string& host) const;
  // Engine::Explain, with the verdict of `preset`, or else of the default one. No hook is run.
  [[nodiscard]] Result<CommandForecast> Explain(std::string_view command,
                                                const std::filesystem::path& workspace,
                                                const std::string& preset = {}) const;

  // Largest first: one session, or else all that have `labels`. It walks their files.
  [[nodiscard]] Result<std::vector<SessionUsage>> Usage(const Labels& labels = {},
                                                        const std::string& session = {}) const;
  [[nodiscard]] Result<Stats> Statistics() const;

  // As in Session and Audit. Labels select no import.
  [[nodiscard]] Result<BulkResult> SetPreset(const SessionSelection& selection,
                                             const std::string& preset) const;
  [[nodiscard]] Result<BulkResult> SetPolicy(const SessionSelection& selection,
                                             const PolicyChange& change) const;
  [[nodiscard]] Result<BulkResult> Lock(const SessionSelection& selection,
                                        const std::string& reason = {}) const;
  [[nodiscard]] Result<BulkResult> Unlock(const SessionSelection& selection) const;
  [[nodiscard]] Result<BulkDeletion> Erase(const SessionSelection& selection) const;

  // Empties scratch directories, and logs that. It is kCallConflict for a session in which
  // something runs. A lock does not hold it back.
  [[nodiscard]] Result<ClearedScratch> ClearScratch(const SessionSelection& selection) const;

 private:
  std::shared_ptr<Core> core_;
};

// As in paddock/json.h.
std::string ToJson(const BulkDeletion& deletion);
std::string ToJson(const BulkResult& result);
std::string ToJson(const ClearedScratch& cleared);
std::string ToJson(const CommandForecast& forecast);
std::string ToJson(const HostAccess& access);
std::string ToJson(const LiveCall& call);
std::string ToJson(const PathAccess& access);
std::string ToJson(const SessionUsage& usage);
std::string ToJson(const Stats& stats);

// In Prometheus's text format, version 0.0.4.
std::string ToPrometheus(const Stats& stats);

template <>
struct Names<LiveState> {
  static constexpr std::string_view kKind = "state";
  static constexpr auto kValues = std::to_array<std::string_view>({"running", "queued", "waiting"});
};

template <>
struct Names<LiveKind> {
  static constexpr std::string_view kKind = "kind";
  static constexpr auto kValues = std::to_array<std::string_view>({"call", "job", "hook"});
};

template <>
struct Names<CommandVerdict> {
  static constexpr std::string_view kKind = "verdict";
  static constexpr auto kValues = std::to_array<std::string_view>({"refuse", "ask", "deny", "run"});
};

}  // namespace paddock
