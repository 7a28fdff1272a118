// A snapshot is a file that lists a workspace's paths as they were found. It never changes, and is
// only ever streamed. Paths count from the workspace, which is "", and are in the order of a walk:
// each directory just before what it holds, and names by their bytes.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "engine/src/history/locked_store.h"
#include "engine/src/history/workspace_reader.h"

namespace paddock {

struct SnapshotHead {
  std::array<char, 8> format{};
  std::int64_t bytes = 0;  // Of the whole file.
  DigestBytes id{};
  DigestBytes workspace{};  // Of its path.
  DigestBytes rules{};      // WorkspaceReader::RulesDigest.
};

bool ComesBefore(std::string_view path, std::string_view other);

inline bool LiesBeneath(std::string_view path, std::string_view directory) {
  return path.size() > directory.size() && path.starts_with(directory) &&
         (directory.empty() || path[directory.size()] == '/');
}

class SnapshotReader {
 public:
  // One that is missing, cut short or of another format does not exist, and is empty.
  explicit SnapshotReader(const fs::path& file);

  bool exists() const { return static_cast<bool>(file_); }
  const SnapshotHead& head() const { return head_; }
  const Fd& file() const { return file_; }

  bool done() const { return done_; }
  // These two hold until Next.
  std::string_view path() const { return path_; }
  const Sighting& sighting() const { return sighting_; }
  void Next();
  // An error if it could not be read on, and so was done early.
  const Status& status() const { return status_; }

 private:
  bool Buffer(std::size_t bytes);

  Fd file_;
  SnapshotHead head_;
  std::int64_t offset_ = sizeof head_;  // Of the first byte that is not buffered.
  std::string buffer_;
  std::string_view rest_;
  std::string_view path_;
  Sighting sighting_;
  bool done_ = true;
  Status status_;
};

// Writes nothing for as long as it is given just what `previous` has.
class SnapshotWriter {
 public:
  SnapshotWriter(LockedStore& store, const SnapshotReader& previous)
      : store_(store), previous_(previous) {}
  SnapshotWriter(const SnapshotWriter&) = delete;
  SnapshotWriter& operator=(const SnapshotWriter&) = delete;
  ~SnapshotWriter();

  [[nodiscard]] Status Add(std::string_view path, const Sighting& sighting);
  // Puts it at `file`, where `previous` is, unless the two are the same.
  [[nodiscard]] Status Finish(SnapshotHead head, const fs::path& file);

 private:
  Status Drain(bool last);
  Status Diverge();

  LockedStore& store_;
  const SnapshotReader& previous_;
  std::string pending_;
  std::string theirs_;
  std::int64_t offset_ = sizeof(SnapshotHead);
  fs::path draft_;
  Fd file_;
};

struct PathDifference {
  std::string_view path;
  Sighting before;
  Sighting after;
  std::int64_t time_ns = 0;  // When it was made, at the latest.
  bool unseen = false;       // It is no difference, but a directory whose inside is not seen.
};

// Visits the paths whose kind, mode or content differs, and the directories that might hide one.
[[nodiscard]] Status CompareSnapshots(SnapshotReader& before, SnapshotReader& after,
                                      const std::function<Status(const PathDifference&)>& visit);

}  // namespace paddock
