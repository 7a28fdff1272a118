#include "events/src/mask/values.h"

#include "events/src/mask/secret_names.h"

namespace paddock::mask {
namespace {

constexpr std::string_view kSchemes = "basic bearer token digest negotiate bot apikey";
constexpr std::string_view kKeywords =
    "true false null none nil undefined yes no on off str string bytes int bool await new self "
    "this required optional";

// A value is looked at no further than this to tell it from code or prose, so that a text made of
// names that have no value is still read in linear time.
constexpr size_t kLookAhead = 256;

// Whether `line` is a sentence, and not the few words of a passphrase.
bool IsSentence(std::string_view line) {
  const auto blanks = std::ranges::count(line, ' ');
  return !IsAnyOf('=', line) &&
         (blanks >= 6 || (blanks > 0 && (IsAnyOf(line.back(), ".?:") || Holds(line, ". "))));
}

}  // namespace

std::string_view QuoteAt(std::string_view text, size_t at) {
  if (IsQuote(CharAt(text, at))) return text.substr(at, 1);
  return HasAt(text, at, "\\\"") ? "\\\"" : "";
}

bool IsReference(std::string_view text, size_t at) {
  const char c = CharAt(text, at);
  if (c == '$' && IsAnyOf(CharAt(text, at + 1), "({")) return true;
  if (c == '`' || HasAt(text, at, "{{") || HasAt(text, at, "%s") || HasAt(text, at, "%(")) {
    return true;
  }
  if (!IsAnyOf(c, "${<%")) return false;
  const std::string_view rest = text.substr(at + 1, kLookAhead);
  const std::string_view name = rest.substr(0, RunEnd(rest, 0, IsNameChar));
  const char next = CharAt(rest, name.size());
  if (c != '$') return next == (c == '{' ? '}' : c == '<' ? '>' : '%') && !LooksGenerated(name);
  if (name.empty() || next == '$') return false;
  return std::ranges::none_of(name, IsLower) || !LooksGenerated(name);
}

Span ValueReader::At(size_t start, Setting place) {
  if (place >= Setting::kSpaced) start = SkipScheme(start);
  if (IsAnyOf(CharAt(text_, start), "br") && IsQuote(CharAt(text_, start + 1))) ++start;
  const std::string_view quote = QuoteAt(text_, start);
  if (quote.empty()) return Bare(start, place);
  if (ClosesString(start, quote)) return {};
  return Quoted(SkipScheme(start + quote.size()), quote);
}

size_t ValueReader::SkipScheme(size_t start) const {
  const size_t end = RunEnd(text_, start, IsAlnum);
  const size_t gap = CharAt(text_, end) == '\\' ? end + 1 : end;
  const bool scheme = IsBlank(CharAt(text_, gap)) && IsListed(Span{start, end}.In(text_), kSchemes);
  return scheme ? RunEnd(text_, gap, IsBlank) : start;
}

// Whether the name was the end of a string, as in input("Password: ").
bool ValueReader::ClosesString(size_t at, std::string_view quote) {
  const size_t mark = at + quote.size() - 1;
  for (; counted_ < mark; ++counted_) {
    const char c = text_[counted_];
    in_double_ = c != '\n' && in_double_ != (c == '"');
    in_single_ = c != '\n' && in_single_ != (c == '\'');
  }
  const char next = CharAt(text_, mark + 1);
  if (!IsVisible(next) || IsAnyOf(next, "),;")) return true;
  return (quote == "'" ? in_single_ : in_double_) && IsAnyOf(next, "+.]}<%");
}

Span ValueReader::Quoted(size_t start, std::string_view quote) const {
  if (IsReference(text_, start)) return {};
  if (code_) {
    const size_t end = RunEnd(text_, start, IsPlain);
    return HasAt(text_, end, quote) ? Span{start, end} : Span{};
  }
  size_t end = start;
  while (end < text_.size() && !HasAt(text_, end, quote) && text_[end] != '\n') {
    end += text_[end] == '\\' && IsAnyOf(CharAt(text_, end + 1), "\\\"") ? 2 : 1;
  }
  // A quote that starts a word, or stands in one, belongs to the prose after an unclosed value.
  const bool closed = HasAt(text_, end, quote) && !IsAlnum(CharAt(text_, end + quote.size()));
  if (closed) return {start, end};
  return HasAt(text_, start, kMasked) ? Span{} : Span{start, WordEnd(start, Setting::kWord)};
}

Span ValueReader::Bare(size_t start, Setting place) const {
  if (start >= text_.size() || IsCode(start, place)) return {};
  if (code_) return {start, PlainValueEnd(start, place)};
  const std::string_view ahead = text_.substr(start, kLookAhead);
  const std::string_view word = ahead.substr(0, RunEnd(ahead, 0, IsVisible));
  const std::string_view line =
      ahead.substr(0, RunEnd(ahead, 0, [](char c) { return IsVisible(c) || IsBlank(c); }));
  const bool words_follow = IsAlnum(CharAt(ahead, RunEnd(ahead, word.size(), IsBlank)));
  const bool prose = place == Setting::kLine ? IsSentence(line) : words_follow;
  if (prose && place >= Setting::kSpaced && place != Setting::kPaired && !LooksGenerated(word) &&
      word.size() < 20) {
    return {};
  }
  if (place != Setting::kLine || prose) return {start, WordEnd(start, place)};
  const size_t end = RunEnd(text_, start, [](char c) { return IsVisible(c) || IsBlank(c); });
  return {start, RunStart(text_, end, [](char c) { return IsAnyOf(c, ",;)}\\ \t"); })};
}

// Whether what stands in place of a value is a reference, an expression or a structure.
bool ValueReader::IsCode(size_t start, Setting place) const {
  if (HasAt(text_, start, kMasked) || IsReference(text_, start)) return true;
  const std::string_view ahead = text_.substr(start, kLookAhead);
  const std::string_view word = ahead.substr(0, RunEnd(ahead, 0, IsNameChar));
  const char next = CharAt(ahead, word.size());
  const bool whole = next == ',' || !IsPlain(next);
  if (whole && IsListed(word, kKeywords)) return true;
  const bool named =
      !word.empty() && (std::ranges::none_of(word, IsDigit) || LooksLikeIdentifier(word));
  if (IsAnyOf(next, "([") && (named || code_) && !HasAt(ahead, word.size(), kMasked)) return true;
  // password=password and token=self.token pass a secret on.
  if (whole && named && IsAnyOf(next, ",)") && IsSecretName(word)) return true;
  // A usage text has --password PASSWORD.
  const bool capitals = named && std::ranges::none_of(word, IsLower);
  if (place == Setting::kWord && whole && capitals && IsSecretName(word)) return true;
  if (place < Setting::kSpaced) return false;
  if (word.empty()) {
    const std::string_view rest = ahead.substr(0, RunEnd(ahead, 0, IsVisible));
    return IsAnyOf(next, "{[(|>&*!<") && !LooksRandom(rest);
  }
  if (!named) return false;
  if (IsAnyOf(next, ";)<") || HasAt(ahead, word.size(), "::")) return true;
  return whole && place != Setting::kPaired && LooksLikeIdentifier(word) &&
         std::ranges::none_of(word, IsDigit);
}

// One word can hold more than its value: the other options of -o password=x,rw or the host of
// token:x@h.example. An environment variable's value is its whole word, unless a name=value
// follows.
size_t ValueReader::PlainValueEnd(size_t start, Setting place) const {
  const Span name = {RunStart(text_, start - 1, IsIdentifierChar), start - 1};
  const bool alone = place == Setting::kWord ||
                     (place == Setting::kJoined && std::ranges::none_of(name.In(text_), IsLower));
  size_t end = start;
  for (; IsPlain(CharAt(text_, end)); ++end) {
    if (text_[end] != ',' && text_[end] != '@') continue;
    const std::string_view next = Span{end + 1, RunEnd(text_, end + 1, IsNameChar)}.In(text_);
    const char after = CharAt(text_, end + 1 + next.size());
    const bool more = text_[end] == ','
                          ? !alone || after == '='
                          : !alone && end > start && (Holds(next, ".") || after == ':');
    if (more) break;
  }
  return end;
}

size_t ValueReader::WordEnd(size_t start, Setting place) const {
  size_t end = start;
  for (; end < text_.size() && IsVisible(text_[end]) && !IsQuote(text_[end]); ++end) {
    const char c = text_[end];
    if (place == Setting::kQuery && IsAnyOf(c, "&\\<")) break;
    if (c != ';' && c != '&') continue;
    // The next field of a connection string or a form.
    const size_t name = RunEnd(text_, end + 1, IsIdentifierChar);
    if (name > end + 3 && CharAt(text_, name) == '=') break;
  }
  return std::max(start, RunStart(text_, end, [](char c) { return IsAnyOf(c, ",;)}\\"); }));
}

}  // namespace paddock::mask
