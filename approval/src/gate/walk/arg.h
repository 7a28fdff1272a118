// An argument, as far as its value can be told without running anything.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace paddock::gate {

struct Arg {
  static constexpr std::size_t kAll = std::string::npos;

  // A value that only running would tell.
  static Arg Unknown() { return {.text = "${_}", .known = 0, .computed = true}; }

  bool IsKnown() const { return known == kAll; }
  // Whether it starts with ~ or $HOME, whose value is not part of the text.
  bool StartsAtHome() const;

  void Append(const Arg& tail);
  // What follows the first `offset` bytes.
  Arg From(std::size_t offset) const;
  // With `value` in place of each `placeholder`, as find and xargs put it there.
  Arg With(std::string_view placeholder, const Arg& value) const;
  // The text with `filler` in place of each unknown part.
  std::string Filled(std::string_view filler) const;

  std::string text;          // Unknown parts are spelt ${name}.
  std::size_t known = kAll;  // Where the first of those starts.
  bool computed = false;     // It came from an expansion, whether or not its value is known.
  bool wildcard = false;     // It stands for the files that it matches.
  bool downloaded = false;   // It holds something that came from the network.
  bool tree = false;         // It stands for any file beneath a directory, as find's {} does.
};

using Args = std::span<const Arg>;

// The words that a{b,c} stands for. One unknown word if they are many or long.
std::vector<Arg> ExpandBraces(const Arg& arg);

// `text` in backquotes for a message, shortened if it is long.
std::string Cited(std::string_view text);

}  // namespace paddock::gate
