// One session's part of a snapshot: what folds read and setters write.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "events/src/base/json_fwd.h"
#include "events/src/log/store.h"

namespace paddock {

// Who changed the log.
struct Actor {
  std::string by;
  std::int64_t uid = 0;  // The real user id of the process, whatever `by` claims.
  std::string source;    // What made them do it, where they did not choose to: "delegation".
};

// A session's history. A fold reads nothing else, so a replay reaches what the live call did.
class SessionView {
 public:
  virtual ~SessionView() = default;

  [[nodiscard]] virtual Status Scan(const Query& query, const Visitor& visit) const = 0;

  [[nodiscard]] Result<std::optional<Event>> Last(Query query) const;
  [[nodiscard]] Result<std::vector<Event>> All(const Query& query) const;
  // An event that must exist. Else kCorruptLog.
  [[nodiscard]] Result<Event> At(std::int64_t seq) const;
};

// A session in a snapshot, up to and including seq `last`.
class StoredSession : public SessionView {
 public:
  StoredSession(const Snapshot& snapshot, std::string id, std::int64_t last = kEndOfLog)
      : snapshot_(snapshot), id_(std::move(id)), last_(last) {}

  [[nodiscard]] Status Scan(const Query& query, const Visitor& visit) const override;

  const Snapshot& snapshot() const { return snapshot_; }
  const std::string& id() const { return id_; }

 private:
  const Snapshot& snapshot_;
  std::string id_;
  std::int64_t last_;
};

// A session within a write. What it appends takes effect when that write commits.
class Transaction : public StoredSession {
 public:
  Transaction(Writer& writer, std::string id)
      : StoredSession(writer, std::move(id)), writer_(writer) {}

  // Each returns the new event's seq. The second adds the actor's fields to `data`.
  [[nodiscard]] Result<std::int64_t> Append(std::string_view type, const Json& data,
                                            const Tags& tags = {});
  [[nodiscard]] Result<std::int64_t> AppendBy(const Actor& actor, std::string_view type, Json data,
                                              const Tags& tags = {});
  [[nodiscard]] Status Untag(std::string_view tag, std::int64_t seq);

  Writer& writer() { return writer_; }

 private:
  Writer& writer_;
};

}  // namespace paddock
