#include "engine/src/operator/hook_needs.h"

#include <array>
#include <optional>
#include <span>

#include "approval/src/shell/syntax.h"
#include "events/src/base/strings.h"

namespace paddock {
namespace {

// After one of these, a name may mean something else, or the rest may not be reached.
constexpr auto kChangesTheShell = std::to_array<std::string_view>(
    {".", "source", "eval", "export", "declare", "typeset", "alias", "hash", "exit"});
constexpr auto kScriptReaders = std::to_array<std::string_view>(
    {"sh", "bash", "python", "python3", "node", "perl", "ruby", ".", "source"});

std::optional<std::string> LiteralOf(const shell::Word& word, const fs::path& home) {
  if (word.wildcard || word.braces || word.expansions.size() > 1) return std::nullopt;
  if (word.expansions.empty()) return word.text;
  const shell::Expansion& only = word.expansions.front();
  using enum shell::Expansion::Kind;
  const bool is_home =
      only.kind == kTilde ? only.name.empty() : only.kind == kVariable && only.name == "HOME";
  if (!is_home || only.offset != 0 || home.empty()) return std::nullopt;
  return home.native() + word.text;
}

bool SetsPath(const shell::Word& word) { return word.text.starts_with("PATH"); }

// The command that `words` run in the end. A wrapper with options is left as it is.
std::span<const shell::Word> Unwrapped(std::span<const shell::Word> words) {
  const auto is_setting = [](const shell::Word& word) {
    return Contains(word.text, '=') && !word.text.starts_with('-') && !SetsPath(word);
  };
  while (words.size() > 1) {
    const std::string wrapper = fs::path(words[0].text).filename();
    if (wrapper != "exec" && wrapper != "env" && wrapper != "timeout") break;
    size_t next = wrapper == "timeout" ? 2 : 1;
    while (wrapper == "env" && next < words.size() && is_setting(words[next])) ++next;
    if (next == words.size() || words[1].text.starts_with('-') || SetsPath(words[next])) break;
    words = words.subspan(next);
  }
  return words;
}

// Returns whether what comes after `command` can still be told.
bool AddNeeds(const shell::ParsedCommand& command, const fs::path& home,
              std::vector<HookNeed>& needs) {
  if (command.kind != shell::ParsedCommand::Kind::kSimple ||
      std::ranges::any_of(command.assignments, SetsPath)) {
    return false;
  }
  const std::span words = Unwrapped(command.words);
  if (words.empty()) return true;
  const std::string program = LiteralOf(words[0], home).value_or("");
  if (program.empty() || program.starts_with('-')) return false;
  if (program.starts_with('/') || !Contains(program, '/')) needs.push_back({program});
  if (words.size() > 1 && Contains(kScriptReaders, fs::path(program).filename().native())) {
    const std::string script = LiteralOf(words[1], home).value_or("");
    if (script.starts_with('/')) needs.push_back({script, /*script=*/true});
  }
  return !Contains(kChangesTheShell, program);
}

// Whether `pipeline` only finds something out, so that what follows may rest on the answer.
bool IsProbe(const shell::Pipeline& pipeline) {
  constexpr auto kProbes =
      std::to_array<std::string_view>({"command", "type", "which", "hash", "test", "["});
  return std::ranges::any_of(pipeline.commands, [&](const shell::ParsedCommand& command) {
    return !command.words.empty() && Contains(kProbes, command.words[0].text);
  });
}

}  // namespace

std::vector<HookNeed> NeedsOfHook(std::string_view command, const fs::path& home) {
  shell::Budget budget;
  const shell::ParsedScript parsed = shell::ParseScript(command, budget);
  std::vector<HookNeed> needs;
  for (const shell::Pipeline& pipeline : parsed.script) {
    if (IsProbe(pipeline)) break;
    for (const shell::ParsedCommand& part : pipeline.commands) {
      if (!AddNeeds(part, home, needs)) return needs;
    }
  }
  return needs;
}

}  // namespace paddock
