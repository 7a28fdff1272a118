// The rules for a session's header, switches, grants and locks, and for what a start may claim.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/src/audit/base/policy_fold.h"
#include "engine/src/audit/verify/findings.h"
#include "engine/src/audit/verify/outer_locks.h"

namespace paddock {

// An allowed ask, as the start that spends it sees it.
struct SpentApproval {
  Widening request;
  AuthorityRecord authority;
};

class PolicyRules {
 public:
  PolicyRules(const Snapshot& snapshot, const OuterLocks& outer_locks, Findings findings,
              bool imported)
      : snapshot_(snapshot),
        outer_locks_(outer_locks),
        findings_(std::move(findings)),
        imported_(imported) {}

  // Takes each event in turn.
  void Add(const Event& event, const Fields& fields);

  // Checks that nothing bars a tool/start or hook/start, and that its policy is the one that
  // follows from the events so far. For a tool/start, returns the mode that it claims.
  std::optional<Mode> CheckStart(const Event& event, const Fields& fields,
                                 const std::optional<SpentApproval>& approval);
  void CheckHookStart(const Event& event);

  // Whether the session is known to be under the approval policy `never`.
  bool NeverAsks();
  // The seq of the last switch or lock, which voids every ask before it. -1 if there is none.
  std::int64_t last_voiding() const { return last_voiding_; }
  // Whether it was imported from a log that has no starts to check.
  bool foreign() const { return foreign_; }

 private:
  void AddHeader(const Event& event, const Fields& fields);
  void FindSource(const Event& event, const Fields& fields, const Header& header);
  void AddKnob(const Event& event, const Fields& fields, const KnobKind& kind);
  void AddGrant(const Event& event, const Fields& fields);
  void CheckUnlocked(const Event& event) const;
  // Null, with a finding, if the events so far do not settle a policy.
  const Standing* StandingFor(const Event& event);
  bool CheckConfinement(const Event& event, const Confinement& logged,
                        const Confinement& due) const;
  bool CheckPolicy(const Event& event, const StartRecord& start, const Standing& standing,
                   const std::optional<SpentApproval>& approval) const;

  const Snapshot& snapshot_;
  const OuterLocks& outer_locks_;
  Findings findings_;
  bool imported_;
  PolicyFold fold_;
  bool begun_ = false;
  bool foreign_ = false;
  bool inherits_ = false;           // It is a child or a fork.
  std::optional<Standing> source_;  // What it inherited from, if this store has that.
  std::optional<std::int64_t> locked_at_;
  std::int64_t last_voiding_ = -1;

  // The claims of the starts that passed under the present policy. Most starts repeat one.
  struct Claim {
    std::string policy;
    std::string confinement;
    std::string gate;
    std::string authority;
    Mode mode = Mode::kReadOnly;
  };
  std::vector<Claim> passed_;
};

}  // namespace paddock
