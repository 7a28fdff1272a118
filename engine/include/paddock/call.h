// One use of a tool by a model: the request, the ask that it may lead to, and the result.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/approval.h>
#include <paddock/confinement.h>
#include <paddock/result.h>
#include <paddock/sandbox.h>

namespace paddock {

// What a call wants beyond its session's policy. Empty when only the command gate asks.
struct Widening {
  std::optional<Mode> mode;
  std::vector<std::filesystem::path> write_paths;  // Resolved, and existing when asked for.
  std::optional<Network> network;
  std::vector<std::string> hosts;

  bool operator==(const Widening&) const = default;
};

// A question to a person. Its texts come from a model: pass them through Printable
// (paddock/text.h), and escape them for the medium, before showing them.
struct Ask {
  std::string id;
  std::string session;
  std::string call_id;
  std::string tool;
  std::string arguments;               // A JSON object: whole, but with secrets masked.
  std::optional<std::string> command;  // For bash: the `command` among the arguments.
  std::filesystem::path workdir;
  std::optional<std::string> diff;  // For a file change.
  Widening request;
  std::string summary;  // The request in plain words.
  std::string justification;
  std::vector<Denial> denials;  // What grounds the request.
  std::int64_t expires_at = 0;
  bool grantable = false;          // Whether Outcome::kAllowedSession is a possible answer.
  std::optional<Outcome> outcome;  // Absent while it waits.
  std::optional<std::string> by;   // Who answered, or which rule.
  // What whoever answered gave as their reason, why it was cancelled or unavailable, or why its
  // approval was voided before it was spent.
  std::optional<std::string> reason;
  std::int64_t masked = 0;  // How many values in `arguments` and `diff` were masked.
};

// What becomes of an ask that no configured rule answers.
enum class OnAsk {
  kFail,   // It goes to the answerers, and is Outcome::kUnavailable if they all pass.
  kWait,   // It goes to the answerers, and if they all pass waits for an answer from anywhere.
  kDefer,  // The call returns CallStatus::kPending at once. Send it again after the answer.
};

struct CallResult;

struct CallRequest {
  std::string tool;
  std::string arguments = "{}";  // A JSON object, as the model wrote it.
  // An idempotency key within the session, of at most 4 KiB: however often a call is sent, it
  // runs at most once. Empty: a fresh one.
  std::string call_id;
  OnAsk on_ask = OnAsk::kFail;
  std::string by;  // Who is logged as the sender. Empty: the OS user.
  // Standard input for bash, which is otherwise empty. Must stay open until the call has ended.
  int input_fd = -1;
  // The command's output as it comes, in order and before the result. Each piece is whole
  // characters wherever the command wrote valid UTF-8. The command waits while this runs.
  std::function<void(Stream, std::string_view bytes)> on_output;
  // Told when this call has an ask that no rule answered, and again when that ask has ended.
  std::function<void(const Ask&)> on_approval;
  // Told once, before the result, when the call has begun to run, has to wait, or is over. Until
  // then a switch that is made after the call was sent may still govern it.
  std::function<void()> on_accepted;
  // For a call that starts a background job. Both come after the call's result: the job's output,
  // as with `on_output`, and last how the job ended.
  std::function<void(const std::string& job_id, Stream, std::string_view bytes)> on_job_output;
  std::function<void(const CallResult&)> on_job_end;
  // A W3C Trace Context header, which is logged with the call. A resend may have another.
  std::string traceparent;
};

enum class CallStatus {
  kError,    // Nothing ran, since the call was faulty or could not be run.
  kRefused,  // Nothing ran, since policy or a person said no.
  kPending,  // Nothing has run yet: `approval` waits for its answer.
  kOk,
  kFailed,  // It ran, and exited with another status than 0 or has a `code`.
  kTimeout,
  kCancelled,
  kInterrupted,  // It had started when its engine died. It will not be run again.
};

struct Image {
  std::string media_type;  // image/png, image/jpeg, image/gif or image/webp.
  std::string data;        // In base64.
};

enum class ChangeKind { kAdded, kModified, kRemoved };

// What really became of a path in the workspace: of its content, its mode or its kind.
struct PathChange {
  std::filesystem::path path;
  ChangeKind kind = ChangeKind::kModified;
  bool uncertain = false;  // It changed during the call, but perhaps by another hand.

  bool operator==(const PathChange&) const = default;
};

// Fields that do not apply are empty.
struct CallResult {
  std::string session;
  std::string call_id;
  std::string tool;
  CallStatus status = CallStatus::kError;
  std::optional<Code> code;
  std::string text;  // What the model should see: the output, and then the notes.
  // The end of `text`, in Paddock's own words: how the call ended, denials and what to do next.
  std::string notes;
  std::optional<int> exit_code;
  std::optional<int> signal;
  std::string stdout_text;
  std::string stderr_text;
  std::int64_t stdout_bytes = 0;
  std::int64_t stderr_bytes = 0;
  bool truncated = false;
  std::optional<std::filesystem::path> spill_path;
  std::int64_t duration_ms = 0;
  std::optional<std::vector<std::filesystem::path>> changed_paths;  // Absent when unobserved.
  bool stop_turn = false;  // The model keeps repeating a refused call; the host should stop it.
  bool replayed = false;   // Read back from the log, and so with secrets masked.
  std::optional<std::string> job_id;
  std::optional<Ask> approval;
  std::optional<SandboxFacts> sandbox;
  std::optional<Widening> retry;   // After a denial: the narrowest request that would do.
  bool changed_paths_cut = false;  // It changed more paths than `changed_paths` lists.
  std::vector<Image> images;       // For the model, beside `text`. A replayed result has none.
  std::int64_t queued_ms = 0;      // How long it waited for its turn among other calls.
  // With history (docs/history.md): up to 10,000 changes, and as many changed paths whose earlier
  // or later content was not kept. `changes` is absent if nothing ran, or if they were not known
  // in time: they are then logged after the result.
  std::optional<std::vector<PathChange>> changes;
  std::vector<std::filesystem::path> not_kept;
  bool changes_cut = false;  // There are more of either, and the log has them all.
  // Whom it reached through the proxy of Network::kAllowlist: up to 1,000 hosts, in the order of
  // their first connections. A background job's come with its end.
  std::vector<HostConnections> connections;
  bool connections_cut = false;  // It reached more hosts than that.
};

// How far Session::Prepare got.
struct Preparation {
  bool ready = false;                // Nothing stands in the call's way, as things are now.
  std::optional<CallResult> result;  // Otherwise: it is pending, was refused, or has ended before.
};

template <>
struct Names<OnAsk> {
  static constexpr std::string_view kKind = "on_ask";
  static constexpr auto kValues = std::to_array<std::string_view>({"fail", "wait", "defer"});
};

template <>
struct Names<ChangeKind> {
  static constexpr std::string_view kKind = "kind";
  static constexpr auto kValues = std::to_array<std::string_view>({"added", "modified", "removed"});
};

template <>
struct Names<CallStatus> {
  static constexpr std::string_view kKind = "status";
  static constexpr auto kValues = std::to_array<std::string_view>(
      {"error", "refused", "pending", "ok", "failed", "timeout", "cancelled", "interrupted"});
};

}  // namespace paddock
