// One comparison of a session's workspace with what the session saw last, from the walk to the log.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "engine/src/history/attribution.h"
#include "engine/src/history/collection.h"

namespace paddock {

// Holds the tenant's store for as long as it lives.
class Comparison {
 public:
  // `room` says what the tenant's disk limit leaves for history, if it has one.
  using Room = std::function<std::optional<std::int64_t>()>;

  Comparison(Log& log, const Settings& settings, const Header& header, Room room,
             std::stop_token stop);

  // Call it first. Waits for the store, and finishes what a comparison before it left half logged.
  [[nodiscard]] Status Open();
  // Logs what has changed. If `ended` is given, it may look only where that run has been.
  [[nodiscard]] Status Run(const JournalledRun* ended = nullptr);
  // Collects if the store has outgrown its budget, or is likely to hold much that nothing needs.
  [[nodiscard]] Status Trim();

 private:
  std::int64_t Budget();
  std::int64_t RoomLeft();
  std::optional<Omission> Keep(const std::string& digest, std::int64_t size,
                               const ContentSource& source);
  Status ReadSession(const Snapshot& snapshot);
  Status Walk(const WorkspaceReader& reader, const fs::path& latest, const AttemptedPaths* only);
  Status MakeRoom(std::int64_t bytes);
  // Logs the way from `seen` to `next`, but for the first `logged` changes.
  Status LogDifferences(const std::vector<fs::path>& ending, std::int64_t logged);
  Status LogBatch(std::vector<record::SessionChanged> batch);
  PathState StateToLog(const Sighting& sighting) const;

  Log& log_;
  const Settings& settings_;
  const HistoryConfig& config_ = settings_.config().history;
  const Header& header_;
  const Room room_;
  const std::stop_token stop_;
  const Contents contents_;
  const fs::path seen_ = contents_.own_directory() / "seen";
  const fs::path next_ = contents_.own_directory() / "next";
  const fs::path runs_ = contents_.own_directory() / "runs";
  const fs::path compared_ = contents_.own_directory() / "compared";

  std::unique_ptr<LockedStore> store_;
  SessionPolicy policy_;
  LogMoment opened_;
  std::int64_t turn_ = 0;     // The seq at which the present turn began,
  std::int64_t horizon_ = 0;  // and the oldest whose contents are kept.
  std::optional<std::int64_t> budget_;
  std::optional<std::int64_t> disk_ceiling_;  // The usage at which the floor would be reached.
  std::int64_t wanted_ = 0;                   // The bytes of new files that the budget refused.
};

}  // namespace paddock
