// Looks at single paths of a workspace, by history's rules. It follows no link, opens nothing but
// regular files and directories, and reads nothing that is hidden from the session in any mode.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "engine/src/history/claims.h"
#include "engine/src/history/contents.h"
#include "engine/src/history/exclusions.h"

namespace paddock {

// A walk holds a descriptor for each level.
inline constexpr int kDeepestDirectory = 100;

// A path as it was found. Snapshots hold these as they are in memory.
struct Sighting {
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t mtime_ns = 0;
  std::int64_t ctime_ns = 0;
  DigestBytes digest{};
  std::uint16_t mode = 0;
  PathKind kind = PathKind::kAbsent;
  bool omitted = false;
  Omission why = Omission::kExcluded;
  // It was changed so shortly before it was read that another change might leave its times alone.
  bool racy = false;
  std::uint16_t unused = 0;  // So that there is no padding.

  // What `status` alone tells.
  static Sighting Of(const struct stat& status);
  // Whether nothing has touched the file between the two.
  bool Untouched(const Sighting& other) const;
  bool IsOmitted(Omission reason) const { return omitted && why == reason; }
  Sighting Omitted(Omission reason) const;
  PathState State() const;

  bool operator==(const Sighting&) const = default;
};

// Gives its sink a content in pieces, and can do so again.
using ContentSource = std::function<Status(const ByteSink&)>;

// Stores a content under its digest, and returns why not if it does not.
using ContentKeeper = std::function<std::optional<Omission>(
    const std::string& digest, std::int64_t size, const ContentSource& source)>;

// For one thread. Making one looks at the disk, to see where hidden links lead.
class WorkspaceReader {
 public:
  WorkspaceReader(const Log& log, const Settings& settings, const SessionPolicy& session,
                  std::stop_token stop = {});

  // What is at `path`, as in Transition, now. Its content is hashed and not kept. Beneath a file or
  // a link nothing is, and beneath a directory with an omission the kind is unknown.
  PathState StateOf(std::string_view path) const;

  // What is known of `path` by its status and its name: all but its content.
  Sighting Glance(const std::string& path, const struct stat& status) const;
  // Adds the content of the file or link `name` in `directory`, which has had a glance.
  Sighting Read(int directory, const char* name, const Sighting& glanced,
                const ContentKeeper& keep) const;

  const fs::path& workspace() const { return workspace_; }
  // The same for all readers that would see the same.
  std::string RulesDigest() const;

 private:
  std::optional<Omission> RuleFor(const std::string& path, bool directory) const;
  Sighting ReadContent(int directory, const char* name, const Sighting& glanced,
                       const ContentKeeper& keep) const;

  const Log& log_;
  const HistoryConfig& config_;
  const fs::path workspace_;
  const std::stop_token stop_;
  const Exclusions exclusions_{config_.exclude};
  std::vector<std::string> hidden_;  // From the workspace, and sorted.
  mutable std::string buffer_;
};

}  // namespace paddock
