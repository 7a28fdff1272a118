// What history knows of a path in the workspace, and of a change to it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <paddock/call.h>

namespace paddock {

// kUnknown: something may have been there. kOther: a FIFO, a socket or a device.
enum class PathKind : std::uint8_t { kUnknown, kAbsent, kFile, kDirectory, kLink, kOther };

// Why a content was not kept, or for a directory why history does not see what it holds.
enum class Omission : std::uint8_t {
  kExcluded,  // By history.exclude, or as a .git.
  kHidden,    // The session may not read it.
  kTooLarge,
  kTooDeep,
  kNoRoom,  // In the budget or on the disk.
  kUnreadable,
  kUnstable,  // It changed while it was read.
  kSpecial,
};

struct PathState {
  PathKind kind = PathKind::kUnknown;
  int mode = 0;           // The permission bits of a file or a directory.
  std::int64_t size = 0;  // Of a file, or of a link's target.
  // Of a file's content or a link's target, and its name in the content store. It is a salted
  // SHA-256, so that nobody can try guesses at a masked secret against it.
  std::string digest;
  // Of a file that was not read. It is another as soon as the file is touched in any way.
  std::string stamp;
  std::optional<Omission> not_kept;

  bool operator==(const PathState&) const = default;
};

// Whether the two are known to be the same, kept or not. Of a directory that says nothing about
// what it holds.
inline bool SameState(const PathState& a, const PathState& b) {
  return a.kind != PathKind::kUnknown && a.kind == b.kind && a.mode == b.mode &&
         a.digest == b.digest && a.stamp == b.stamp;
}

// If `before` and `after` are the same directory with an omission, something in it may have
// changed. For the path "." that is the whole workspace.
struct Transition {
  std::string path;  // From the workspace, which itself is ".".
  PathState before;
  PathState after;
  std::int64_t time = 0;  // Of a change that is not the session's: when it was made, at the latest.
};

inline ChangeKind KindOfChange(const PathState& before, const PathState& after) {
  if (before.kind == PathKind::kAbsent) return ChangeKind::kAdded;
  return after.kind == PathKind::kAbsent ? ChangeKind::kRemoved : ChangeKind::kModified;
}

enum class ChangeOwner : std::uint8_t {
  kUnknown,  // A run of the session's may have made it, and so may somebody else.
  kSession,  // One of its calls, jobs or hooks, or a restore.
  kHost,     // The host, with the session's WriteFile or DeleteFile.
  kOther,    // A person, or another session.
};

struct ChangeAuthor {
  ChangeOwner owner = ChangeOwner::kUnknown;
  // The run that made the change, or under kUnknown the latest that may have.
  std::string call_id;
  std::optional<std::int64_t> start_seq;

  bool operator==(const ChangeAuthor&) const = default;
};

template <>
struct Names<PathKind> {
  static constexpr std::string_view kKind = "kind";
  static constexpr auto kValues =
      std::to_array<std::string_view>({"unknown", "absent", "file", "directory", "link", "other"});
};

template <>
struct Names<Omission> {
  static constexpr std::string_view kKind = "reason";
  static constexpr auto kValues =
      std::to_array<std::string_view>({"excluded", "hidden", "too-large", "too-deep", "no-room",
                                       "unreadable", "unstable", "special"});
};

template <>
struct Names<ChangeOwner> {
  static constexpr std::string_view kKind = "owner";
  static constexpr auto kValues =
      std::to_array<std::string_view>({"unknown", "session", "host", "other"});
};

}  // namespace paddock
