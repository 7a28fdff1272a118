#include "tools/paddock/rpc/line_splitter.h"

#include <algorithm>
#include <utility>

namespace paddock::cli {

void LineSplitter::Feed(std::string_view bytes) {
  for (size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    Append(bytes.substr(0, end));
    EndLine();
    bytes.remove_prefix(end + 1);
  }
  Append(bytes);
}

void LineSplitter::Append(std::string_view piece) {
  constexpr size_t kKeptBytes = 4096;
  if (oversized_ || piece.empty()) return;
  oversized_ = line_.size() + piece.size() > max_bytes_ + (piece.ends_with('\r') ? 1 : 0);
  if (oversized_) {
    line_.resize(std::min(line_.size(), kKeptBytes));
    line_.shrink_to_fit();
  } else {
    line_ += piece;
  }
}

void LineSplitter::EndLine() {
  std::string line = std::move(line_);  // Takes the memory of a long line with it.
  line_.clear();
  if (line.ends_with('\r')) line.pop_back();
  const bool oversized = std::exchange(oversized_, false);
  if (oversized || line.find_first_not_of(" \t\r") != std::string::npos) on_line_(line, oversized);
}

}  // namespace paddock::cli
