#include "sandbox/src/dispatch/capture.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "events/src/base/crypto.h"
#include "events/src/base/io.h"
#include "events/src/base/strings.h"

namespace paddock {
namespace {

// How much may be written to `file` before its filesystem, which may be the log's, is too full.
int64_t RoomFor(const Fd& file) {
  struct statvfs disk{};
  if (::fstatvfs(file.get(), &disk) != 0) return 0;
  if (disk.f_blocks == 0) return Capture::kMaxSpillBytes;  // It has no size.
  const uint64_t floor =
      std::min<uint64_t>(Capture::kKeptFreeBytes, disk.f_blocks * disk.f_frsize / 10);
  const uint64_t free = disk.f_bavail * disk.f_frsize;
  return static_cast<int64_t>(
      std::min<uint64_t>(free - std::min(free, floor), Capture::kMaxSpillBytes));
}

}  // namespace

Capture::Capture(size_t chars, fs::path scratch)
    : chars_(std::min(chars, Excerpt::kMostChars)), scratch_(std::move(scratch)) {}

void Capture::Add(Stream stream, std::string_view bytes) {
  Spill(bytes);
  streams_.at(static_cast<size_t>(stream)).Add(bytes);
}

void Capture::Finish(Execution& execution) {
  const auto& [out, err] = streams_;
  const size_t out_chars = out.KeptChars();
  const size_t err_chars = err.KeptChars();
  // Each stream has half, and whatever the other leaves of its own.
  const size_t err_share = std::min(err_chars, chars_ - std::min(out_chars, chars_ - chars_ / 2));
  execution.stdout_text = out.Cut(chars_ - err_share);
  execution.stderr_text = err.Cut(err_share);
  execution.stdout_bytes = out.bytes();
  execution.stderr_bytes = err.bytes();
  execution.truncated = out_chars + err_chars > chars_;
  if (execution.truncated && !spilling_) OpenSpill();
  execution.spill_path = CloseSpill();
}

void Capture::Spill(std::string_view bytes) {
  if (!spilling_) {
    unspilled_ += bytes;
    if (unspilled_.size() > streams_.front().window()) OpenSpill();
    return;
  }
  if (!spill_ || spill_ended_) return;
  const std::string_view fits =
      bytes.substr(0, std::min(kMaxSpillBytes - spilled_, RoomFor(spill_)));
  spilled_ += std::ssize(fits);
  // A full disk costs the rest of the spill, and not the call. The file never has a gap.
  spill_ended_ = !WriteAll(spill_.get(), fits) || fits.size() < bytes.size();
}

void Capture::OpenSpill() {
  spilling_ = true;
  if (!scratch_.empty()) {
    // The command can write here, so the name is unguessable and must be new.
    spill_path_ = scratch_ / Cat("output-", RandomHex(8), ".log");
    spill_.Reset(::open(spill_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  }
  Spill(std::exchange(unspilled_, {}));
}

std::optional<fs::path> Capture::CloseSpill() {
  const Fd file = std::move(spill_);
  struct stat status{};
  // The command may have removed the file.
  if (!file || ::fstat(file.get(), &status) != 0 || status.st_nlink == 0) return std::nullopt;
  if (std::cmp_greater(status.st_size, chars_)) return spill_path_;
  ::unlink(spill_path_.c_str());  // It holds no more than the result does.
  return std::nullopt;
}

}  // namespace paddock
