#include "events/src/mask/scan.h"

#include "events/src/mask/escapes.h"

namespace paddock::mask {
namespace {

Spans FindAsWritten(std::string_view text, Content content) {
  Spans found;
  FindKeyBlocks(text, content, found);
  FindKnownTokens(text, found);
  FindNamedValues(text, content, found);
  FindInRecords(text, found);
  std::erase_if(found,
                [&](Span span) { return span.start >= span.end || span.In(text) == kMasked; });
  return found;
}

// In output, also what is in a file that a JSON string holds.
Spans FindAlsoInStrings(std::string_view text, Content content) {
  Spans found = FindAsWritten(text, content);
  if (content != Content::kText) return found;
  if (const std::optional<VisibleText> strings = VisibleText::OfStrings(text)) {
    for (const Span& span : FindAsWritten(strings->text(), content)) {
      // Its last character may be spelt with two.
      Span whole = strings->InOriginal(span);
      if (text[whole.end - 1] == '\\' && IsAnyOf(CharAt(text, whole.end), "nrt\"\\")) ++whole.end;
      found.push_back(whole);
    }
  }
  return found;
}

}  // namespace

Spans Merged(Spans spans) {
  std::ranges::sort(spans, {}, &Span::start);
  Spans merged;
  for (const Span& span : spans) {
    if (span.start >= span.end) continue;
    if (merged.empty() || merged.back().end <= span.start) {
      merged.push_back(span);
    } else {
      merged.back().end = std::max(merged.back().end, span.end);
      merged.back().by_form = merged.back().by_form || span.by_form;
    }
  }
  return merged;
}

const Span* FirstOverlap(const Spans& merged, Span span) {
  const auto first = std::ranges::upper_bound(merged, span.start, {}, &Span::end);
  return first != merged.end() && first->start < span.end ? &*first : nullptr;
}

bool LooksRandom(std::string_view value) {
  size_t moves = 0;
  for (size_t i = 1; i < value.size(); ++i) {
    const char from = value[i - 1];
    const char to = value[i];
    if (!IsAlnum(from) || !IsAlnum(to)) continue;
    if (IsDigit(from) != IsDigit(to) || (IsLower(from) && IsUpper(to))) ++moves;
  }
  const bool long_mix = value.size() >= 32 && std::ranges::any_of(value, IsDigit);
  return moves >= 4 && moves * (long_mix ? 7 : 4) >= value.size();
}

bool LooksGenerated(std::string_view value) {
  const bool mixed = std::ranges::any_of(value, IsDigit) && std::ranges::any_of(value, IsLetter);
  return LooksRandom(value) || (value.size() >= 7 && mixed);
}

bool LooksLikeIdentifier(std::string_view value) {
  const auto joins = [](char c) { return c == '_' || c == '.'; };
  return std::ranges::all_of(value, [&](char c) { return IsAlnum(c) || joins(c); }) &&
         std::ranges::any_of(value, joins) && !joins(value.back()) && !IsDigit(value.front()) &&
         !LooksRandom(value);
}

Spans FindSecrets(std::string_view text, Content content) {
  // The text as written counts too, since a link or a title is inside its escape sequence.
  Spans found = FindAlsoInStrings(text, content);
  if (content == Content::kCode) return Merged(std::move(found));
  if (const std::optional<VisibleText> visible = VisibleText::Of(text)) {
    for (const Span& span : FindAlsoInStrings(visible->text(), content)) {
      found.push_back(visible->InOriginal(span));
    }
  }
  return Merged(std::move(found));
}

}  // namespace paddock::mask
