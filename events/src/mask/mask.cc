#include "events/src/mask/mask.h"

#include "events/src/mask/scan.h"

namespace paddock {
namespace {

std::string MaskAll(std::string_view text, mask::Content content) {
  return mask::MaskNamedValues(mask::MaskKnownTokens(mask::MaskKeyBlocks(text, content)), content);
}

}  // namespace

std::string MaskText(std::string_view text) { return MaskAll(text, mask::Content::kText); }

std::string MaskCode(std::string_view code) { return MaskAll(code, mask::Content::kCode); }

}  // namespace paddock
