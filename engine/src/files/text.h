// What the file tools take for text, and how they report.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>

#include <paddock/text.h>

#include "engine/src/files/files.h"
#include "events/src/base/fail.h"

namespace paddock {

// The largest file that is written or patched.
inline constexpr std::size_t kMaxEditedBytes = std::size_t{32} << 20U;

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

inline constexpr std::size_t kNowhere = std::string_view::npos;

// Unlike std::string_view::find, takes linear time on repetitive text.
inline std::size_t FindBytes(std::string_view text, std::string_view wanted, std::size_t from = 0) {
  if (from >= text.size()) return kNowhere;
  const void* found = ::memmem(&text[from], text.size() - from, wanted.data(), wanted.size());
  return found == nullptr ? kNowhere : static_cast<const char*>(found) - text.data();
}

// Removes the first line from `text`, and returns it with its ending.
inline std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

inline std::string_view WithoutEnding(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(line.ends_with("\r\n") ? 2 : 1);
  return line;
}

// Fails with kNotText if `bytes`, a part of the file `path`, hold a NUL.
[[nodiscard]] inline Status CheckNoNul(std::string_view bytes, const fs::path& path) {
  if (bytes.find('\0') == std::string_view::npos) return {};
  return Fail(Code::kNotText, Printable(path.native()),
              " holds a NUL byte, so it is binary or UTF-16 and not UTF-8 text; use bash for it");
}

// Fails with kNotText if `start`, the first bytes of the file `path`, mark it as wide text.
[[nodiscard]] inline Status CheckNotWide(std::string_view start, const fs::path& path) {
  if (!start.starts_with("\xFF\xFE") && !start.starts_with("\xFE\xFF")) return {};
  return Fail(Code::kNotText, Printable(path.native()),
              " is UTF-16 or UTF-32, not UTF-8 text; convert it with iconv in bash");
}

inline std::size_t CharsIn(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; });
}

// "1 line", "2 lines".
inline std::string Counted(std::size_t count, std::string_view noun) {
  return Cat(count, " ", noun, count == 1 ? "" : "s");
}

inline void AddNote(FileReport& report, std::string_view note) {
  report.notes += Cat(report.notes.empty() ? "" : " ", note);
}

inline FileReport ToReport(Result<FileReport> result) {
  if (result) return *std::move(result);
  return {.code = result.error().code, .notes = std::move(result.error().message)};
}

}  // namespace paddock
