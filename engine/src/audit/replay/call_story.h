// Tells what the log says of each call, while a session's events stream by.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <paddock/audit.h>

#include "engine/src/audit/replay/logged_changes.h"
#include "engine/src/audit/replay/outcome.h"
#include "engine/src/audit/replay/retries.h"
#include "engine/src/model/call_tracker.h"
#include "engine/src/model/session_policy.h"
#include "engine/src/model/tool_traits.h"
#include "engine/src/runtime/log.h"

namespace paddock {

// What history says of one call.
struct CallHistory {
  fs::path workspace;
  NetChanges net;
  // It has all that the call, its job and its hooks changed, but for what these two leave out.
  bool whole = false;
  std::vector<std::string> exclude;
  std::vector<fs::path> hide;
};

// All that the log tells of one call.
struct CallStory {
  CallRecord record;
  std::string hash;       // Of its tool/call, which a fork's copy shares.
  std::string arguments;  // A JSON object, or empty if the log does not keep them.
  ToolTraits traits;
  std::vector<fs::path> targets;  // The paths among its arguments, made absolute.
  Report report;                  // Its result, or its background job's.
  // What it ran under. Absent if it never started, or its tool only reads.
  std::optional<Confinement> confinement;
  std::vector<Confinement> hooks;  // What its hooks ran under. The log has no paths of theirs.
  // Release 1.0 logged its end, and listed no change outside the workspace.
  bool lists_workspace_only = false;
  std::optional<CallHistory> history;
  std::optional<Policy> started_under;  // The session's knobs when it started, if it did.
};

// Passes over what is malformed or out of place, which is for Verify to report.
class CallStories {
 public:
  // Calls reach `sink` in the order in which they were sent, bar one that stays open while very
  // many others end.
  explicit CallStories(Sink<CallStory> sink) : sink_(std::move(sink)) {}
  CallStories(const CallStories&) = delete;
  CallStories& operator=(const CallStories&) = delete;

  // For the session as of the event `last`.
  [[nodiscard]] Status Begin(const Log& log, const std::string& session, std::int64_t last);
  [[nodiscard]] Status Add(const Event& event);
  // Gives up the calls that are still open.
  [[nodiscard]] Status Finish();

  // As of the last event. Absent while the log has stated none.
  std::optional<Mode> mode() const;
  std::int64_t turn() const { return turn_; }
  // How many events the session has after `last`.
  std::int64_t later_events() const { return later_events_; }

 private:
  struct Untold {
    CallStory story;
    bool closed = false;  // It waits only for a hook.
  };
  using UntoldCalls = std::map<std::int64_t, Untold>;  // By the seq of the tool/call.

  void Open(const Event& event, const record::ToolCall& call);
  void NoteStart(const record::ToolStart& start, CallStory& story) const;
  Result<Prospects> ProspectsOf(const CallState& call, const CallRecord& record) const;
  Status Close(CallState&& call);
  Status TellOfChanges(CallStory& story) const;
  void Complete(UntoldCalls::iterator call);
  Status Release();

  const Sink<CallStory> sink_;
  CallRecord blank_;           // What all the session's calls have in common.
  std::int64_t own_from_ = 0;  // The seq of the last fork mark.
  bool foreign_ = false;       // It was translated, and so has no tool/start.
  // The seq of each call's last hook/start, which may come after its result.
  std::map<std::string, std::int64_t> last_hook_;
  const Log* log_ = nullptr;
  ChangesByCall changes_;
  std::int64_t later_events_ = 0;
  std::int64_t began_at_ = 0;  // By the store's clock.

  std::int64_t seq_ = 0;
  std::int64_t time_ = 0;
  std::int64_t turn_ = 0;
  Retries retries_;
  SessionPolicy policy_;
  CallTracker calls_{std::bind_front(&CallStories::Close, this)};
  UntoldCalls untold_;
  std::map<std::string, UntoldCalls::iterator, std::less<>> untold_by_id_;
  std::map<std::int64_t, CallStory> complete_;  // They wait for an earlier call.
};

}  // namespace paddock
