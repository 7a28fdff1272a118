// All the rules for what one session's events mean, whether they are in a store or in a file.
#pragma once

#include "engine/src/audit/verify/call_rules.h"
#include "engine/src/audit/verify/history_rules.h"

namespace paddock {

class MeaningCheck {
 public:
  // A null pointer leaves out the rules that need it.
  struct Surroundings {
    const Snapshot* store = nullptr;
    const OuterLocks* outer_locks = nullptr;
    const Contents* contents = nullptr;
    bool imported = true;
    HistoryRules::EventAt event_at;
    CallTracker::OnClosed on_closed = [](CallState&&) { return Status(); };
  };

  MeaningCheck(const Surroundings& around, const Findings& findings)
      : policy_(around.store, around.outer_locks, findings, around.imported),
        calls_(around.on_closed),
        call_rules_(calls_, policy_, findings),
        history_(around.event_at, policy_, around.contents, findings) {}
  MeaningCheck(const MeaningCheck&) = delete;
  MeaningCheck& operator=(const MeaningCheck&) = delete;

  // Takes each event in turn.
  [[nodiscard]] Status Add(const Event& event, Record&& record) {
    policy_.Add(event, record);
    history_.Add(event, record);
    return call_rules_.Admit(event, record) ? calls_.Apply(event, std::move(record)) : Status();
  }
  [[nodiscard]] Status Finish() { return calls_.Finish(); }

 private:
  PolicyRules policy_;
  CallTracker calls_;
  CallRules call_rules_;
  HistoryRules history_;
};

}  // namespace paddock
