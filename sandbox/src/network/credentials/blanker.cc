#include "sandbox/src/network/credentials/blanker.h"

#include <string.h>

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

namespace paddock {

void Blank(std::string& text, std::span<const std::string> secrets) {
  Blanker().Pass(text, secrets, /*last=*/true);
}

void Blanker::Pass(std::string& piece, std::span<const std::string> secrets, bool last) {
  piece.insert(0, held_);
  // All are found before any is blanked, since they may overlap.
  std::vector<std::pair<size_t, size_t>> found = {{0, condemned_}};
  size_t longest = 1;
  for (const std::string& secret : secrets) {
    longest = std::max(longest, secret.size());
    for (size_t at = 0; at < piece.size(); ++at) {
      const void* const hit = ::memmem(&piece[at], piece.size() - at, secret.data(), secret.size());
      if (hit == nullptr) break;
      at = static_cast<const char*>(hit) - piece.data();
      found.emplace_back(at, at + secret.size());
    }
  }

  size_t passed = last ? piece.size() : piece.size() - std::min(piece.size(), longest - 1);
  passed += std::string_view(piece).substr(passed).find_last_of("\r\n") + 1;
  held_ = piece.substr(passed);
  condemned_ = 0;
  for (const auto& [begin, end] : found) {
    std::fill(piece.data() + begin, piece.data() + end, '*');
    // One that lies wholly in what is held will be found again.
    if (begin <= passed && end > passed) condemned_ = std::max(condemned_, end - passed);
  }
  piece.resize(passed);
}

}  // namespace paddock
