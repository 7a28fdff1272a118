// Guards for text that came from a model or a command.
#pragma once

#include <string>
#include <string_view>

#include <paddock/result.h>

namespace paddock {

// `text` made safe to show to a person: control characters, bidirectional and other invisible
// characters, and invalid bytes become escapes such as \x1b and \u202e. The result is one line.
std::string Printable(std::string_view text);

// The same, but keeps newlines and tabs.
std::string PrintableLines(std::string_view text);

// Whether `text` is one JSON value that Paddock accepts: valid UTF-8, at most 16 MiB, nested at
// most 64 deep, with no duplicate key and no integer beyond 64 bits. Else kInvalidArguments.
[[nodiscard]] Status CheckJson(std::string_view text);

}  // namespace paddock
