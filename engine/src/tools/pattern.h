#pragma once

#include <bitset>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace paddock {

// What a job's output is waited for: a text as it stands, or what it matches if it is also a
// regular expression. So the prompt "(Pdb) " needs no escapes.
//
// An expression has bytes, ".", classes, \d \s \w \b and their capitals, groups, "|", "*", "+",
// "?",
// "{m,n}", "^" and "$" for the ends of a line, and a leading "(?i)". It runs as a Thompson
// automaton, in time that is linear in the text.
class OutputPattern {
 public:
  static constexpr std::size_t kLongest = 256;  // Bytes.

  // `source` is at most kLongest bytes.
  explicit OutputPattern(std::string source);

  bool FoundIn(std::string_view text) const;

  // One instruction of the automaton.
  struct Step {
    enum class Kind { kByte, kFork, kLineStart, kLineEnd, kBoundary, kNoBoundary };

    Kind kind = Kind::kByte;
    std::bitset<256> bytes;
    int next = 1;   // Relative to this step. The end of the program is a match.
    int other = 1;  // For a fork.
  };

 private:
  std::string source_;
  std::vector<Step> program_;  // Empty if `source_` is no expression.
};

}  // namespace paddock
