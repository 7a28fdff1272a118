// Puts as many asterisks in the place of a secret as it has bytes, so that lengths still hold.
#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace paddock {

// No secret is empty or has a line break.
void Blank(std::string& text, std::span<const std::string> secrets);

// The same for a text that comes in pieces. It holds back the bytes after the last line break, and
// of those one fewer than the longest secret has. That never depends on how like a secret they are,
// which would let a reader guess one byte by byte.
class Blanker {
 public:
  // Makes `piece` what may now be passed on. `secrets` may grow from one piece to the next.
  void Pass(std::string& piece, std::span<const std::string> secrets, bool last);

 private:
  std::string held_;           // As it came,
  std::size_t condemned_ = 0;  // and how much of its start is the end of a secret.
};

}  // namespace paddock
