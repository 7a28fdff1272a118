#include "engine/src/history/claims.h"

#include <fcntl.h>

#include <charconv>
#include <vector>

#include "events/src/base/fail.h"
#include "events/src/base/fd.h"
#include "events/src/base/io.h"

// The file is a row of ContentClaim. The place of the first holds only the offset of the oldest
// that still counts.

namespace paddock {
namespace {

constexpr off_t kClaimBytes = sizeof(ContentClaim);

Fd OpenClaims(const fs::path& session, int flags) {
  return Fd(::open((session / "claims").c_str(), flags | O_CLOEXEC, 0600));
}

// Returns the offset at which it stopped.
Result<off_t> VisitClaims(const Fd& file, const std::function<bool(const ContentClaim&)>& visit) {
  off_t offset = 0;
  if (::pread(file.get(), &offset, sizeof offset, 0) != sizeof offset || offset < kClaimBytes)
    offset = kClaimBytes;
  std::vector<ContentClaim> page(256);
  while (true) {
    const ssize_t bytes = ::pread(file.get(), page.data(), page.size() * kClaimBytes, offset);
    if (bytes < 0) return FailErrno(Code::kStorage, "cannot read history's claims");
    if (bytes < kClaimBytes) return offset;
    for (const ContentClaim& claim : std::span(page).first(bytes / kClaimBytes)) {
      if (!visit(claim)) return offset;
      offset += kClaimBytes;
    }
  }
}

}  // namespace

DigestBytes PackDigest(std::string_view hex) {
  DigestBytes digest{};
  for (size_t i = 0; i < std::min(digest.size(), hex.size() / 2); ++i) {
    unsigned byte = 0;
    std::from_chars(hex.data() + (2 * i), hex.data() + (2 * i) + 2, byte, 16);
    digest[i] = static_cast<char>(byte);
  }
  return digest;
}

std::string UnpackDigest(const DigestBytes& digest) {
  return digest == DigestBytes() ? "" : Hex({digest.data(), digest.size()});
}

Status ScanClaims(const fs::path& session, const std::function<bool(const ContentClaim&)>& visit) {
  const Fd file = OpenClaims(session, O_RDONLY);
  if (!file && errno == ENOENT) return {};
  TRY(VisitClaims(file, visit));
  return {};
}

Status AddClaims(const fs::path& session, std::span<const ContentClaim> claims) {
  if (claims.empty()) return {};
  const Fd file = OpenClaims(session, O_WRONLY | O_CREAT);
  // A claim that was cut short by a crash is overwritten.
  const off_t end = ::lseek(file.get(), 0, SEEK_END) / kClaimBytes * kClaimBytes;
  ::lseek(file.get(), std::max(end, kClaimBytes), SEEK_SET);
  TRY(WriteAll(file.get(), {reinterpret_cast<const char*>(claims.data()), claims.size_bytes()}));
  if (::fdatasync(file.get()) != 0)
    return FailErrno(Code::kStorage, "cannot sync history's claims");
  return {};
}

Status DropClaims(const fs::path& session, const std::function<bool(const ContentClaim&)>& lapsed) {
  const Fd file = OpenClaims(session, O_RDWR);
  if (!file && errno == ENOENT) return {};
  bool any = false;
  const off_t offset = TRY(VisitClaims(file, [&](const ContentClaim& claim) {
    const bool drop = lapsed(claim);
    any = any || drop;
    return drop;
  }));
  if (!any) return {};
  if (::pwrite(file.get(), &offset, sizeof offset, 0) < 0 || ::fdatasync(file.get()) != 0)
    return FailErrno(Code::kStorage, "cannot drop history's claims");
  // Only to give the space back.
  ::fallocate(file.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, kClaimBytes,
              offset - kClaimBytes);
  return {};
}

}  // namespace paddock
