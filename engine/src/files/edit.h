// What a write or a patch makes of a file's bytes. Pure functions, in linear time.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "engine/src/files/files.h"

namespace paddock {

// The largest file that is written or patched.
inline constexpr std::size_t kMaxEditedBytes = std::size_t{32} << 20U;

struct Edited {
  std::string bytes;
  std::string remark;  // For the model, as in "replaced 1 occurrence, at line 7". May be empty.
};

// `content` in the manner of the text that it replaces: a reader is shown neither a byte-order mark
// nor CRLF, and so would not write them back.
Edited Rewritten(std::string_view old, std::string_view content);

// "\n" in the patch stands for either line ending, and new lines end like their neighbours. An
// old_string with a "\r" is first tried byte for byte, which lets a patch change line endings.
// Fails with kInvalidArguments, kNoMatch, kAmbiguousMatch or kLimitReached.
[[nodiscard]] Result<Edited> Patched(std::string_view old, const FilePatch& patch);

}  // namespace paddock
