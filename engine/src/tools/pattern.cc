#include "engine/src/tools/pattern.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

namespace paddock {
namespace {

using PatternStep = OutputPattern::Step;
using PatternSteps = std::vector<PatternStep>;
using ByteSet = std::bitset<256>;

constexpr size_t kMostPatternSteps = 2 * OutputPattern::kLongest;

ByteSet ByteRange(unsigned char first, unsigned char last) {
  ByteSet bytes;
  for (size_t byte = first; byte <= last; ++byte) bytes.set(byte);
  return bytes;
}

const ByteSet& WordBytes() {
  static const ByteSet kWord =
      ByteRange('a', 'z') | ByteRange('A', 'Z') | ByteRange('0', '9') | ByteRange('_', '_');
  return kWord;
}

PatternStep Fork(int next, int other) { return {PatternStep::Kind::kFork, {}, next, other}; }

int Length(const PatternSteps& steps) { return static_cast<int>(steps.size()); }

class PatternCompiler {
 public:
  explicit PatternCompiler(std::string_view source) : rest_(source), any_case_(Take("(?i)")) {}

  // Empty if the source is no expression, or too large a one.
  PatternSteps Compile() && {
    PatternSteps steps = Alternatives();
    return valid_ && rest_.empty() ? steps : PatternSteps();
  }

 private:
  bool Take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  unsigned char Next() {
    valid_ = valid_ && !rest_.empty();
    if (!valid_) return 0;
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  std::optional<size_t> Number() {
    size_t number = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (error != std::errc()) return std::nullopt;
    rest_.remove_prefix(end - rest_.data());
    return number;
  }

  void Append(PatternSteps& steps, const PatternSteps& more) {
    valid_ = valid_ && steps.size() + more.size() <= kMostPatternSteps;
    if (valid_) steps.insert(steps.end(), more.begin(), more.end());
  }

  PatternSteps Alternatives() {
    PatternSteps first;
    while (valid_ && !rest_.empty() && rest_.front() != '|' && rest_.front() != ')') {
      Append(first, Repeated(Atom()));
    }
    if (!Take("|")) return first;
    const PatternSteps others = Alternatives();
    PatternSteps steps = {Fork(1, Length(first) + 2)};
    first.push_back(Fork(Length(others) + 1, Length(others) + 1));
    Append(steps, first);
    Append(steps, others);
    return steps;
  }

  PatternSteps Repeated(PatternSteps atom) {
    size_t least = 0;
    std::optional<size_t> most;
    if (Take("+")) {
      least = 1;
    } else if (Take("?")) {
      most = 1;
    } else if (Take("{")) {
      least = Number().value_or(SIZE_MAX);
      most = Take(",") ? Number() : least;
      valid_ = valid_ && Take("}") && most.value_or(least) <= kMostPatternSteps &&
               least <= most.value_or(least);
    } else if (!Take("*")) {
      return atom;
    }
    Take("?");  // Whether it is lazy makes no difference to whether it matches.
    const int length = Length(atom);
    PatternSteps steps;
    for (size_t copy = 0; valid_ && copy < most.value_or(std::max<size_t>(least, 1)); ++copy) {
      if (copy >= least) Append(steps, {Fork(1, length + 1)});
      Append(steps, atom);
    }
    if (!most) Append(steps, {Fork(1, -length)});
    return steps;
  }

  PatternSteps Atom() {
    using enum PatternStep::Kind;
    if (Take("(?:") || Take("(")) {
      PatternSteps group = Alternatives();
      valid_ = valid_ && Take(")");
      return group;
    }
    if (Take("^")) return {{kLineStart}};
    if (Take("$")) return {{kLineEnd}};
    if (Take("\\b")) return {{kBoundary}};
    if (Take("\\B")) return {{kNoBoundary}};
    if (Take(".")) {  // With the bytes that continue its character.
      const ByteSet continuing = ByteRange(0x80, 0xbf);
      return {{kByte, ~(ByteRange('\n', '\n') | continuing)}, Fork(1, 2), {kByte, continuing, -1}};
    }
    if (Take("[")) return {{kByte, Class()}};
    valid_ = valid_ && rest_.find_first_of("*+?") != 0;
    return {{kByte, Folded(Take("\\") ? Escape() : One(Next()))}};
  }

  ByteSet Class() {
    const bool negated = Take("^");
    ByteSet bytes;
    do {
      if (Take("\\")) {
        bytes |= Escape();
      } else {
        const unsigned char first = Next();
        bytes |= !rest_.starts_with("-]") && Take("-") ? ByteRange(first, Next()) : One(first);
      }
    } while (valid_ && !Take("]"));
    return negated ? ~Folded(bytes) : Folded(bytes);
  }

  ByteSet Escape() {
    const unsigned char c = Next();
    if (c == 'n' || c == 't') return One(c == 'n' ? '\n' : '\t');
    if (c == 'd' || c == 'D') return c == 'd' ? ByteRange('0', '9') : ~ByteRange('0', '9');
    if (c == 'w' || c == 'W') return c == 'w' ? WordBytes() : ~WordBytes();
    const ByteSet spaces = ByteRange('\t', '\r') | One(' ');
    if (c == 's' || c == 'S') return c == 's' ? spaces : ~spaces;
    if (c == 'r') return One('\r');
    valid_ = valid_ && !WordBytes()[c];
    return One(c);
  }

  static ByteSet One(unsigned char byte) { return ByteRange(byte, byte); }

  ByteSet Folded(const ByteSet& bytes) const {
    constexpr size_t kToLower = 'a' - 'A';
    if (!any_case_) return bytes;
    return bytes | (bytes & ByteRange('A', 'Z')) << kToLower |
           (bytes & ByteRange('a', 'z')) >> kToLower;
  }

  std::string_view rest_;
  const bool any_case_;
  bool valid_ = true;
};

// Whether a step that takes no byte lets a match go on at `at`.
bool Passes(PatternStep::Kind kind, std::string_view text, size_t at) {
  using enum PatternStep::Kind;
  const unsigned char before = at == 0 ? '\n' : text[at - 1];
  const unsigned char after = at == text.size() ? '\n' : text[at];
  if (kind == kLineStart) return before == '\n';
  if (kind == kLineEnd) return after == '\n';
  return kind == kFork || (WordBytes()[before] != WordBytes()[after]) == (kind == kBoundary);
}

}  // namespace

OutputPattern::OutputPattern(std::string source)
    : source_(std::move(source)), program_(PatternCompiler(source_).Compile()) {}

bool OutputPattern::FoundIn(std::string_view text) const {
  if (text.find(source_) != std::string_view::npos) return true;
  if (program_.empty() || text.empty()) return false;
  std::vector<size_t> visited(program_.size(), SIZE_MAX);  // Where in the text, the last time.
  std::vector<int> now;
  std::vector<int> then;
  for (size_t at = 0; at <= text.size(); ++at) {
    now.push_back(0);
    while (!now.empty()) {
      const int index = now.back();
      now.pop_back();
      if (index == Length(program_)) return true;
      if (std::exchange(visited[index], at) == at) continue;
      const Step& step = program_[index];
      if (step.kind == Step::Kind::kByte) {
        const bool takes = at < text.size() && step.bytes[static_cast<unsigned char>(text[at])];
        if (takes) then.push_back(index + step.next);
      } else if (Passes(step.kind, text, at)) {
        now.push_back(index + step.next);
        if (step.kind == Step::Kind::kFork) now.push_back(index + step.other);
      }
    }
    std::swap(now, then);
  }
  return false;
}

}  // namespace paddock
