#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "events/src/base/crypto.h"

namespace paddock {

// The hash of an event that follows one with the hash `previous`, which is empty at seq 0.
inline std::string ChainHash(std::string_view previous, std::int64_t seq, std::int64_t time,
                             std::string_view type, std::string_view data) {
  return Sha256({previous, std::to_string(seq), std::to_string(time), type, data});
}

}  // namespace paddock
