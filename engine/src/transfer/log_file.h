// From the bytes of a file to a sound chain of events. Touches no store.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/audit.h>

#include "engine/src/config/config.h"
#include "engine/src/transfer/line_reader.h"

namespace paddock {

struct LogFile {
  std::string id;  // As its last header has it, and unchecked. Empty if there is none.
  std::string_view format = "paddock";
  std::vector<std::string> warnings;
  std::optional<SignedHead> signature;  // Its last line, if that is one. No key has checked it.
};

// Gives each event of an export, or of a DeepSeek Harness log that is to be called `id`, to `take`.
// An error in the file names its line.
[[nodiscard]] Result<LogFile> ReadLogFile(LineReader& lines, const std::string& id,
                                          LogContent content,
                                          const std::function<Status(Event)>& take);

// The same for an export alone, whose events and signature are taken as the file states them: the
// chain is for the caller to check. A line with a member that no hash covers is refused.
[[nodiscard]] Result<LogFile> ReadExportAsStated(LineReader& lines,
                                                 const std::function<Status(Event)>& take);

}  // namespace paddock
