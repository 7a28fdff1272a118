// What the file tools do, behind the fence. Everything here blocks, and is thread-safe.
#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include <paddock/sandbox.h>

#include "events/src/base/paths.h"
#include "events/src/mask/cuts.h"

namespace paddock {

struct FileContext {
  Confinement confinement;
  fs::path state;  // The resolved state directory. No tool reaches the files directly in it.
  std::size_t output_chars = 0;  // The most content to give back.
  std::stop_token stop;          // Cuts a long read short.
};

struct FileReport {
  std::optional<Code> code;       // Absent on success.
  std::string content;            // What was read or found, for the model. Valid UTF-8.
  std::string notes;              // What was done, or why not and the way out. Quotes no content.
  bool truncated = false;         // `notes` then say how to get the rest.
  std::vector<Denial> denials;    // With kFsSandboxDenied. The caller adds the marker and the hint.
  std::vector<fs::path> changed;  // Resolved.
  std::optional<std::string> diff;  // Of a change that was made, for the log. Cut at output_chars.
  MaskContext context;              // The lines before those that were read.
};

// A code of kInvalidArguments, kRootChanged or kLimitReached means that nothing was attempted.
// Each `path` below is absolute but otherwise as the model wrote it, and holds no NUL.

struct ReadRequest {
  fs::path path;
  std::int64_t offset = 1;  // A line, from 1.
  std::optional<std::int64_t> limit;
};

FileReport ReadLines(const ReadRequest& request, const FileContext& context);

struct FileWrite {
  std::string content;
};
struct FilePatch {
  std::string old_string;
  std::string new_string;
  bool replace_all = false;
};
struct FileRemoval {};

struct FileChange {
  fs::path path;
  std::variant<FileWrite, FilePatch, FileRemoval> edit;
  fs::path approved_target;  // Unless empty, a change that would land elsewhere is kRootChanged.
};

// The file that `change` would land on now.
fs::path TargetOf(const FileChange& change);

FileReport ApplyChange(const FileChange& change, const FileContext& context);

// The whole of `change` as a unified diff for an approver, never shortened. Changes nothing. Where
// the file cannot be read under `context`, or the patch does not fit it, the diff is made from
// `change` alone and says so.
std::string PreviewChange(const FileChange& change, const FileContext& context);

struct SearchRequest {
  std::string pattern;
  fs::path path;
  std::optional<std::string> glob;
  std::optional<std::int64_t> limit;
};

struct SearchPlan {
  Command command;          // Without a timeout.
  Confinement confinement;  // No wider than the context's.
};

// The confined command that does the search. An error has a code as in FileReport, or
// kSandboxUnavailable if this machine has no program to search with.
[[nodiscard]] Result<SearchPlan> PlanSearch(const SearchRequest& request,
                                            const FileContext& context);

// What the model is told once that command has exited. Does not block.
FileReport ReportSearch(const SearchRequest& request, const FileContext& context,
                        const Execution& execution);

}  // namespace paddock
