// The rules for a session's header, switches, grants and locks, and for what a start may claim.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engine/src/audit/verify/findings.h"
#include "engine/src/audit/verify/outer_locks.h"
#include "engine/src/model/session_policy.h"

namespace paddock {

// An allowed ask, as the start that spends it sees it.
struct SpentApproval {
  Widening request;
  AuthoritySource authority;
};

class PolicyRules {
 public:
  // The pointers are null for a session that is in no store.
  PolicyRules(const Snapshot* snapshot, const OuterLocks* outer_locks, Findings findings,
              bool imported)
      : snapshot_(snapshot),
        outer_locks_(outer_locks),
        findings_(std::move(findings)),
        imported_(imported) {}

  // Takes each event in turn.
  void Add(const Event& event, const Record& record);

  // Each checks that nothing bars the start, and that its policy is the one that follows from the
  // events so far.
  void CheckStart(const Event& event, const record::ToolStart& start,
                  const std::optional<SpentApproval>& approval) const;
  void CheckStart(const Event& event, const record::HookStart& start) const;
  // `did` is what happened, like "it started".
  void CheckUnlocked(const Event& event, std::string_view did) const;

  // Whether the session is known to be under the approval policy `never`.
  bool NeverAsks() const;
  // The seq of the last switch or lock, which voids every ask before it. -1 if there is none.
  std::int64_t last_voiding() const { return std::max(last_lock_, policy_.last_switch()); }
  // Whether it was imported from a log that has no starts to check.
  bool foreign() const { return foreign_; }

 private:
  void AddHeader(const Event& event, const Header& header, const std::optional<std::string>& source,
                 const std::optional<ChainHead>& basis, bool own_workspace = false);
  void CheckWithinParent(const Event& event, const Header& header) const;
  void AddMove(const Event& event, const record::SessionMoved& moved) const;
  void AddKnob(const Event& event, const record::KnobTurned& turn) const;
  void AddGrant(const Event& event, const record::GrantAdded& added) const;
  void AddCredential(const Event& event, const record::CredentialAdded& added) const;
  void AddRevocation(const Event& event, const record::CredentialRevoked& revoked) const;
  void AddCheckpoint(const Event& event, const record::GrantCheckpoint& checkpoint) const;
  void AddFileUse(const Event& event, const record::HostFileUse& use) const;
  // Returns whether the events so far settle a policy.
  bool CheckStartable(const Event& event) const;
  // Each returns whether it found nothing.
  bool CheckSame(const Event& event, const auto& logged, const auto& due) const;
  bool CheckGate(const Event& event, const std::optional<GateVerdict>& verdict,
                 bool approved) const;

  const Snapshot* const snapshot_;
  const OuterLocks* const outer_locks_;
  Findings findings_;
  bool imported_;
  SessionPolicy policy_;
  bool begun_ = false;
  bool foreign_ = false;
  bool inherits_ = false;                // It is a child or a fork.
  std::optional<SessionPolicy> source_;  // What it inherited from, if this store has that.
  std::int64_t last_lock_ = -1;
};

}  // namespace paddock
