#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace paddock {

// The start and the end of a stream, in memory that is bounded by the characters wanted of it.
class Excerpt {
 public:
  static constexpr std::size_t kMostChars = std::size_t{1} << 28;

  explicit Excerpt(std::size_t most_chars);

  void Add(std::string_view bytes);

  // All that was added, or its start and its end.
  std::string Kept() const { return head_ + tail_; }
  // The characters of that, which are more than `most_chars` unless it is all.
  std::size_t KeptChars() const;
  // Valid UTF-8 of about `chars` characters at most, with a line that marks the cut if there is
  // one.
  std::string Cut(std::size_t chars) const;

  std::int64_t bytes() const { return bytes_; }
  // So many bytes hold `most_chars` characters and what a cut looks at.
  std::size_t window() const { return window_; }

 private:
  std::size_t window_;
  std::string head_;
  std::string tail_;  // What came after the head, or at least the last `window_` bytes of that.
  std::int64_t bytes_ = 0;
};

}  // namespace paddock
