// Getting at the files that SQLite has open. Closing any descriptor of a file drops all of this
// process's POSIX locks on it, so the log and its index are never opened a second time.
#pragma once

#include <string>
#include <string_view>

#include <paddock/result.h>

#include "events/src/base/fd.h"

namespace paddock::sqlite {

// The path of the "-wal" or "-shm" file, which lies beside the file that a symbolic link leads to.
std::string SideFile(const std::string& file, std::string_view suffix);

struct Descriptors {
  // Borrows those of a connection that has read `file` in WAL mode and can write to it. They stay
  // open for as long as that connection does, since SQLite too closes none while it holds a lock.
  [[nodiscard]] static Result<Descriptors> Of(const std::string& file);

  int database = -1;
  int index = -1;  // The "-shm" file.
  Fd wal;          // Bears no locks, and so is our own.
};

}  // namespace paddock::sqlite
