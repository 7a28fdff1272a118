// What the operations share that take `--label` in place of a session, and `--dry-run`.
#pragma once

#include <paddock/operator.h>

#include "tools/paddock/operations/common.h"

namespace paddock::cli {

// Either of these two goes in Operation::one_of with the other.
inline constexpr Parameter kSelectedSession = {
    .name = "session", .value = "ID", .help = "The session"};
inline constexpr Parameter kSelectedLabels =
    LabelsFlag("In place of ID: each session with this label; may be repeated");

inline constexpr Parameter kDryRun = {.name = "dry_run",
                                      .type = Type::kFlag,
                                      .flag = "dry-run",
                                      .help = "List the sessions, and change nothing"};

// Whether the result is a BulkResult, and not that for one session.
inline bool IsBulk(const Arguments& arguments) {
  return arguments.Has("labels") || arguments.Flag("dry_run");
}

SessionSelection SelectionOf(const Arguments& arguments);

// `done` is a past participle, like "locked". The exit status is 1 if any session failed.
Output BulkOutput(const BulkResult& result, std::string_view done, std::string json = {},
                  const std::string& epilogue = {});

}  // namespace paddock::cli
