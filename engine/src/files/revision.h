// Works changes out against the files' present content, in memory.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/src/files/files.h"
#include "sandbox/src/fence/fence.h"

namespace paddock {

// One, or two for a move.
std::size_t PlacesTouchedBy(const FileChange& change);
// The paths that `changes` touch, in order.
std::vector<PathIntent> IntentsOf(const FileChanges& changes);

// What becomes of one file. The numbers are indexes into the places.
struct Revision {
  std::size_t place = 0;
  std::optional<std::size_t> like;    // See Permit::Change.
  std::optional<std::string> before;  // Absent for a new file. Empty if it cannot be shown.
  std::optional<std::string> after;   // Absent for a removal.
  std::optional<Error> unread;        // Why `before` cannot be shown.
  bool wholesale = false;             // The change takes no account of what `before` holds.
  std::string caveat;                 // For the head of the diff.
};

class Revisions {
 public:
  // `places` are where the IntentsOf the changes lead, and outlive this.
  explicit Revisions(const std::vector<Location>& places) : places_(places) {}

  // Each change is given to one of these, in order. The second is for a change whose files cannot
  // be read, for the reason `why`, and serves only the diff.
  [[nodiscard]] Status Add(const FileChange& change);
  void AddUnseen(const FileChange& change, const Error& why);

  // The index of the next change's first place.
  std::size_t next_place() const { return next_place_; }
  const std::vector<Revision>& files() const { return files_; }
  // For the model, a line for each change.
  const std::vector<std::string>& summary() const { return summary_; }

  // See PreviewChanges.
  std::string Diff() const;

 private:
  // The index in `files_` for the next place. Its `after` is what the file holds so far.
  std::size_t OpenNext();
  std::string NameOf(const Revision& file) const;
  Status CheckText(const Revision& file) const;
  Status CheckAbsent(const Revision& file) const;

  Status Make(std::size_t index, const FileWrite& write);
  Status Make(std::size_t index, const FilePatch& patch);
  Status Make(std::size_t index, const FileRemoval& removal);
  Status Make(std::size_t index, const FileAddition& addition);
  Status Make(std::size_t index, const FileUpdate& update);
  Status Move(std::size_t index, std::string_view remark);

  const std::vector<Location>& places_;
  std::size_t next_place_ = 0;
  std::vector<Revision> files_;
  std::vector<std::string> summary_;
};

}  // namespace paddock
