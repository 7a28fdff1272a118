#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace paddock::cli {

// Cuts a stream into lines, which end in LF or CRLF. Blank ones are skipped. Of a line that is too
// long only the first few kilobytes are kept.
class LineSplitter {
 public:
  using OnLine = std::function<void(std::string_view line, bool oversized)>;

  LineSplitter(std::size_t max_bytes, OnLine on_line)
      : max_bytes_(max_bytes), on_line_(std::move(on_line)) {}

  void Feed(std::string_view bytes);

  // Ends the line so far, as the end of the stream does.
  void EndLine();

 private:
  void Append(std::string_view piece);

  const std::size_t max_bytes_;
  const OnLine on_line_;
  std::string line_;
  bool oversized_ = false;
};

}  // namespace paddock::cli
