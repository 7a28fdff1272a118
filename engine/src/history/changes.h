// Reading session/changed. The log has each path as text: masked, in UTF-8, and under log.content =
// "metadata" not at all. Where that loses anything, the exact ones are kept as a content.
#pragma once

#include <string>

#include "engine/src/history/contents.h"

namespace paddock {

// Makes the paths of `changed` fit for the log. Returns what to keep as its `names`, or nothing if
// they are still exact.
std::string RedactPaths(record::SessionChanged& changed, LogContent content);

// Puts the exact paths back. If they are no longer kept it fails as Contents::Read does, and leaves
// `changed` as it was: fit to show, but not to act on.
[[nodiscard]] Status RestorePaths(const Contents& contents, record::SessionChanged& changed);

// The run whose changes a result is to give.
struct ChangeQuery {
  std::int64_t start_seq = 0;
  bool blind = false;  // Any change of unknown owner since then may be its own.
};

// Sets `changes`, `not_kept` and `changes_cut` from the log, with a note on what is missed. Without
// `contents`, the paths are as the log has them.
[[nodiscard]] Status SummarizeChanges(const SessionView& log, const fs::path& workspace,
                                      const ChangeQuery& run, const Contents* contents,
                                      CallResult& result);

}  // namespace paddock
