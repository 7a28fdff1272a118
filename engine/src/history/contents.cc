#include "engine/src/history/contents.h"

#include <fcntl.h>
#include <zstd.h>

#include "engine/src/history/claims.h"
#include "events/src/base/crypto.h"
#include "events/src/base/fd.h"

namespace paddock {

bool IsStoreName(std::string_view name) {
  return !name.empty() && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

Contents::Contents(const Log& log, const Settings& settings, const Header& header)
    : log_(log),
      store_(settings.history_root() / (IsStoreName(header.history) ? header.history : "none")),
      own_(store_ / "sessions" / header.site.scratch.filename()) {}

bool Contents::Has(std::string_view digest) const {
  return IsStoreName(digest) && ::access(Cat(store_, "/objects/", digest).c_str(), F_OK) == 0;
}

Status Contents::Read(std::string_view digest, const ByteSink& sink) const {
  if (!IsStoreName(digest)) return Fail(Code::kNotFound, "that content was not kept");
  const std::string path = Cat(store_, "/objects/", digest);
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno == ENOENT)
    return Fail(Code::kNotFound, "the content ", digest, " is no longer kept");
  if (!file) return FailErrno(Code::kStorage, "cannot open ", path);

  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                   ZSTD_freeDCtx);
  const auto damaged = [&] {
    return Fail(Code::kCorruptLog, "the kept content ", path, " does not match its digest");
  };
  std::string packed(32 << 10, '\0');
  std::string plain(64 << 10, '\0');
  Sha256Stream hash;
  size_t unfinished = 1;
  while (const ssize_t size =
             TEMP_FAILURE_RETRY(::read(file.get(), packed.data(), packed.size()))) {
    if (size < 0) return FailErrno(Code::kStorage, "cannot read ", path);
    // zstd takes a frame's last byte only once it has given all of the output.
    for (ZSTD_inBuffer in{packed.data(), static_cast<size_t>(size), 0}; in.pos < in.size;) {
      ZSTD_outBuffer out{plain.data(), plain.size(), 0};
      unfinished = ZSTD_decompressStream(context.get(), &out, &in);
      if (ZSTD_isError(unfinished) != 0) return damaged();
      hash.Add({plain.data(), out.pos});
      TRY(sink({plain.data(), out.pos}));
    }
  }
  if (unfinished != 0 || ContentDigest(log_, hash.Finish()) != digest) return damaged();
  return {};
}

Result<std::string> Contents::Load(std::string_view digest, size_t max_bytes) const {
  std::string whole;
  TRY(Read(digest, [&](std::string_view bytes) -> Status {
    if (whole.size() + bytes.size() > max_bytes)
      return Fail(Code::kLimitReached, "the content has more than ", max_bytes, " bytes");
    whole += bytes;
    return {};
  }));
  return whole;
}

std::int64_t Contents::KeptFrom() const {
  std::int64_t first = kEndOfLog;
  std::ignore = ScanClaims(own_, [&](const ContentClaim& claim) {
    first = claim.seq;
    return false;
  });
  return first;
}

}  // namespace paddock
