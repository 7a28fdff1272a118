#pragma once

#include <cstddef>
#include <string_view>

#include <paddock/result.h>

namespace paddock {

// Keeps a model's UTF-8 from breaking a file that is in another encoding. Which one cannot be
// known, so it allows what is safe in them all: ASCII, at places where a character is sure to
// start. Its errors are kNotText.
class EncodingGuard {
 public:
  explicit EncodingGuard(std::string_view file);

  // For text that is to go into the file, or to be cut from within a line of it.
  [[nodiscard]] Status CheckText(std::string_view text) const;
  // For a cut before byte `at` of `text`, which is the file but for its line endings.
  [[nodiscard]] Status CheckBoundary(std::string_view text, std::size_t at) const;

 private:
  bool shifted_;  // ISO 2022, where an escape sequence changes what ASCII's bytes mean.
  bool legacy_;
};

}  // namespace paddock
