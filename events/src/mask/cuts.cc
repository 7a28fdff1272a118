#include "events/src/mask/cuts.h"

#include <unordered_map>
#include <unordered_set>

#include "events/src/base/strings.h"
#include "events/src/base/utf8.h"
#include "events/src/mask/escapes.h"
#include "events/src/mask/mask.h"
#include "events/src/mask/scan.h"

namespace paddock {
namespace {

using mask::Span;
using mask::Spans;

// What lies within `part` of the secrets that are found in `around`. Both are parts of `text`.
Spans SecretsWithin(std::string_view text, Span around, Span part) {
  Spans within;
  for (const Span& secret : mask::FindSecrets(around.In(text), mask::Content::kText)) {
    within.push_back({std::max(around.start + secret.start, part.start),
                      std::min(around.start + secret.end, part.end)});
  }
  return mask::Merged(std::move(within));
}

// Those of them that `part` alone does not give away.
Spans SecretsMissed(std::string_view text, Span around, Span part) {
  Spans secrets = SecretsWithin(text, around, part);
  if (secrets.empty()) return secrets;
  const Spans alone = SecretsWithin(text, part, part);
  std::erase_if(secrets, [&](Span secret) {
    const Span* const found = mask::FirstOverlap(alone, secret);
    return found != nullptr && found->start <= secret.start && found->end >= secret.end;
  });
  return secrets;
}

Span Around(size_t cut, std::string_view text) {
  return {cut - std::min(cut, kMaskContextBytes), std::min(cut + kMaskContextBytes, text.size())};
}

// Moving a cut can part another secret from its name, though hardly ever twice.
constexpr int kMostMoves = 8;

Spans SecretsOfPart(std::string_view part, const MaskContext& context) {
  const bool unfinished = context.more_follows && !part.ends_with('\n');
  // An unfinished line is also read as if it went on with the rest of a secret and whatever ends
  // one.
  constexpr std::string_view kRest = "x0Xx0Xx0Xx0Xx0Xx0Xx0Xx0Xx0Xx0Xx0Xx0Xx0Xx0Xx0Xx0X.x0X@h\"'</";
  const std::string text = Cat(context.before, part, unfinished ? kRest : "");
  const Span place{context.before.size(), context.before.size() + part.size()};
  Spans secrets = SecretsWithin(text, {0, place.end}, place);
  if (unfinished) {
    const Spans begun = SecretsWithin(text, {Around(place.end, text).start, text.size()}, place);
    secrets.insert(secrets.end(), begun.begin(), begun.end());
  }
  for (Span& secret : secrets) secret = {secret.start - place.start, secret.end - place.start};
  return mask::Merged(std::move(secrets));
}

std::string WithoutSpans(std::string_view text, const Spans& merged) {
  std::string masked;
  size_t copied = 0;
  for (const Span& secret : merged) {
    masked.append(text, copied, secret.start - copied).append(mask::kMasked);
    copied = secret.end;
  }
  return masked.append(text, copied);
}

constexpr size_t kFragmentBytes = 4;

// Where `text` has a part of one of `secrets`, in whole characters.
Spans FragmentsIn(std::string_view text, const std::vector<std::string>& secrets) {
  std::unordered_set<std::string_view> fragments;
  for (const std::string_view secret : secrets) {
    const size_t last = secret.size() - std::min(secret.size(), kFragmentBytes);
    for (size_t at = 0; at <= last; ++at) fragments.insert(secret.substr(at, kFragmentBytes));
  }
  const auto continues = [&](size_t at) { return (mask::CharAt(text, at) & 0xc0) == 0x80; };
  Spans found;
  for (size_t at = 0; at < text.size() && !fragments.empty(); ++at) {
    for (size_t size = 1; size <= std::min(kFragmentBytes, text.size() - at); ++size) {
      if (!fragments.contains(text.substr(at, size))) continue;
      Span& span = found.emplace_back(Span{at, at + size});
      while (span.start > 0 && continues(span.start)) --span.start;
      while (continues(span.end)) ++span.end;
    }
  }
  return found;
}

}  // namespace

std::string_view MaskableHead(std::string_view text, size_t chars) {
  size_t cut = FirstChars(text, chars).size();
  for (int move = 0; move < kMostMoves && cut < text.size(); ++move) {
    const Span around = Around(cut, text);
    const Spans missed = SecretsMissed(text, around, {around.start, cut});
    if (missed.empty()) break;
    cut = missed.front().start;
  }
  return text.substr(0, cut);
}

std::string_view MaskableTail(std::string_view text, size_t chars) {
  size_t cut = text.size() - LastChars(text, chars).size();
  for (int move = 0; move < kMostMoves && cut > 0; ++move) {
    const Span around = Around(cut, text);
    const Spans missed = SecretsMissed(text, around, {cut, around.end});
    if (missed.empty()) break;
    cut = missed.back().end;
  }
  return text.substr(cut);
}

void MaskContext::Pass(std::string_view passed) {
  before += passed.substr(passed.size() - std::min(passed.size(), kMaskContextBytes));
  if (before.size() > 2 * kMaskContextBytes) before.erase(0, before.size() - kMaskContextBytes);
}

std::string MaskPart(std::string_view part, const MaskContext& context) {
  const bool unfinished = context.more_follows && !part.ends_with('\n');
  if (part.empty() || (context.before.empty() && !unfinished)) return MaskText(part);
  return MaskText(WithoutSpans(part, SecretsOfPart(part, context)));
}

std::string MaskRearranged(std::string_view part, const MaskContext& context,
                           const std::vector<MaskSource>& sources) {
  Spans secrets = SecretsOfPart(part, context);
  std::unordered_map<std::string_view, int> intact;
  for (const Span& secret : secrets) ++intact[secret.In(part)];
  std::vector<std::string> lost;
  for (const MaskSource& source : sources) {
    for (const Span& secret : SecretsOfPart(source.part, source.context)) {
      const auto visible = mask::VisibleText::Of(secret.In(source.part));
      std::string value(visible ? visible->text() : secret.In(source.part));
      std::erase(value, '\r');
      const auto found = intact.find(value);
      if (found == intact.end() || --found->second < 0) lost.push_back(std::move(value));
    }
  }
  const Spans fragments = FragmentsIn(part, lost);
  secrets.insert(secrets.end(), fragments.begin(), fragments.end());
  return MaskText(WithoutSpans(part, mask::Merged(std::move(secrets))));
}

}  // namespace paddock
