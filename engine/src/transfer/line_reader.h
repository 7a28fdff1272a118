// The lines of a file that nobody vouches for, in bounded memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <paddock/result.h>

struct ZSTD_DCtx_s;

namespace paddock {

inline constexpr std::size_t kMaxLineBytes = std::size_t{64} << 20U;
// A zstd file may expand to the larger of this size and this multiple of what has been read.
inline constexpr std::int64_t kFreeExpansionBytes = std::int64_t{256} << 20U;
inline constexpr std::int64_t kMaxExpansionRatio = 100;

// Fills the buffer in part or whole, and returns how many bytes it gave: 0 at the end.
using ByteSource = std::function<Result<std::size_t>(char* buffer, std::size_t size)>;

// Reads plain text or a series of zstd frames, whichever the first bytes show.
class LineReader {
 public:
  explicit LineReader(ByteSource source);

  // The next line that is not blank, without a byte-order mark or surrounding white space. Valid
  // until the next call. Absent at the end. Damage and a broken limit are kCorruptLog.
  [[nodiscard]] Result<std::optional<std::string_view>> Next();

  // Of the line that Next gave or failed on, counting from 1.
  std::int64_t line() const { return line_; }
  // Whether that line ended with the input and not with a newline.
  bool unterminated() const { return unterminated_; }
  // At the end: whether the input stopped inside a zstd frame.
  bool torn_frame() const { return in_frame_; }

 private:
  Result<bool> ReadRaw();
  Status Sniff();
  // Adds to `text_`, or returns false at the end.
  Result<bool> Fill();
  Result<bool> Decompress();
  Result<bool> SkipBlanks();

  ByteSource source_;
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> zstd_;
  std::string raw_;   // Read, and not yet in `text_`.
  std::string text_;  // Not yet given out, from `start_` on.
  std::size_t start_ = 0;
  std::int64_t line_ = 1;
  std::int64_t bytes_read_ = 0;
  std::int64_t bytes_expanded_ = 0;
  bool unterminated_ = false;
  bool in_frame_ = false;
};

}  // namespace paddock
