#include "sandbox/src/policy/git_config.h"

namespace paddock {
namespace {

// Follows git's own config.c, since a line that the two read differently could pass unjudged.
class GitConfigParser {
 public:
  explicit GitConfigParser(std::string_view text) : rest_(text) {
    if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  }

  std::optional<std::vector<GitSetting>> Parse() {
    while (!rest_.empty()) {
      const char c = Next();
      if (c == '#' || c == ';') {
        SkipLine();
      } else if (c != '\n' && !IsBlank(c) && !(c == '[' ? ReadHeader() : ReadSetting(c))) {
        return std::nullopt;
      }
    }
    if (ambiguous_) return std::nullopt;
    return std::move(settings_);
  }

 private:
  static bool IsBlank(char c) { return c == ' ' || c == '\t'; }
  static char Lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
  static bool IsLetter(char c) { return Lower(c) >= 'a' && Lower(c) <= 'z'; }
  static bool IsKeyPart(char c) { return IsLetter(c) || (c >= '0' && c <= '9') || c == '-'; }

  // The end of the text reads as the end of a line.
  char Next() {
    if (rest_.starts_with("\r\n")) rest_.remove_prefix(1);
    if (rest_.empty()) return '\n';
    const char c = rest_.front();
    rest_.remove_prefix(1);
    ambiguous_ = ambiguous_ || c == '\0' || c == '\r' || c == '\v' || c == '\f';
    return c;
  }

  char SkipBlanks(char c) {
    while (IsBlank(c)) c = Next();
    return c;
  }

  void SkipLine() {
    while (Next() != '\n') {
    }
  }

  // `[section]`, `[section "subsection"]`, or the older `[section.subsection]`.
  bool ReadHeader() {
    std::string name;
    char c = Next();
    for (; IsKeyPart(c) || c == '.'; c = Next()) name += Lower(c);
    if (IsBlank(c)) {
      if (SkipBlanks(c) != '"') return false;
      name += '.';
      for (c = Next(); c != '"'; c = Next()) {
        if (c == '\\') c = Next();
        if (c == '\n') return false;
        name += c;
      }
      c = Next();
    }
    const size_t dot = name.find('.');
    header_ = {.section = name.substr(0, dot)};
    if (dot != std::string::npos) header_.subsection = name.substr(dot + 1);
    // Each setting gets a copy of the header.
    constexpr size_t kLongestHeader = 1024;
    return c == ']' && !header_.section.empty() && name.size() <= kLongestHeader;
  }

  bool ReadSetting(char c) {
    constexpr size_t kMostSettings = 20000;
    if (!IsLetter(c) || header_.section.empty() || settings_.size() == kMostSettings) return false;
    GitSetting& setting = settings_.emplace_back(header_);
    for (; IsKeyPart(c); c = Next()) setting.name += Lower(c);
    c = SkipBlanks(c);
    return c == '\n' || (c == '=' && ReadValue(setting.value.emplace()));
  }

  bool ReadValue(std::string& value) {
    bool quoted = false;
    std::string blanks;  // They count only between other characters.
    for (char c = Next(); c != '\n'; c = Next()) {
      if (!quoted && (c == '#' || c == ';')) {
        SkipLine();
        break;
      }
      if (!quoted && IsBlank(c)) {
        if (!value.empty()) blanks += c;
        continue;
      }
      value += blanks;
      blanks.clear();
      if (c == '"') {
        quoted = !quoted;
      } else if (c != '\\') {
        value += c;
      } else if (!ReadEscape(value)) {
        return false;
      }
    }
    return !quoted;
  }

  bool ReadEscape(std::string& value) {
    constexpr std::string_view kWritten = "tbn\\\"";
    constexpr std::string_view kMeant = "\t\b\n\\\"";
    const char c = Next();
    const size_t at = kWritten.find(c);
    if (at != std::string_view::npos) value += kMeant[at];
    return at != std::string_view::npos || c == '\n';
  }

  std::string_view rest_;
  bool ambiguous_ = false;
  GitSetting header_;
  std::vector<GitSetting> settings_;
};

}  // namespace

std::optional<std::vector<GitSetting>> ParseGitConfig(std::string_view text) {
  if (text.size() > kMaxGitConfigBytes) return std::nullopt;
  return GitConfigParser(text).Parse();
}

}  // namespace paddock
