// Records what becomes of a session's workspace. Whenever something of the session's that may write
// begins or ends, the workspace is compared with the last snapshot that the session saw. Each
// difference is put down to whichever open run has journalled an attempt at it, and is logged as
// session/changed. A run whose engine died is only one more journal to the next comparison.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "engine/src/history/contents.h"
#include "engine/src/history/journal.h"

namespace paddock {

// A run, from before it may write until its changes are logged.
struct Recording {
  Header header;
  ChangeAuthor author;
  std::shared_ptr<RunJournal> journal;  // Null if the workspace could not be compared.
  Error failure;                        // Why not.
};

// Thread-safe, and safe beside other engines. Its methods are only for sessions with history. They
// block, for the tenant's other comparisons too, so call them on Pools::history or the host's own
// thread, and never within a write.
class Recorder {
 public:
  // What the session's disk_mb leaves of the disk, if it has one.
  using RoomMeter = std::function<std::optional<std::int64_t>(const Header&)>;

  Recorder(Log& log, const Settings& settings, RoomMeter room)
      : log_(log), settings_(settings), room_(std::move(room)) {}

  // Logs all that has changed so far, and keeps every content that the run could destroy. If that
  // fails, the run may go ahead all the same, and its end logs that nothing of it was kept.
  Recording Begin(const Header& header, ChangeAuthor author, RunKind kind = RunKind::kCall,
                  const std::stop_token& stop = {}) const;

  // The same for a run that will change only these absolute paths, and so with no walk.
  Recording BeginAt(const Header& header, ChangeAuthor author,
                    const std::vector<fs::path>& paths) const;

  // Logs what the run has changed. If its author has a `start_seq`, also sets `changes` and
  // `not_kept` in `result`, with a note if need be. What it cannot log now, the session's next
  // comparison does.
  void End(const Recording& recording, CallResult& result) const;

  // Logs all that has changed so far, as by a call that was cancelled or whose engine died.
  [[nodiscard]] Status CatchUp(const Header& header, const std::stop_token& stop = {}) const;

  // The same, unless nothing that the session itself has changed can be missing from its log.
  [[nodiscard]] Status CatchUpOnRuns(const Header& header) const;

  // Cuts the comparisons under way short, and fails later ones.
  void Close() { closed_.request_stop(); }

 private:
  template <typename Body>
  Status Compare(const Header& header, const std::stop_token& stop, const Body& body) const;
  Recording BeginAfter(const Header& header, ChangeAuthor author, RunKind kind,
                       const std::stop_token& stop, const JournalledRun* only) const;
  Status LogChanges(const Recording& recording, CallResult& result) const;
  Status LogFailure(const Recording& recording) const;

  Log& log_;
  const Settings& settings_;
  const RoomMeter room_;
  std::stop_source closed_;
};

}  // namespace paddock
