// What a write or a patch makes of a file's bytes. Pure functions, in linear time.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/src/files/text.h"

namespace paddock {

struct Edited {
  std::string bytes;
  std::string remark;  // For the model, as in "replaced 1 occurrence, at line 7". May be empty.
};

// `content` in the manner of the text that it replaces: a reader is shown neither a byte-order mark
// nor CRLF, and so would not write them back. Fails with kNotText or kLimitReached.
[[nodiscard]] Result<Edited> Rewritten(std::string_view old, std::string_view content);

// "\n" in the patch stands for either line ending, and new lines end like their neighbours. An
// old_string with a "\r" is first tried byte for byte, which lets a patch change line endings.
// Fails with kInvalidArguments, kNoMatch, kAmbiguousMatch, kNotText or kLimitReached.
[[nodiscard]] Result<Edited> Patched(std::string_view old, const FilePatch& patch);

// Each hunk goes to the first place after the last where its old lines are found: exactly, else
// without trailing space, else without space at either end. Context keeps the file's own bytes, and
// new lines end like their neighbours. Fails with kNoMatch, kNotText or kLimitReached.
[[nodiscard]] Result<Edited> WithHunks(std::string_view old, const std::vector<Hunk>& hunks);

}  // namespace paddock
