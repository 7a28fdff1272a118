#include "approval/src/gate/walk/arg.h"

#include <paddock/text.h>

#include "events/src/base/strings.h"
#include "events/src/base/utf8.h"

namespace paddock::gate {
namespace {

constexpr size_t kLongestBuiltWord = 4096;

// Where the braces and commas of the first innermost {a,b} stand. Empty if there is none.
std::vector<size_t> FindAlternatives(std::string_view text) {
  std::vector<std::vector<size_t>> open;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '{') open.emplace_back();
    if (open.empty() || (text[at] != '{' && text[at] != ',' && text[at] != '}')) continue;
    open.back().push_back(at);
    if (text[at] != '}') continue;
    if (open.back().size() > 2) return open.back();
    open.pop_back();
  }
  return {};
}

}  // namespace

bool Arg::StartsAtHome() const {
  return known == 0 && (text.starts_with('~') || text.starts_with("${HOME}"));
}

void Arg::Append(const Arg& tail) {
  if (IsKnown() && !tail.IsKnown()) known = text.size() + tail.known;
  text += tail.text;
  computed = computed || tail.computed;
  wildcard = wildcard || tail.wildcard;
  downloaded = downloaded || tail.downloaded;
  tree = tree || tail.tree;
}

Arg Arg::From(size_t offset) const {
  Arg rest = *this;
  rest.text.erase(0, offset);
  if (!IsKnown()) rest.known -= std::min(known, offset);
  return rest;
}

Arg Arg::With(std::string_view placeholder, const Arg& value) const {
  if (placeholder.empty() || placeholder.size() > 64) return *this;
  Arg result = *this;
  result.text.clear();
  result.known = kAll;
  size_t start = 0;
  for (size_t at = text.find(placeholder); at != kAll; at = text.find(placeholder, start)) {
    result.text.append(text, start, at - start);
    result.Append(result.text.size() < kLongestBuiltWord ? value : Unknown());
    start = at + placeholder.size();
  }
  result.text.append(text, start);
  result.known = std::min(result.known, known);
  return result;
}

std::string Arg::Filled(std::string_view filler) const {
  std::string filled;
  size_t start = 0;
  for (size_t at = text.find("${", known); at != kAll; at = text.find("${", start)) {
    const size_t end = text.find('}', at);
    if (end == kAll) break;
    filled.append(text, start, at - start).append(filler);
    start = end + 1;
  }
  return filled.append(text, start);
}

std::vector<Arg> ExpandBraces(const Arg& arg) {
  constexpr size_t kMostWords = 128;
  constexpr int kMostBraces = 32;
  if (arg.text.size() > kLongestBuiltWord || std::ranges::count(arg.text, '{') > kMostBraces) {
    return {Arg::Unknown()};
  }
  std::vector<Arg> words;
  std::vector<std::string> pending = {arg.text};
  while (!pending.empty()) {
    const std::string text = std::move(pending.back());
    pending.pop_back();
    const std::vector<size_t> marks = FindAlternatives(text);
    if (words.size() + pending.size() + marks.size() > kMostWords) return {Arg::Unknown()};
    for (size_t i = marks.size(); i-- > 1;) {
      const size_t start = marks[i - 1] + 1;
      pending.push_back(Cat(text.substr(0, marks.front()), text.substr(start, marks[i] - start),
                            text.substr(marks.back() + 1)));
    }
    if (!marks.empty()) continue;
    Arg& word = words.emplace_back(arg);
    word.text = text;
    if (!arg.IsKnown() && arg.known > 0) word.known = text.find("${");
    // A sequence such as {1..9} stays as it is, and counts as a pattern.
    const size_t dots = text.find("..", text.find('{'));
    word.wildcard = word.wildcard || text.find('}', dots) != Arg::kAll;
  }
  return words;
}

std::string Cited(std::string_view text) {
  const std::string_view start = FirstChars(text, 80);
  return Cat("`", Printable(start), start.size() < text.size() ? "..." : "", "`");
}

}  // namespace paddock::gate
