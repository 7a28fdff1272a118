// Gathers the events of each call, while a session's events stream by.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <paddock/audit.h>

#include "engine/src/audit/base/policy_fold.h"
#include "engine/src/core/core.h"

namespace paddock {

// All that the log tells of one call.
struct CallStory {
  CallRecord record;
  std::string hash;       // Of its tool/call, which a fork's copy shares.
  std::string arguments;  // A JSON object, or empty if the log does not keep them.
  fs::path target;        // The path among them, made absolute.
  Report report;          // Its result, or its background job's.
  // What it ran under. Null if it never started, or its tool only reads.
  std::shared_ptr<const Confinement> confinement;
  std::vector<Confinement> hooks;  // What its hooks ran under. The log has no paths of theirs.
  // An earlier release logged its end, and listed no change outside the workspace.
  bool lists_workspace_only = false;
};

// Passes over what is malformed or out of place, which is for Verify to report.
class CallFold {
 public:
  // For the session as of the event `at`. Calls reach `sink` in the order in which they were sent,
  // bar one that stays open while very many others end.
  [[nodiscard]] static Result<CallFold> Begin(Core& core, const std::string& session,
                                              std::optional<std::int64_t> at, Sink<CallStory> sink);

  [[nodiscard]] Status Add(const Event& event);
  // Gives up the calls that are still open.
  [[nodiscard]] Status Finish();

  std::optional<Mode> mode() { return policy_.mode(); }

 private:
  struct Entry {
    CallStory story;
    bool has_result = false;
    bool has_job = false;  // One that has not ended.
  };

  CallFold(CallRecord blank, std::int64_t own_from, Sink<CallStory> sink);

  void Open(const Event& event);
  void Continue(const Event& event, Entry& entry);
  void AssumeStarted(CallStory& story);
  void TakeStandingPolicy(CallRecord& record);
  void TakeStart(CallStory& story);
  void TakeEnd(Report report, CallStory& story) const;
  void TakeAnswer(const Event& event, Ask& ask, CallRecord& record);
  Status Release();

  CallRecord blank_;       // What all the session's calls have in common.
  std::int64_t own_from_;  // The seq of the last fork mark, or 0.
  Sink<CallStory> sink_;
  Fields fields_;
  PolicyFold policy_;
  bool foreign_ = false;
  std::shared_ptr<const StartRecord> start_;  // The last that was decoded, from `start_terms_`.
  std::string start_terms_;
  // The seq of each call's last hook/start, which may come after its result.
  std::map<std::string, std::int64_t> last_hook_;
  std::map<std::string, Entry> open_;        // By call id.
  std::map<std::int64_t, std::string> ids_;  // The same by seq.
  std::map<std::int64_t, CallStory> ended_;  // By seq. They wait for an earlier call.
};

}  // namespace paddock
