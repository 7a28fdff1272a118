// The rules for the order of a call's events, and for its ask.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_set>

#include "engine/src/audit/verify/policy_rules.h"
#include "engine/src/model/call_tracker.h"

namespace paddock {

// Keeps little of a call once it has ended, so its memory barely grows with the session.
class CallRules {
 public:
  CallRules(const CallTracker& calls, const PolicyRules& policy, Findings findings)
      : calls_(calls), policy_(policy), findings_(std::move(findings)) {}

  // Takes each event in turn, after `policy` has. Returns whether `calls` is to have it next: one
  // that is out of place is kept from there, so that it hides no later fault.
  bool Admit(const Event& event, const Record& record);

 private:
  bool Check(const Event& event, const record::ToolCall& sent);
  bool Check(const Event& event, const record::ApprovalAsked& asked);
  bool Check(const Event& event, const record::ApprovalDecided& decided);
  bool Check(const Event& event, const record::GrantAdded& added);
  bool Check(const Event& event, const record::ToolPrepared& prepared);
  bool Check(const Event& event, const record::ToolStart& start);
  bool Check(const Event& event, const record::ToolResult& end);
  bool Check(const Event& event, const record::JobStart& start);
  bool Check(const Event& event, const record::JobEnd& end);
  bool Check(const Event& event, const record::HookStart& start);
  bool Check(const Event& event, const record::HookResult& end);
  bool Check(const Event& event, const record::SessionForked& forked);
  bool Check(const Event& event, const record::SessionMoved& moved);
  static bool Check(const Event& /*event*/, const auto& /*any other*/) { return true; }

  // Adds a finding, and returns false.
  bool Refuse(const Event& event, FindingKind fault, const auto&... parts) const;
  // The call that `event` belongs to. Null, with a finding, if it was not sent or has ended.
  const CallState* CallOf(const Event& event, const std::string& call_id) const;
  const AskState* FindAsk(const std::string& id) const;
  // What keeps `ask` from being allowed or spent at `event`. Empty if nothing does.
  std::string FlawAt(const AskState& ask, const Event& event) const;
  void CheckJobInput(const Event& event, const record::ToolStart& start,
                     const record::ToolCall& sent) const;
  // `under` is what the command was started under, or null if none was.
  void CheckConnections(const Event& event, const CallResult& result,
                        const Confinement* under) const;
  Result<SpentApproval> Spend(const Event& event, const std::string& id,
                              const std::string& call_id) const;

  const CallTracker& calls_;
  const PolicyRules& policy_;
  Findings findings_;
  std::unordered_set<std::uint64_t> used_ids_;  // Their fingerprints.
  std::map<std::int64_t, std::string> flaws_;   // By an ask's seq: why it can authorise nothing.
  std::map<std::string, Confinement> jobs_;     // Those that are running, by their ids.
};

}  // namespace paddock
