// A command's words at every depth of quoting at once. This is no parser: it reads a quoted string
// or a here-document as commands too, since some program may run it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "events/src/mask/scan.h"

namespace paddock::mask {

struct ShellWord {
  std::string text;  // Without quotes and backslashes.
  Span span;
  bool nested = false;      // It starts inside quotes, a comment or a here-document.
  bool redirected = false;  // It follows < or >.
};

struct ShellCommand {
  std::vector<ShellWord> words;  // Never empty.
  bool piped_in = false;
  bool passes_output = false;  // To a pipe or a file.
  bool has_document = false;   // It has a here-document or a here-string.
  bool continues = false;      // Only a nested separator divides it from the one before.
};

std::vector<ShellCommand> SplitCommands(std::string_view text);

}  // namespace paddock::mask
