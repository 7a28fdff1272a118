// The rules for the order of a call's events, and for its ask.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "engine/src/audit/verify/policy_rules.h"

namespace paddock {

// Keeps little of a call once it has ended, so its memory barely grows with the session.
class CallRules {
 public:
  CallRules(const SessionView& log, PolicyRules& policy, Findings findings)
      : log_(log), policy_(policy), findings_(std::move(findings)) {}

  // Takes each event in turn, after `policy` has.
  void Add(const Event& event, const Fields& fields);

 private:
  struct OpenCall {
    std::int64_t seq = 0;
    bool started = false;
    bool cancelled = false;
    std::optional<Mode> mode;  // What it started under, if that was in order.
    std::string ask;
  };

  struct OpenAsk {
    std::int64_t seq = 0;
    std::string call_id;
    std::int64_t expires_at = 0;
    Widening request;
    bool grantable = false;
    std::optional<Setting<Outcome>> answer;
    std::string flaw;  // Why it cannot authorise anything, or no longer.
  };

  void AddCall(const Event& event, const Fields& fields);
  void AddAsk(const Event& event);
  void AddAnswer(const Event& event, const Fields& fields);
  void AddGrant(const Event& event, const Fields& fields);
  void AddStart(const Event& event, const Fields& fields);
  void AddResult(const Event& event, const Fields& fields);

  // The call that `event` belongs to. Null, with a finding, if that is not open.
  OpenCall* CallOf(const Event& event, const std::string& call_id);
  bool ShowsItsCall(const Ask& ask, const OpenCall& call) const;
  // What keeps `ask` from being allowed or spent at `event`. Empty if nothing does.
  std::string FlawAt(const OpenAsk& ask, const Event& event);
  Result<SpentApproval> Spend(const Event& event, const std::string& id,
                              const std::string& call_id);

  const SessionView& log_;
  PolicyRules& policy_;
  Findings findings_;
  Fields nested_;
  std::unordered_set<std::uint64_t> used_ids_;  // Their fingerprints.
  std::unordered_map<std::string, OpenCall> calls_;
  std::unordered_map<std::string, OpenAsk> asks_;
};

}  // namespace paddock
