// What a host moves in and out of a session's files. See Session::ReadFile.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <paddock/result.h>

namespace paddock {

// The most that one request reads, writes or lists. More is kLimitReached.
inline constexpr std::int64_t kMaxTransferBytes = std::int64_t{8} << 20U;
inline constexpr std::int64_t kMaxListedFiles = 10'000;

enum class FileKind { kFile, kDirectory, kLink, kOther };

template <>
struct Names<FileKind> {
  static constexpr std::string_view kKind = "kind";
  static constexpr auto kValues =
      std::to_array<std::string_view>({"file", "directory", "link", "other"});
};

struct FileEntry {
  std::string name;  // Its bytes as they are, which need not be UTF-8.
  FileKind kind = FileKind::kOther;
  std::int64_t size = 0;   // 0 unless it is a regular file.
  std::int64_t mtime = 0;  // In milliseconds since the epoch.
};

struct FileRange {
  std::int64_t offset = 0;
  std::optional<std::int64_t> length;  // Absent: all the rest, which must fit in one request.
};

struct FilePiece {
  std::string data;       // Shorter than was asked for only at the end of the file.
  std::int64_t size = 0;  // Of the whole file.
};

// A part of a directory, whose entries are in the order of their names' bytes.
struct FilePage {
  std::string after;                  // Only the names that come after this one.
  std::optional<std::int64_t> limit;  // Absent: all the rest, which must fit in one request.
};

// kReplace is atomic, and an append that fails is taken back. Either makes a missing file.
enum class WriteMode { kReplace, kAppend };

}  // namespace paddock
