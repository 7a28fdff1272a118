#include "events/src/mask/mask.h"

#include "events/src/mask/scan.h"

namespace paddock {
namespace {

std::string MaskAll(std::string_view text, mask::Content content) {
  // Masking one secret can change how the text around it reads, and so reveal another.
  constexpr int kMostPasses = 4;
  std::string masked(text);
  for (int pass = 0; pass < kMostPasses; ++pass) {
    std::string next =
        mask::MaskNamedValues(mask::MaskKnownTokens(mask::MaskKeyBlocks(masked, content)), content);
    if (next == masked) break;
    masked = std::move(next);
  }
  return masked;
}

}  // namespace

std::string MaskText(std::string_view text) { return MaskAll(text, mask::Content::kText); }

std::string MaskCode(std::string_view code) { return MaskAll(code, mask::Content::kCode); }

}  // namespace paddock
