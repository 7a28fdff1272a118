// A call's reads and writes of the log, up to its start.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "engine/src/calls/decide.h"
#include "engine/src/calls/supervisor.h"

namespace paddock {

// Of an imported session it gives only the chain. Orphans are looked for only if `sweep` is set.
[[nodiscard]] Result<Observation> Observe(const Supervisor& supervisor, const Submission& call,
                                          const std::string& tenant, bool sweep);

// What every write of a call begins with. Unless what the decision rested on has changed, it logs
// the settings and the call, if they are not yet.
class Preamble {
 public:
  // Keeps the references.
  Preamble(const Settings& settings, const Submission& call, const Observation& seen);

  // Returns the session's policy as it is then logged, or nothing if the decision is stale.
  [[nodiscard]] Result<std::optional<SessionPolicy>> Write(Transaction& transaction) const;

 private:
  Result<bool> StillHolds(Transaction& transaction) const;

  const Settings& settings_;
  const Submission& call_;
  const Observation& seen_;
  std::optional<record::ToolCall> unlogged_;
};

// The record of `start`, which spends the call's approval if it has one.
record::ToolStart StartRecordOf(const Supervisor& supervisor, const std::string& engine,
                                const CallState& call, const SessionPolicy& policy,
                                const step::Start& start);

}  // namespace paddock
