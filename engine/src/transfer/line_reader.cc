#include "engine/src/transfer/line_reader.h"

#include <zstd.h>

#include <algorithm>
#include <new>
#include <utility>

#include "engine/src/files/text.h"
#include "events/src/base/fail.h"

namespace paddock {
namespace {

constexpr size_t kChunkBytes = size_t{128} << 10U;

// A frame, or a skippable frame such as pzstd puts first.
bool IsZstd(std::string_view start) {
  return start.starts_with("\x28\xb5\x2f\xfd") ||
         (start.size() >= 4 && start[0] >= 0x50 && start[0] <= 0x5f &&
          start.substr(1, 3) == "\x2a\x4d\x18");
}

}  // namespace

LineReader::LineReader(ByteSource source)
    : source_(std::move(source)), zstd_(nullptr, ZSTD_freeDCtx) {}

Result<bool> LineReader::ReadRaw() {
  const size_t had = raw_.size();
  raw_.resize(had + kChunkBytes);
  const size_t count = TRY(source_(raw_.data() + had, kChunkBytes));
  raw_.resize(had + count);
  bytes_read_ += static_cast<std::int64_t>(count);
  return count > 0;
}

Status LineReader::Sniff() {
  for (bool more = true; more && raw_.size() < 4;) more = TRY(ReadRaw());
  if (raw_.starts_with("\xff\xfe") || raw_.starts_with("\xfe\xff")) {
    return Fail(Code::kCorruptLog, "the file is UTF-16; convert it: iconv -f UTF-16 -t UTF-8");
  }
  if (raw_.starts_with("\x1f\x8b")) {
    return Fail(Code::kCorruptLog, "the file is compressed with gzip; decompress it first");
  }
  if (IsZstd(raw_)) {
    zstd_.reset(ZSTD_createDCtx());
    if (!zstd_) throw std::bad_alloc();
  }
  return {};
}

Result<bool> LineReader::Decompress() {
  const size_t had = text_.size();
  text_.resize(had + kChunkBytes);
  ZSTD_outBuffer out{text_.data() + had, kChunkBytes, 0};
  // Within a frame the decoder may still hold output, so it is asked before more is read.
  for (bool more = true; more && out.pos == 0;) {
    if (in_frame_ || !raw_.empty()) {
      ZSTD_inBuffer in{raw_.data(), raw_.size(), 0};
      const size_t wanted = ZSTD_decompressStream(zstd_.get(), &out, &in);
      if (ZSTD_isError(wanted) != 0) {
        return Fail(Code::kCorruptLog, "cannot decompress the file: ", ZSTD_getErrorName(wanted));
      }
      in_frame_ = wanted != 0;
      raw_.erase(0, in.pos);
    }
    if (out.pos == 0 && raw_.empty()) more = TRY(ReadRaw());
  }
  text_.resize(had + out.pos);
  bytes_expanded_ += static_cast<std::int64_t>(out.pos);
  if (bytes_expanded_ > std::max(kFreeExpansionBytes, bytes_read_ * kMaxExpansionRatio)) {
    return Fail(Code::kCorruptLog, "the file expands to more than ", kFreeExpansionBytes >> 20U,
                " MiB and ", kMaxExpansionRatio, " times its size; if you trust it, decompress it",
                " first");
  }
  return out.pos > 0;
}

Result<bool> LineReader::Fill() {
  if (bytes_read_ == 0) TRY(Sniff());
  text_.erase(0, std::exchange(start_, 0));
  if (zstd_) return Decompress();
  if (raw_.empty()) TRY(ReadRaw());
  const bool any = !raw_.empty();
  text_ += raw_;
  raw_.clear();
  return any;
}

Result<bool> LineReader::SkipBlanks() {
  for (bool more = true; more;) {
    for (; start_ < text_.size(); ++start_) {
      const char c = text_[start_];
      if (c != '\n' && c != '\r' && c != ' ' && c != '\t') return true;
      if (c == '\n') ++line_;
    }
    more = TRY(Fill());
  }
  return false;
}

Result<std::optional<std::string_view>> LineReader::Next() {
  std::string_view line;
  while (line.empty()) {
    const bool any = TRY(SkipBlanks());
    if (!any) return std::nullopt;
    size_t size = 0;
    for (bool more = true; more;) {
      const size_t end = text_.find('\n', start_ + size);
      unterminated_ = end == std::string::npos;
      size = (unterminated_ ? text_.size() : end) - start_;
      if (size > kMaxLineBytes) {
        return Fail(Code::kCorruptLog, "the line is longer than ", kMaxLineBytes >> 20U, " MiB");
      }
      if (!unterminated_) break;
      more = TRY(Fill());
    }
    line = std::string_view(text_).substr(start_, size);
    start_ += size;
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    line = Trim(line);
  }
  return line;
}

}  // namespace paddock
