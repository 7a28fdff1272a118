// Changes files at their Locations, through the descriptors alone.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "sandbox/src/policy/location.h"

namespace paddock {

struct Replacement {
  const Location& place;
  std::optional<std::string_view> bytes;  // Absent: the file or link is removed.
  // The regular file whose mode it gets, and as much of its owner and extended attributes as this
  // process may set. Null for a new file.
  const Location* like = nullptr;
  bool in_place = false;  // Its directory may not be changed.
};

struct ReplacementFailure {
  std::size_t index = 0;
  int error = 0;       // An errno.
  bool undone = true;  // If not, the system also refused to take an earlier one back.
};

// Makes all of the changes, in order and on disk, or none. Each new file is finished beside its
// place before the first name changes, so that only a crash between two renames leaves a part made.
// Makes missing parents. Other hard links keep the old content. A file that may be written, but
// whose name cannot be replaced, goes through OverwriteFile.
[[nodiscard]] std::optional<ReplacementFailure> ReplaceFiles(std::span<const Replacement> changes);

// Writes into the existing file, and returns an errno or 0. A failure leaves the old content, but a
// reader or a crash may see a part of the change.
[[nodiscard]] int OverwriteFile(const Location& place, std::string_view bytes);

// Adds to the existing file, and returns an errno or 0. A failure leaves it as it was.
[[nodiscard]] int AppendToFile(const Location& place, std::string_view bytes);

// Writes at `offset`, and returns an errno or 0. It never raises SIGXFSZ.
[[nodiscard]] int WriteAt(const Fd& file, std::size_t offset, std::string_view bytes);

// Gives `file` the mode of the regular file `old`, and as much of its owner and extended attributes
// as this process may set. Returns an errno or 0.
[[nodiscard]] int CopyAttributes(const Location& old, const Fd& file);

// Puts its names on disk. They have changed by now, so a failure cannot be told as "no change".
void SyncDirectory(int directory);

}  // namespace paddock
