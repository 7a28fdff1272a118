#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <paddock/sandbox.h>

#include "events/src/base/fd.h"
#include "events/src/base/paths.h"
#include "sandbox/src/dispatch/excerpt.h"

namespace paddock {

// Keeps the head and tail of a command's output in memory bounded by `chars`, and, if that is not
// all of it, the start of both streams in a file in `scratch`, in the order of their arrival.
class Capture {
 public:
  static constexpr std::int64_t kMaxSpillBytes = std::int64_t{64} << 20;
  // The file leaves this much of its filesystem free, or a tenth of it if that is less.
  static constexpr std::int64_t kKeptFreeBytes = std::int64_t{32} << 20;

  Capture(std::size_t chars, fs::path scratch);

  void Add(Stream stream, std::string_view bytes);

  // Sets the texts, the counts, `truncated` and `spill_path`. Call it once.
  void Finish(Execution& execution);

 private:
  void Spill(std::string_view bytes);
  void OpenSpill();
  std::optional<fs::path> CloseSpill();  // The file, if it is there and of use.

  std::size_t chars_;
  fs::path scratch_;
  std::array<Excerpt, 2> streams_{Excerpt(chars_), Excerpt(chars_)};
  std::string unspilled_;
  bool spilling_ = false;
  Fd spill_;
  bool spill_ended_ = false;
  fs::path spill_path_;
  std::int64_t spilled_ = 0;
};

}  // namespace paddock
