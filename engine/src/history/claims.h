// A session's claims on contents. They repeat what its events name, so that collection need not
// read the log of each of a tenant's sessions.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include <paddock/result.h>

#include "events/src/base/paths.h"

namespace paddock {

// A digest as it is in the store's own files. All zeros stands for none.
using DigestBytes = std::array<char, 16>;

DigestBytes PackDigest(std::string_view hex);
std::string UnpackDigest(const DigestBytes& digest);

// Those that are made together have the same `seq` and `time`, and neither ever goes back.
struct ContentClaim {
  std::int64_t seq = 0;   // The events that name it come at or after this one.
  std::int64_t time = 0;  // By which the oldest of a tenant's go first.
  DigestBytes digest{};
};

// `session` is the session's directory in the store. The caller of a change holds the store's lock.

// Stops when `visit` returns false. A missing file has none.
[[nodiscard]] Status ScanClaims(const fs::path& session,
                                const std::function<bool(const ContentClaim&)>& visit);
[[nodiscard]] Status AddClaims(const fs::path& session, std::span<const ContentClaim> claims);
// Gives up the oldest, as far as they are `lapsed`. It needs no free space.
[[nodiscard]] Status DropClaims(const fs::path& session,
                                const std::function<bool(const ContentClaim&)>& lapsed);

}  // namespace paddock
