#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "events/src/base/crypto.h"

namespace paddock {

// Stands for `text` in a set that must hold millions.
inline std::uint64_t Fingerprint(std::string_view text) {
  const std::string hash = Sha256({text});
  std::uint64_t start = 0;
  std::from_chars(hash.data(), hash.data() + (2 * sizeof start), start, 16);
  return start;
}

}  // namespace paddock
