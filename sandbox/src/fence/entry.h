// Makes one name in a directory exactly a given file, link or directory, or nothing.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "sandbox/src/fence/fence.h"

namespace paddock {

// Takes one change. What is new is finished under the name `draft` and then renamed, so a crash
// leaves the old or the new and perhaps the draft, and other hard links keep the old content. A
// change is refused if the entry has been touched since it was opened. Errors do not name the path.
class DirectoryEntry {
 public:
  using Sink = std::function<Status(std::string_view bytes)>;

  // `path` is resolved, and its directory exists. If `durable`, a file is synced before it gets
  // its name. To sync the directory is left to the caller, who may have more to change there.
  [[nodiscard]] static Result<DirectoryEntry> Open(const Fence& fence, const fs::path& path,
                                                   std::string draft, bool durable);

  // These take the place of nothing, a file or a link. A file gets no set-id bit, since its owner
  // may not be the one that it had.
  [[nodiscard]] Status PutFile(mode_t mode, const std::function<Status(const Sink&)>& source) const;
  [[nodiscard]] Status PutLink(const std::string& target) const;
  // This takes the place of nothing.
  [[nodiscard]] Status PutDirectory(mode_t mode) const;
  // A directory must be empty.
  [[nodiscard]] Status Remove() const;
  // Removes what a crash left.
  void RemoveDraft() const;

 private:
  DirectoryEntry(Permit permit, Location parent, std::string draft, bool durable);

  const Location& place() const { return permit_.places().front(); }
  int directory() const { return parent_.directory.get(); }
  Status CheckUntouched() const;
  // Renames the draft if it was `made`, and otherwise removes it.
  Status Publish(Status made) const;

  Permit permit_;
  Location parent_;
  std::string name_;
  std::string draft_;
  bool durable_;
};

// Gives the directory at the resolved `path` the mode that `choose` makes of its present one.
[[nodiscard]] Status ChangeDirectoryMode(const Fence& fence, const fs::path& path,
                                         const std::function<Result<mode_t>(mode_t)>& choose);

}  // namespace paddock
