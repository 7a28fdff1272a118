// Writing for a person.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/call.h>
#include <paddock/result.h>

namespace paddock::cli {

enum class Style { kPlain, kBold, kDim, kRed, kGreen, kYellow, kCyan };

// `text` in a style if `fd` is a terminal that shows colour and NO_COLOR is unset, else as it is.
std::string Paint(Style style, std::string_view text, int fd = 1);

// The styles in which these are shown everywhere.
Style StyleOf(Mode mode);
Style StyleOf(CallStatus status);
Style StyleOf(Outcome outcome);

// Writes to stdout, unbuffered. Fails with kIoError; if that is because the reader has gone, as
// with `| head`, the program does not report it.
[[nodiscard]] Status PrintOut(std::string_view text);
bool StdoutReaderHasGone();

// Writes to stderr.
void PrintErr(std::string_view text);

// "paddock: " and `message`, made printable, as a line on stderr.
void Complain(std::string_view message);

// The columns that printable `text` takes on a terminal.
std::size_t DisplayWidth(std::string_view text);

// Printable `text`, cut with "…" to at most `columns`.
std::string Shorten(std::string_view text, std::size_t columns);

// The lines of `text`, without their newlines.
std::vector<std::string_view> Lines(std::string_view text);

// Foreign text of any number of lines, made printable, with `prefix` before and a newline after
// each, so that none can pass for the program's own.
std::string Indent(std::string_view text, std::string_view prefix);

// "1 call", "2 calls".
std::string Count(std::size_t number, std::string_view noun);

// The value of an environment variable. Empty if it is unset.
std::string_view Variable(const char* name);

}  // namespace paddock::cli
