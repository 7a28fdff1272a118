// A cut can part a secret from what makes it recognisable. So a text is either cut where no secret
// suffers, or masked together with what was cut from it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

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

struct MaskSource {
  std::string part;
  MaskContext context;
};

// MaskPart for a text that was made of `sources` by interleaving and overwriting them. That can
// part a secret from its name or break it up, so any four bytes in a row of a secret that is found
// only in a source are masked too.
std::string MaskRearranged(std::string_view part, const MaskContext& context,
                           const std::vector<MaskSource>& sources);

}  // namespace paddock
