// From the words of a command line to an operation and its arguments, and back.
#pragma once

#include <string>
#include <vector>

#include "tools/paddock/operations/operation.h"

namespace paddock::cli {

// As much of a command line as made sense. Parsing goes on after a mistake, since --json and the
// command decide how that is reported.
struct ParsedLine {
  const Topics& topics;
  std::string command;                   // Such as "session new", or only "session", or empty.
  const Operation* operation = nullptr;  // Null unless `command` is a whole one.
  Arguments arguments;
  std::string problem;                    // The first mistake, if any.
  const Parameter* unfinished = nullptr;  // A flag at the very end that lacks its value.
};

// `words` does not include the program's name. Not thread-safe.
ParsedLine ParseLine(const Topics& topics, std::vector<std::string> words);

// The words that ParseLine turns into `command`, whole or not, and `arguments`.
std::vector<std::string> WordsFor(const Topics& topics, std::string_view command,
                                  const Arguments& arguments);

// The words that can follow `command`: the first words of all commands if it is empty.
std::vector<std::string_view> NextCommandWords(const Topics& topics, std::string_view command);

// The flags that the line may hold: its operation's, if it has one, and then the global ones.
std::vector<const Parameter*> FlagsOf(const ParsedLine& line);

// The positional parameter that one more word would be for, or null.
const Parameter* NextPositional(const ParsedLine& line);

}  // namespace paddock::cli
