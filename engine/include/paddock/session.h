#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <paddock/call.h>
#include <paddock/event.h>
#include <paddock/files.h>
#include <paddock/history.h>
#include <paddock/policy.h>
#include <paddock/result.h>

namespace paddock {

class Core;

using Labels = std::map<std::string, std::string>;

// What can be bounded for a session and its descendants together. See docs/limits.md.
enum class TenantLimit { kRunningCalls, kMemoryMb, kTasks, kCpuPercent, kDiskMb };
using TenantLimits = std::map<TenantLimit, std::int64_t>;

template <>
struct Names<TenantLimit> {
  static constexpr std::string_view kKind = "limit";
  static constexpr auto kValues = std::to_array<std::string_view>(
      {"running_calls", "memory_mb", "tasks", "cpu_percent", "disk_mb"});
};

// A session as it stood at one moment.
struct SessionInfo {
  std::string id;
  std::filesystem::path workspace;
  std::optional<std::string> parent;
  std::optional<std::string> surface;
  Labels labels;
  std::int64_t created_at = 0;
  bool locked = false;    // By its own lock, an ancestor's or the store's, or as an import.
  bool imported = false;  // For reading only.
  // "custom" if no preset matches. Empty if the session was imported from a log that does not
  // state its mode.
  std::string preset;
  Policy policy;  // Under full access the network is Network::kHost, whatever the knob says.
  // The knobs, by their JSON names, that an imported log does not state. `policy` says nothing of
  // them.
  std::vector<std::string> unstated;
  std::vector<Grant> grants;
  std::vector<std::string> running;  // The ids of its running calls, in any process.
  std::int64_t events = 0;           // Their count.
  std::string head;                  // The last event's hash.
  // As in SessionOptions, with what it inherited, and with paths resolved.
  bool isolated = false;
  std::map<std::string, std::string> env;
  std::vector<std::filesystem::path> read;
  std::vector<std::filesystem::path> write;
  std::filesystem::path home;
  std::filesystem::path image;
  TenantLimits limits;
  // Where its files are, and so where its calls must go. Absent if any engine of its log will do.
  std::optional<std::string> machine;
  bool history = false;
  std::vector<std::string> waiting;  // The ids of its calls whose asks wait for an answer.
};

// An event of the host's own, such as a chat message.
struct HostEvent {
  std::string type;         // Like "chat/message", and in none of Paddock's namespaces.
  std::string data = "{}";  // A JSON object.
  bool verbatim = false;    // Whether to keep the secrets in it, which are otherwise masked.
};

struct ForkOptions {
  std::optional<std::int64_t> at;  // The last event to copy. Absent: all.
  std::string id;                  // Empty: a fresh one.
  std::string by;
};

struct MoveOptions {
  std::string machine;
  std::filesystem::path workspace;  // On that machine. Empty: the same path.
  std::string by;
};

struct ForkedSession {
  SessionInfo session;
  // Absent unless its workspace was filled: the paths there that history could not bring.
  std::optional<std::vector<std::filesystem::path>> not_kept;
};

// Delivers events for as long as it, a copy, and its session live. A delivery under way may
// outlast it.
class Subscription {
 public:
  Subscription() = default;

 private:
  friend class Session;
  explicit Subscription(std::shared_ptr<void> watch) : watch_(std::move(watch)) {}

  std::shared_ptr<void> watch_;
};

// A cheap, copyable, thread-safe handle. All state is in the log, so any process may act on the
// same session at the same time. A method that changes the log returns once the change is on
// disk; its `by` names who is logged as having done it, and defaults to the OS user. Any method
// may fail with kNotFound, kStorage, kCorruptLog or, once the Engine is gone, kEngineClosed.
class Session {
 public:
  const std::string& id() const { return id_; }
  // The id of its furthest ancestor, or its own if it has no parent.
  const std::string& tenant() const { return tenant_; }
  [[nodiscard]] Result<SessionInfo> Info() const;

  // Runs a tool under the session's policy. Returns at once, and calls `done` exactly once (see
  // Engine for the thread). Whatever the model should hear of, a refusal or bad arguments too, is
  // a CallResult. An error means that the log could not be read or written.
  void Call(CallRequest request, const std::function<void(Result<CallResult>)>& done) const;
  // The same, blocking. Within one of the engine's callbacks it fails with kInvalidArguments.
  [[nodiscard]] Result<CallResult> Call(CallRequest request) const;

  // Logs a call and takes it as far as it can go without starting: through the command gate, the
  // `before` hooks and any ask. Send the same request, which needs a `call_id`, to Call to run it.
  // That decides anew, but runs those hooks again only if the policy or the settings have changed,
  // or the approval timeout has passed. A prepared call holds nothing, and need never be sent.
  void Prepare(CallRequest request, const std::function<void(Result<Preparation>)>& done) const;
  [[nodiscard]] Result<Preparation> Prepare(CallRequest request) const;

  // Ends one call or background job's call, or all of them, in whichever process, and voids
  // their asks. Does nothing to a finished call.
  [[nodiscard]] Status Cancel(const std::optional<std::string>& call_id = std::nullopt,
                              const std::string& by = {}) const;

  // A switch governs the next call and voids open asks; one to a narrower mode also revokes path
  // grants. Running calls keep their policy, and the result lists them.
  [[nodiscard]] Result<SessionInfo> SetPreset(const std::string& preset,
                                              const std::string& by = {}) const;
  [[nodiscard]] Result<SessionInfo> SetPolicy(const PolicyChange& change,
                                              const std::string& by = {}) const;
  // The same for this session and each of its descendants: for all of them, or for none.
  [[nodiscard]] Result<SessionInfo> SetTreePreset(const std::string& preset,
                                                  const std::string& by = {}) const;
  [[nodiscard]] Result<SessionInfo> SetTreePolicy(const PolicyChange& change,
                                                  const std::string& by = {}) const;

