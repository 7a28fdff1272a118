// Paddock's entry point. docs/embedding.md is the guide.
//
//   auto engine = paddock::Engine::Open({.home = "/var/lib/bot"});
//   auto session = engine->CreateSession({.workspace = dir, .preset = "read-only"});
//   auto result = session->Call({.tool = "bash", .arguments = R"({"command": "make"})"});
//
// The library is a guest in its host. It installs no signal handler, writes nothing to stdout,
// never exits, leaves the directory, environment and umask alone, and reaps only its own children.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/call.h>
#include <paddock/diagnostic_log.h>
#include <paddock/diagnostics.h>
#include <paddock/policy.h>
#include <paddock/result.h>
#include <paddock/session.h>
#include <paddock/tool.h>

namespace paddock {

// This release, like "1.0.0".
std::string_view Version();

enum class OpenMode {
  kCreate,    // Makes the state directory and its log if need be.
  kExisting,  // Makes nothing. A missing log reads as one with no sessions, and takes no writes.
  kReadOnly,  // Like kExisting, and every change fails with kStorage.
};

// A command's request to a bound host needs a credential's value. See docs/credentials.md.
struct CredentialRequest {
  std::string session;
  std::string name;
  // Requested when an answer is no longer wanted: after 10 s, or when the connection has ended. Its
  // callbacks must not block.
  std::stop_token stop;
};

// Replies, now or later and from any thread, with the value or an error. No command sees either.
using CredentialSource = std::function<void(const CredentialRequest&, CredentialReply)>;

struct EngineOptions {
  std::filesystem::path home;  // The state directory. It must be on a local filesystem.
  // The configuration (docs/configuration.md): a file, or else TOML text. With
  // neither, the defaults hold.
  std::filesystem::path config_file;
  std::string config_text;
  // Lets `config_file` be missing. Commands are kept from creating it all the same.
  bool config_optional = false;
  OpenMode mode = OpenMode::kCreate;
  bool jobs = true;  // Whether bash may start background jobs, which end with the engine.
  LogSink log;       // Empty: warnings and errors go to stderr.
  // The URL of a PostgreSQL database that holds the log, for engines on several machines
  // (docs/fleet.md). Empty: the log is a SQLite file in `home`.
  std::string store;
  // With `store`: the name under which this engine makes and runs sessions. Empty: the host's name.
  std::string machine;
  // Asked, for each request that needs one, for the values that the configuration does not give.
  CredentialSource credentials;
  // Takes the place of `log`, and gets what is at least as severe as `diagnostics_level`. From
  // Severity::kInfo down, that includes each step of each call.
  DiagnosticSink diagnostics;
  Severity diagnostics_level = Severity::kWarning;
};

struct SessionOptions {
  // 1 to 128 letters, digits and "._-:@", starting with a letter or digit. Empty: a fresh one.
  std::string id;
  std::filesystem::path workspace;  // Empty: the parent's, or else the current directory.
  std::string preset;               // Empty: the parent's present knobs, or else the default.
  std::string parent;               // Makes a child, which can be narrower but never wider.
  std::string surface;              // Names the tools that it may call. Empty: the parent's or all.
  Labels labels;                    // A child also has its parent's.
  std::string by;

  // The rest is fixed for the session's life (docs/tenants.md). What is left empty or absent is the
  // parent's. A child may add variables, and may only narrow the others.

  std::optional<bool> isolated;            // It reads only the system and its own files.
  std::map<std::string, std::string> env;  // Logged as given, so no place for secrets.
  std::optional<std::vector<std::filesystem::path>> read;  // More roots.
  std::optional<std::vector<std::filesystem::path>> write;
  std::filesystem::path home;   // Its HOME, which is writable under Mode::kWorkspaceWrite.
  std::filesystem::path image;  // An unpacked root filesystem, for an isolated session.
  TenantLimits limits;
  // Records what each call changes in the workspace, and keeps the contents (docs/history.md).
  // Absent: as its parent does, or else as the configuration says.
  std::optional<bool> history;
  // For a child: the names of those of its parent's credentials that it gets.
  std::vector<std::string> credentials;
};

struct SessionQuery {
  Labels labels;      // Only sessions with all of these.
  std::string after;  // The last id of the page before; kNotFound if that has been deleted.
  std::optional<std::int64_t> limit;
};

// Which calls and jobs Engine::Interrupt ends, and what the log then says of it.
struct InterruptOptions {
  std::string session;                 // Empty: all.
  std::optional<std::string> call_id;  // Absent: all.
  bool lock = false;                   // As a lock does: in the session's descendants too.
  std::string reason;                  // The lock's.
  std::string by;
};

using Answerer = std::function<void(const Ask&, Reply)>;

// Thread-safe. Any number of engines, in any number of processes, may share a state directory.
//
// An engine owns a fixed number of threads; a waiting or running call holds none. Answerers, host
// tools and every callback run on four of them, which do nothing else. A callback may use the
// engine, and may block at the price of delaying other callbacks, but must not close or destroy
// it. An exception from a callback is reported to the log sink.
class Engine {
 public:
  // Fails with kInvalidConfig, kStorage, kCorruptLog (not a Paddock log) or kUnsupportedVersion,
  // and then leaves an existing log untouched.
  [[nodiscard]] static Result<Engine> Open(EngineOptions options);
  Engine(Engine&& other) noexcept;
  Engine& operator=(Engine&& other) noexcept;
  ~Engine();

