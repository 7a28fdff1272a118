// One session's part of a snapshot.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "events/src/log/store.h"

namespace paddock {

// A session's history, up to and including seq `last`. A reducer is fed from nothing else, so a
// replay reaches what the live call did.
class SessionView {
 public:
  SessionView(const Snapshot& snapshot, std::string_view id, std::int64_t last = kEndOfLog)
      : snapshot_(snapshot), id_(id), last_(last) {}

  [[nodiscard]] Status Scan(const Query& query, const Visitor& visit) const;
  [[nodiscard]] Result<std::optional<Event>> Last(Query query) const;
  [[nodiscard]] Result<std::vector<Event>> All(const Query& query) const;
  // An event that must exist. Else kCorruptLog.
  [[nodiscard]] Result<Event> At(std::int64_t seq) const;

  const Snapshot& snapshot() const { return snapshot_; }
  const std::string& id() const { return id_; }

 private:
  const Snapshot& snapshot_;
  std::string id_;
  std::int64_t last_;
};

}  // namespace paddock