  // A relative path starts at the workspace; it must exist. Granting what is already granted
  // returns that grant.
  [[nodiscard]] Result<Grant> GrantPath(const std::filesystem::path& path,
                                        const std::string& by = {}) const;
  [[nodiscard]] Result<Grant> GrantHost(const std::string& host, const std::string& by = {}) const;
  [[nodiscard]] Result<Grant> Revoke(const std::string& grant, const std::string& by = {}) const;

  // Lets the session's later commands use a credential (docs/credentials.md). It takes the place of
  // any binding of that name, which is revoked first if it had a host that this one lacks.
  [[nodiscard]] Result<CredentialBinding> AddCredential(const CredentialBinding& binding,
                                                        const std::string& by = {}) const;
  [[nodiscard]] Result<std::vector<CredentialBinding>> Credentials() const;
  // Takes it from the session's descendants too, and from running commands in every process.
  [[nodiscard]] Result<CredentialBinding> RevokeCredential(const std::string& name,
                                                           const std::string& by = {}) const;

  // The emergency stop for this session and its descendants: ends their running calls in every
  // process, voids their asks, and refuses calls, forks and children until Unlock.
  [[nodiscard]] Status Lock(const std::string& reason = {}, const std::string& by = {}) const;
  [[nodiscard]] Status Unlock(const std::string& by = {}) const;

  // Marks the start of a user's turn. Rejections and repeated refusals count within one turn.
  [[nodiscard]] Result<SessionInfo> StartTurn(const std::string& by = {}) const;

  // The message that tells the model its whole present policy, to append to the conversation.
  // Absent if it is the same as the last one given, unless `force` is set.
  [[nodiscard]] Result<std::optional<std::string>> Context(bool force = false,
                                                           const std::string& by = {}) const;

  // A new session with a copy of this one's history, and its present knobs, grants and
  // credentials. The call ids in that history are free again: sent to the fork, such a call is a
  // new one.
  [[nodiscard]] Result<Session> Fork(const ForkOptions& options = {}) const;
  // The same with a workspace of its own, which for a child lies within its parent's. With history,
  // an empty directory is first filled with the files as they were at `options.at`.
  [[nodiscard]] Result<ForkedSession> ForkInto(const std::filesystem::path& workspace,
                                               const ForkOptions& options = {}) const;

  // These two block, and are kInvalidArguments for a session without history.
  // The net change that the session has made to its workspace. No secret in it is masked.
  [[nodiscard]] Result<WorkspaceChanges> Changes(const ChangesOptions& query = {}) const;
  // Reverses the session's changes, those of earlier restores too, under any mode. Fails with
  // kCallConflict while one of its calls, jobs or restores runs. Calls sent meanwhile wait.
  [[nodiscard]] Result<Restoration> Restore(const RestoreOptions& options = {}) const;

  // Gives a tenant, with its descendants, a new place. No file is copied. Fails with
  // kInvalidArguments for a session that has a parent, and kCallConflict while anything runs.
  [[nodiscard]] Result<SessionInfo> Move(const MoveOptions& options) const;

  // The host's own way to the workspace and the scratch directory, under any policy. `path` is as
  // the session's tools would take it. One that leads elsewhere or is hidden is kNotReadable, and
  // a change to a protected one kFsSandboxDenied. Under a lock, a change is kSessionLocked. Each
  // blocks, and is logged without content. See docs/tenants.md.
  [[nodiscard]] Result<FilePiece> ReadFile(const std::filesystem::path& path,
                                           const FileRange& range = {},
                                           const std::string& by = {}) const;
  // Makes missing parent directories. Returns the file as it then is.
  [[nodiscard]] Result<FileEntry> WriteFile(const std::filesystem::path& path,
                                            std::string_view data,
                                            WriteMode mode = WriteMode::kReplace,
                                            const std::string& by = {}) const;
  [[nodiscard]] Result<std::vector<FileEntry>> ListFiles(const std::filesystem::path& path,
                                                         const FilePage& page = {},
                                                         const std::string& by = {}) const;
  [[nodiscard]] Result<FileEntry> StatFile(const std::filesystem::path& path,
                                           const std::string& by = {}) const;
  // Removes a link and not its target, and a directory only if it is empty.
  [[nodiscard]] Status DeleteFile(const std::filesystem::path& path,
                                  const std::string& by = {}) const;

  // Appends all of `events` or none. Returns the seq of the last.
  [[nodiscard]] Result<std::int64_t> Append(const std::vector<HostEvent>& events) const;

  // Up to `limit` events from seq `from` on. Stops early, after at least one, at 32 MiB of data.
  [[nodiscard]] Result<std::vector<Event>> Events(std::int64_t from = 0,
                                                  std::int64_t limit = 1000) const;

  // Calls `on_event` with each event from seq `from` on, or else with each new one, whichever
  // process wrote it: in order, one at a time, and without a backlog in memory.
  [[nodiscard]] Result<Subscription> Subscribe(std::function<void(const Event&)> on_event,
                                               std::optional<std::int64_t> from = {}) const;

 private:
  friend class Engine;
  Session(std::shared_ptr<Core> core, std::string id, std::string tenant);
  static Result<Session> Open(std::shared_ptr<Core> core, std::string id);

  std::shared_ptr<Core> core_;
  std::string id_;
  std::string tenant_;
};

}  // namespace paddock
