// What the file tools take for text, and how they report.
#pragma once

#include <string>
#include <string_view>

#include <paddock/text.h>

#include "engine/src/files/files.h"
#include "events/src/base/fail.h"

namespace paddock {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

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
