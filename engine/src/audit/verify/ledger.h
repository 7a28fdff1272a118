// What the store's own chain says of the sessions, checked against the sessions that there are.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/src/audit/verify/findings.h"
#include "engine/src/model/records.h"
#include "events/src/log/store.h"

namespace paddock {

class Ledger {
 public:
  // With `only`, it knows of that session alone.
  Ledger(Findings findings, std::optional<std::string> only)
      : findings_(std::move(findings)), only_(std::move(only)) {}

  // Takes each event of the store's chain in turn.
  void Add(const Event& event, const Record& record);

  // Afterwards: finds sessions that are missing or unrecorded, and those that no longer hold a
  // head that was recorded for them. `present` are the ids of those in `snapshot`.
  [[nodiscard]] Status Check(const Snapshot& snapshot, const std::vector<std::string>& present);

  bool Expects(const std::string& session) const { return entries_.contains(session); }

 private:
  struct Entry {
    std::int64_t since = 0;  // The seq of the event that recorded it.
    bool imported = false;
    std::optional<Chain> chain;  // Absent if it is missing, or has a finding already.
    std::string checked;         // The last recorded head that it was found to hold.
  };

  void AddArrival(const std::string& session, std::int64_t seq, bool imported);
  Status CheckHead(const Snapshot& snapshot, std::int64_t recorded_at, const ChainHead& head);

  Findings findings_;
  std::optional<std::string> only_;
  std::map<std::string, Entry> entries_;  // Those that have not been deleted.
};

}  // namespace paddock
