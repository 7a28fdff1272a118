#include "tools/paddock/display/console.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <clocale>
#include <cstdlib>
#include <cwchar>
#include <system_error>

#include <paddock/text.h>

#include "events/src/base/fail.h"
#include "tools/paddock/base/waiting.h"

namespace paddock::cli {
namespace {

std::atomic<bool> stdout_reader_has_gone = false;

struct Glyph {
  std::size_t bytes = 1;
  std::size_t columns = 1;
};

// The output is UTF-8 whatever the user's locale, so it is measured in a locale that is.
Glyph FirstGlyph(std::string_view text) {
  if (static_cast<unsigned char>(text.front()) < 0x80) return {};
  static auto* const kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const before = uselocale(kUtf8);
  wchar_t code = 0;
  std::mbstate_t state = {};
  const std::size_t bytes = std::mbrtowc(&code, text.data(), text.size(), &state);
  const int columns = wcwidth(code);
  uselocale(before);
  if (bytes > text.size()) return {};
  return {bytes, static_cast<std::size_t>(columns < 0 ? 1 : columns)};
}

}  // namespace

std::string Paint(Style style, std::string_view text, int fd) {
  static const bool kWanted = Variable("NO_COLOR").empty() && Variable("TERM") != "dumb";
  if (style == Style::kPlain || text.empty() || !kWanted || isatty(fd) == 0) return Cat(text);
  constexpr auto kCodes = std::to_array({0, 1, 2, 31, 32, 33, 36});
  return Cat("\x1b[", kCodes.at(static_cast<std::size_t>(style)), 'm', text, "\x1b[0m");
}

Style StyleOf(Mode mode) {
  if (mode == Mode::kDangerFullAccess) return Style::kRed;
  return mode == Mode::kReadOnly ? Style::kCyan : Style::kPlain;
}

Style StyleOf(CallStatus status) {
  if (status == CallStatus::kOk) return Style::kGreen;
  return status == CallStatus::kPending || status == CallStatus::kCancelled ? Style::kYellow
                                                                            : Style::kRed;
}

Style StyleOf(Outcome outcome) {
  if (outcome == Outcome::kAllowedOnce || outcome == Outcome::kAllowedSession) return Style::kGreen;
  return outcome == Outcome::kRejected ? Style::kRed : Style::kYellow;
}

Status PrintOut(std::string_view text) {
  const int error = WriteAll(STDOUT_FILENO, text);
  if (error == 0) return {};
  stdout_reader_has_gone = error == EPIPE;
  return Fail(Code::kIoError, "cannot write to stdout: ", std::generic_category().message(error));
}

bool StdoutReaderHasGone() { return stdout_reader_has_gone; }

void PrintErr(std::string_view text) {
  // There is nowhere left to report a failure.
  static_cast<void>(WriteAll(STDERR_FILENO, text));
}

void Complain(std::string_view message) {
  PrintErr(Cat(Paint(Style::kRed, "paddock:", STDERR_FILENO), ' ', Printable(message), '\n'));
}

std::size_t DisplayWidth(std::string_view text) {
  std::size_t columns = 0;
  while (!text.empty()) {
    const Glyph glyph = FirstGlyph(text);
    columns += glyph.columns;
    text.remove_prefix(glyph.bytes);
  }
  return columns;
}

std::string Shorten(std::string_view text, std::size_t columns) {
  std::size_t keep = 0;
  for (std::size_t at = 0, used = 0; at < text.size();) {
    const Glyph glyph = FirstGlyph(text.substr(at));
    at += glyph.bytes;
    used += glyph.columns;
    if (used > columns) return Cat(text.substr(0, keep), "…");
    if (used < columns) keep = at;
  }
  return Cat(text);
}

std::vector<std::string_view> Lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

std::string Indent(std::string_view text, std::string_view prefix) {
  std::string indented;
  for (const std::string_view line : Lines(text))
    indented += Cat(prefix, PrintableLines(line), '\n');
  return indented;
}

std::string Count(std::size_t number, std::string_view noun) {
  return Cat(number, ' ', noun, number == 1 ? "" : "s");
}

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return value == nullptr ? "" : value;
}

}  // namespace paddock::cli
