#include "sandbox/src/dispatch/excerpt.h"

#include "events/src/base/strings.h"
#include "events/src/base/utf8.h"
#include "events/src/mask/cuts.h"

namespace paddock {
namespace {

std::string CutMarker(int64_t omitted) { return Cat("\n[... ", omitted, " bytes omitted ...]\n"); }

}  // namespace

Excerpt::Excerpt(size_t most_chars)
    : window_(4 * std::min(most_chars, kMostChars) + kMaskContextBytes) {}

void Excerpt::Add(std::string_view bytes) {
  bytes_ += std::ssize(bytes);
  const size_t to_head = std::min(bytes.size(), window_ - head_.size());
  head_ += bytes.substr(0, to_head);
  tail_ += bytes.substr(to_head);
  if (tail_.size() > 2 * window_) tail_.erase(0, tail_.size() - window_);
}

size_t Excerpt::KeptChars() const {
  const std::string kept = Kept();
  size_t count = 0;
  for (std::string_view rest = kept; !rest.empty(); ++count) {
    rest.remove_prefix(FirstChars(rest, 1).size());
  }
  return count;
}

std::string Excerpt::Cut(size_t chars) const {
  chars = std::min(chars, kMostChars);
  const std::string kept = Kept();
  if (FirstChars(kept, chars).size() == kept.size()) return ToUtf8(kept);
  const size_t marker = CutMarker(bytes_).size();
  const size_t room = chars > 2 * marker ? chars - marker : chars;
  const std::string_view head = MaskableHead(kept, room - room / 2);
  const std::string_view tail = MaskableTail(kept, room / 2);
  return Cat(ToUtf8(head), CutMarker(bytes_ - std::ssize(head) - std::ssize(tail)), ToUtf8(tail));
}

}  // namespace paddock
