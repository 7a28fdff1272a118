// Words as a shell reads them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace paddock::cli {

// `word` quoted, if it needs to be, so that bash reads it as one word with the same bytes. The
// result is valid UTF-8 and safe to print.
std::string ShellWord(std::string_view word);

// The command that runs the program `words[0]` with the other words as its arguments.
std::string ShellCommand(const std::vector<std::string>& words);

}  // namespace paddock::cli