  // Ends running calls and jobs as cancelled, and calls that wait for an answer as pending: their
  // asks stay open. A call that has not begun comes back as cancelled with kEngineClosed, and runs
  // when it is sent again. Returns when the last callback has. The destructor does the same.
  void Close();

  // The gentle start of a Close: takes no more calls, gives back those that wait as Close does,
  // and blocks until the running ones have ended or `patience` has passed. Background jobs run on,
  // and everything but calls still works. Another thread may cut it short with Close.
  void Drain(std::chrono::milliseconds patience) const;

  // Fails with kStateExposed if a writable root would hold the log or the configuration.
  [[nodiscard]] Result<Session> CreateSession(const SessionOptions& options = {}) const;
  [[nodiscard]] Result<Session> GetSession(const std::string& id) const;
  // Oldest first.
  [[nodiscard]] Result<std::vector<SessionInfo>> ListSessions(const SessionQuery& query = {}) const;

  // Session::Lock for every session, present and future.
  [[nodiscard]] Status LockAll(const std::string& reason = {}, const std::string& by = {}) const;
  [[nodiscard]] Status UnlockAll(const std::string& by = {}) const;

  // The first half of Session::Cancel, Session::Lock and LockAll, for a thread that must not wait
  // for the log: ends this engine's own calls and jobs at once. Each logs the cancel with its end.
  void Interrupt(const InterruptOptions& options) const;

  // Adds to the chain that this engine's asks go through after the configured rules. Each
  // answerer answers or passes; one that throws makes the ask Outcome::kUnavailable.
  void AddAnswerer(Answerer answerer) const;

  // The waiting asks, oldest first: all, or those of one session and its descendants.
  [[nodiscard]] Result<std::vector<Ask>> ListAsks(const std::string& session = {}) const;
  [[nodiscard]] Result<Ask> GetAsk(const std::string& id) const;
  // Answers an ask of any process with kAllowedOnce, kAllowedSession, kRejected or kCancelled.
  // The first answer stands; a later one is kAlreadyDecided.
  [[nodiscard]] Result<Ask> Decide(const std::string& id, Outcome outcome,
                                   const std::string& by = {}) const;
  // `reason`, of at most 4,096 characters, is logged with its secrets masked, and told to the
  // model.
  [[nodiscard]] Result<Ask> Decide(const std::string& id, Outcome outcome, const std::string& by,
                                   const std::string& reason) const;

  // Fails with kAlreadyExists if the name is taken.
  [[nodiscard]] Status AddTool(HostTool tool) const;
  // A JSON array with the schemas of all tools, or of one surface's. It does not vary with policy.
  [[nodiscard]] Result<std::string> ToolSchemas(SchemaFormat format = SchemaFormat::kMcp,
                                                const std::string& surface = {}) const;

  // The name of this engine's machine. Empty if its log is a SQLite file.
  const std::string& machine() const;

  std::vector<Preset> Presets() const;
  const std::string& default_preset() const;

  // What the command gate would make of `command` in `workspace`. Runs nothing.
  Explanation Explain(std::string_view command, const std::filesystem::path& workspace) const;

  // Tries the sandbox for real, and says what this machine lacks. Blocks.
  [[nodiscard]] Diagnosis Diagnose() const;

 private:
  friend class Audit;
  friend class Operator;
  explicit Engine(std::shared_ptr<Core> core);

  std::shared_ptr<Core> core_;
};

}  // namespace paddock
