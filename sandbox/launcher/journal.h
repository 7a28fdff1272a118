// The journal of a command's attempts to change its workspace, which Process::Release asks for. It
// is a row of records, each a mark, a text and a NUL. Shared with the engine, which reads them.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace paddock::launcher {

// The text of a dated record is a time in nanoseconds, a space and a path.
enum class JournalMark : char {
  kPath = 'P',       // This absolute path is about to be made, changed or removed.
  kTree = 'T',       // So is all beneath it, since a directory is being renamed. Dated now.
  kEdited = 'M',     // The file had been changed since the command began. Dated with its mtime.
  kInode = 'I',      // A file with several names is about to be changed. The text is its number.
  kWitnessed = 'W',  // Each attempt is seen. Should the launcher die, no more get through.
  kBlind = 'B',      // Not every attempt is seen.
  kEnd = 'E',        // Every process of the command is dead.
  // The launcher writes none of these.
  kHead = 'H',
  kHandedOver = 'S',  // To a launcher.
  kFinished = 'F',
};

// A command can give a file any time at all, so this may wrap.
inline std::int64_t Nanoseconds(const timespec& time) {
  return static_cast<std::int64_t>((static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000) +
                                   time.tv_nsec);
}

// A journal that has lost a record loses its write permission, which takes no space.
inline void AppendToJournal(int journal, JournalMark mark, std::string_view text = {}) {
  std::string record(1, static_cast<char>(mark));
  record.append(text).push_back('\0');
  if (!std::cmp_equal(::write(journal, record.data(), record.size()), record.size()))
    ::fchmod(journal, S_IRUSR);
}

}  // namespace paddock::launcher
