// The host's own use of a session's files.
#pragma once

#include <string_view>
#include <vector>

#include "engine/src/files/files.h"
#include "engine/src/model/host_reach.h"
#include "engine/src/runtime/log.h"
#include "engine/src/runtime/settings.h"
#include "sandbox/src/fence/fence.h"

namespace paddock {

// The policy of a session whose files the host may use.
[[nodiscard]] Result<SessionPolicy> PolicyForHostFiles(const Settings& settings,
                                                       const SessionView& log);

// Made for one request. Each method finds its place behind the fence, logs what it is about to do
// there, and does it through the descriptors that it found. All of them wait for the disk.
class HostFiles {
 public:
  [[nodiscard]] static Result<HostFiles> Open(Log& log, const Settings& settings,
                                              const SessionPolicy& session, Actor by,
                                              ChangeAnnouncer announce);

  const Header& header() const { return session_.header.value; }

  [[nodiscard]] Result<FilePiece> Read(const fs::path& path, const FileRange& range) const;
  [[nodiscard]] Result<FileEntry> Write(const fs::path& path, std::string_view data, WriteMode mode,
                                        const DiskRoom& room) const;
  [[nodiscard]] Result<std::vector<FileEntry>> List(const fs::path& path,
                                                    const FilePage& page) const;
  [[nodiscard]] Result<FileEntry> Stat(const fs::path& path) const;
  [[nodiscard]] Status Delete(const fs::path& path) const;

 private:
  HostFiles(Log& log, const Settings& settings, const SessionPolicy& session, Actor by,
            ChangeAnnouncer announce, Fence fence);

  fs::path Absolute(const fs::path& path) const;
  Status Check(FileOp op, const fs::path& path, const Location& place) const;
  // Where `path` leads, whatever is there. It comes before the fence is asked, whose errors would
  // tell what lies outside. What the fence then finds is checked again.
  Result<Location> Reach(FileOp op, const fs::path& path) const;
  Result<Location> Find(FileOp op, const fs::path& path) const;
  Result<Permit> Request(FileOp op, const fs::path& path) const;
  Status DeleteOther(const fs::path& path, const Location& place) const;
  Status Note(FileOp op, const Location& place, std::int64_t offset = 0,
              std::int64_t bytes = 0) const;

  Log& log_;
  const Settings& settings_;
  const SessionPolicy& session_;
  Actor by_;
  ChangeAnnouncer announce_;
  HostReach reach_;
  Fence fence_;
};

}  // namespace paddock
