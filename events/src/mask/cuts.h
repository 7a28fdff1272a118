// A cut can part a secret from what makes it recognisable. So a text is either cut where no secret
// suffers, or masked together with what was cut from it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace paddock {

// How much of what lies beyond a cut is looked at. It holds the largest key in common use.
inline constexpr std::size_t kMaskContextBytes = 8192;

// FirstChars and LastChars, shortened where need be so that MaskText, given them alone, misses no
// secret that it finds in `text`.
std::string_view MaskableHead(std::string_view text, std::size_t chars);
std::string_view MaskableTail(std::string_view text, std::size_t chars);

// What stood around a part of a stream or a file.
struct MaskContext {
  std::string before;
  bool more_follows = false;  // The part's last line may be unfinished.

  // Adds `passed` to the end of `before`, of which only the newest part is kept.
  void Pass(std::string_view passed);
};

// MaskText for such a part.
std::string MaskPart(std::string_view part, const MaskContext& context);

}  // namespace paddock
