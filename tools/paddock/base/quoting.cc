#include "tools/paddock/base/quoting.h"

#include <algorithm>
#include <array>

#include <paddock/text.h>

#include "events/src/base/fail.h"

namespace paddock::cli {
namespace {

bool NeedsNoQuotes(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
         std::string_view("_-+=@:,./").find(c) != std::string_view::npos;
}

std::string SingleQuoted(std::string_view word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string DollarQuoted(std::string_view word) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string quoted = "$'";
  for (const char c : word) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte > '~') {
      quoted += Cat("\\x", kDigits[byte / 16], kDigits[byte % 16]);
    } else {
      quoted += Cat(c == '\'' || c == '\\' ? "\\" : "", c);
    }
  }
  return quoted + "'";
}

// Whether bash would take `word`, at the start of a command, for something other than a program.
bool IsSyntax(std::string_view word) {
  constexpr auto kReserved = std::to_array<std::string_view>(
      {"case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for", "function", "if", "in",
       "select", "then", "time", "until", "while"});
  return std::ranges::count(kReserved, word) > 0 ||
         (word.find('=') != std::string_view::npos && std::ranges::all_of(word, NeedsNoQuotes));
}

}  // namespace

std::string ShellWord(std::string_view word) {
  // zsh expands a leading "=".
  if (!word.empty() && word[0] != '=' && std::ranges::all_of(word, NeedsNoQuotes)) return Cat(word);
  return PrintableLines(word) == word ? SingleQuoted(word) : DollarQuoted(word);
}

std::string ShellCommand(const std::vector<std::string>& words) {
  std::string command;
  for (const std::string& word : words) {
    if (command.empty()) {
      command = IsSyntax(word) ? SingleQuoted(word) : ShellWord(word);
    } else {
      command += " " + ShellWord(word);
    }
  }
  return command;
}

}  // namespace paddock::cli
