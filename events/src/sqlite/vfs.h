#pragma once

#include <sqlite3.h>

#include <string>

#include "events/src/sqlite/reserve.h"

namespace paddock::sqlite {

// SQLite's default VFS, with two rules added for the connections that name it:
//
// - Writes and truncations keep the room of a Reserve.
// - A checkpoint holds the write lock throughout, or does not start. Before 3.51.3, one that starts
//   while another connection's commit resets the write-ahead log marks frames as copied that were
//   not, and their pages are lost. SQLite's own modes do not rule that out: each goes on without
//   the lock if it is busy. The checkpoint on close needs no rule, since it runs only under an
//   exclusive lock on the whole file.
//
// It must outlive those connections.
class Vfs : private sqlite3_vfs {
 public:
  explicit Vfs(Reserve& reserve);
  Vfs(const Vfs&) = delete;
  Vfs& operator=(const Vfs&) = delete;
  ~Vfs();

  const std::string& name() const { return name_; }

 private:
  static int Open(sqlite3_vfs* vfs, const char* path, sqlite3_file* file, int flags, int* given);

  sqlite3_vfs& real_;
  Reserve& reserve_;
  const std::string name_;
};

}  // namespace paddock::sqlite
