// What history says of one session, for an auditor.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/src/undo/file_diff.h"

namespace paddock {

// The session's contents if this machine may have them, and otherwise why not, in words.
[[nodiscard]] Result<Contents> ContentsForAudit(const Log& log, const Settings& settings,
                                                const Snapshot& snapshot,
                                                const std::string& session);

// Makes diffs that are masked as the log's text is, and none where the log is to keep no text.
class AuditDiffs {
 public:
  AuditDiffs(const Log& log, const Settings& settings, const std::string& session,
             std::int64_t max_bytes);
  AuditDiffs(const AuditDiffs&) = delete;
  AuditDiffs& operator=(const AuditDiffs&) = delete;

  std::vector<FileDiff> Describe(const fs::path& workspace, const NetChanges& net) {
    return maker_.Describe(workspace, net);
  }

 private:
  Result<Contents> contents_;
  DiffMaker maker_;
};

// Finds a call's changes, which may be logged long after its end.
class ChangesByCall {
 public:
  [[nodiscard]] Status Index(const SessionView& events);
  // `sent` is the seq of its tool/call. Paths are as the log has them.
  [[nodiscard]] Result<NetChanges> Of(const Log& log, const std::string& session,
                                      const std::string& call_id, std::int64_t sent) const;
  // Whether a change of unknown owner was logged in this range.
  bool AnyUnowned(std::int64_t from, std::int64_t to) const;

 private:
  std::map<std::string, std::vector<std::int64_t>, std::less<>> by_call_;
  std::vector<std::int64_t> fork_marks_;  // After each, the call ids are free again.
  std::vector<std::int64_t> unowned_;
};

}  // namespace paddock
