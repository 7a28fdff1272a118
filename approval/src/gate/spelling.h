#pragma once

#include <string>
#include <string_view>

namespace paddock {

// One spelling for commands that differ only in spacing, quotes, a leading "./" or trailing
// slashes. For telling a repeat, never for running.
std::string CanonicalSpelling(std::string_view command);

// The name of the first program that `command` runs, without its directory, arguments or leading
// assignments. Empty if it cannot be told.
std::string ProgramName(std::string_view command);

// `word` quoted, if need be, so that a shell reads it back as that one word.
std::string ShellQuote(std::string_view word);

}  // namespace paddock
