// What the file tools do, behind the fence. Everything here blocks, and is thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include <paddock/call.h>
#include <paddock/sandbox.h>

#include "engine/src/files/disk_usage.h"
#include "events/src/base/paths.h"
#include "events/src/mask/cuts.h"

namespace paddock {

// A file's content, as the model has read or written it.
struct FileVersion {
  fs::path path;  // Resolved.
  std::string digest;
};

// How a version compares with the last that the session saw at its path.
enum class Freshness { kUnseen, kSame, kChanged };

// Is told a resolved path just before it is changed. May be null.
using ChangeAnnouncer = std::function<void(const fs::path&)>;

struct FileContext {
  Confinement confinement;
  fs::path state;  // The resolved state directory. No tool reaches the files directly in it.
  std::size_t output_chars = 0;                                    // The most content to give back.
  std::stop_token stop;                                            // Cuts a long read short.
  std::function<Result<Freshness>(const FileVersion&)> freshness;  // Null: it has seen nothing.
  DiskRoom room;
  ChangeAnnouncer announce;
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
  std::vector<Image> images;
  std::vector<std::string> image_digests;  // The SHA-256 of each.
  std::vector<FileVersion> seen;
};

// A code of kInvalidArguments, kRootChanged or kLimitReached means that nothing was attempted.
// Each `path` below is absolute but otherwise as the model wrote it, and holds no NUL.

struct ReadRequest {
  fs::path path;
  std::int64_t offset = 1;  // A line, from 1.
  std::optional<std::int64_t> limit;
};

// Numbered lines, or an image.
FileReport ReadContent(const ReadRequest& request, const FileContext& context);

struct FileWrite {
  std::string content;
};
struct FilePatch {
  std::string old_string;
  std::string new_string;
  bool replace_all = false;
};
struct FileRemoval {};
struct FileAddition {  // Unlike a write, it replaces nothing.
  std::string content;
};

struct Hunk {
  std::size_t line = 0;              // Where it starts in its patch.
  std::vector<std::string> anchors;  // Lines to seek first, one after the other.
  std::vector<std::string> lines;    // Each starts with a space, "-" or "+", and has no ending.
  bool at_end = false;
};
struct FileUpdate {
  std::vector<Hunk> hunks;
  fs::path move_to;  // Empty if it stays.
};

struct FileChange {
  fs::path path;
  std::variant<FileWrite, FilePatch, FileRemoval, FileAddition, FileUpdate> edit;
};

// Each change starts from what those before it have made.
using FileChanges = std::vector<FileChange>;

// The files that `changes` would land on now.
std::vector<fs::path> TargetsOf(const FileChanges& changes, const Confinement& confinement);

// Makes all of them or none. Unless `approved_targets` is empty, changes that would land elsewhere
// are kRootChanged.
FileReport ApplyChanges(const FileChanges& changes, const FileContext& context,
                        const std::vector<fs::path>& approved_targets = {});

// The whole of `changes` for an approver, never shortened: a unified diff for each file, with an
// empty line between two. Changes nothing, and fails if they would fail under any policy. Where a
// file cannot be read under `context`, its diff is made from the change alone and says so.
[[nodiscard]] Result<std::string> PreviewChanges(const FileChanges& changes,
                                                 const FileContext& context);

struct SearchRequest {
  std::optional<std::string> pattern;  // Absent: the files are listed.
  fs::path path;
  std::optional<std::string> glob;
  std::optional<std::int64_t> limit;
  std::int64_t context = 0;  // Lines on each side of a match.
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
