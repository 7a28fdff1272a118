#include "events/src/mask/live.h"

#include <set>
#include <string>

#include "events/src/base/strings.h"
#include "events/src/base/word_list.h"

namespace paddock::mask {
namespace {

// Whether a program that is given `value` might take it for a path, an option or several words.
bool LooksLikeOperand(std::string_view value) {
  if (value.starts_with("./") || value.starts_with("~/") || Holds(value, "..")) return true;
  const auto slashes = static_cast<size_t>(std::ranges::count(value, '/'));
  if (slashes > 0 && (slashes * 8 > value.size() || Holds(value, "."))) return true;
  const bool script = InList(value.substr(value.rfind('.') + 1), "sh py pl rb js");
  return script || (!LooksRandom(value) && (slashes > 0 || IsAnyOf(value.front(), "-@")));
}

// Whether `span` is the host of a URL, which can be spelt to look like a token.
bool IsHost(Span span, std::string_view code) {
  if (!HasAt(code, span.start - 3, "://")) return false;
  const size_t end =
      RunEnd(code, span.end, [](char c) { return IsPlain(c) && !IsAnyOf(c, "/#@"); });
  return CharAt(code, end) != '@';
}

// What a text does with names, as far as that can be seen without knowing its language.
class NameUses {
 public:
  explicit NameUses(std::string_view text) : text_(text) {
    constexpr std::string_view kRunsStrings =
        "eval exec execSync execv execvp execl system popen Popen spawn spawnSync subprocess "
        "shell_exec passthru Function __import__ import_module Command ProcessBuilder";
    for (size_t start = 0; start < text.size();) {
      const size_t end = RunEnd(text, start, IsIdentifierChar);
      const std::string_view word = Span{start, end}.In(text);
      if (CharAt(text, start - 1) == '$' || HasAt(text, start - 2, "${") ||
          HasAt(text, start - 2, "$(")) {
        // PHP and Perl also write the sign where they assign.
        if (CharAt(text, RunEnd(text, end, IsBlank)) != '=') expanded_.insert(word);
      }
      const bool called = IsAnyOf(CharAt(text, end), "(.") || word == "eval";
      evaluates_ = evaluates_ || (called && InList(word, kRunsStrings));
      start = end + 1;
    }
    evaluates_ = evaluates_ || Holds(text, "${!");
  }

  bool evaluates() const { return evaluates_; }

  // The name that `value` is assigned to.
  std::string_view NameOf(Span value) const {
    const size_t end =
        RunStart(text_, value.start, [](char c) { return IsAnyOf(c, " \t\"'=:?+"); });
    return Span{RunStart(text_, end, IsIdentifierChar), end}.In(text_);
  }

  bool IsExpanded(Span value) const { return expanded_.contains(NameOf(value)); }

 private:
  std::string_view text_;
  std::set<std::string_view> expanded_;
  bool evaluates_ = false;
};

bool IsQuoted(Span span, std::string_view text) {
  return IsQuote(CharAt(text, span.start - 1)) &&
         (IsQuote(CharAt(text, span.end)) || CharAt(text, span.end) == '\\');
}

// Whether no language could read the plain word at `span` as a name or an expression.
bool IsLiteral(Span span, std::string_view source, const NameUses& uses) {
  const std::string_view value = span.In(source);
  const char before = CharAt(source, span.start - 1);
  const char after = CharAt(source, span.end);
  if (IsQuoted(span, source) || (before == ':' && after == '@')) return true;
  if (after == '(' || after == '[' || before == '.') return false;
  if (span.by_form) {
    const size_t margin =
        RunStart(source, span.start, [](char c) { return IsAnyOf(c, " \t+-;|&"); });
    const bool first = margin == 0 || source[margin - 1] == '\n' ||
                       Span{margin, span.start}.In(source).find_first_of(";|&") != source.npos;
    const bool has_arguments = IsBlank(after) && IsPlain(CharAt(source, span.end + 1));
    return !(first && has_arguments) && (before != '/' || after != ' ');
  }
  if (LooksRandom(value) || (value.ends_with('=') && value.size() % 4 == 0)) return true;
  if (!LooksGenerated(value) || LooksLikeIdentifier(value)) return false;
  // NAME=word1 is a line of an environment, and "name: word1" one of YAML or a header.
  const size_t sign = RunStart(source, span.start, IsBlank) - 1;
  if (before == '=') return std::ranges::none_of(uses.NameOf(span), IsLower);
  return CharAt(source, sign) != '=';
}

// Whether `diff` is of a file in a language whose strings need quotes.
bool IsOfProgram(std::string_view diff) {
  if (!diff.starts_with("--- ")) return false;
  const std::string_view header = diff.substr(0, diff.find("\n@@"));
  return std::ranges::any_of(Split(header, '\n'), [](std::string_view line) {
    return InList(line.substr(line.rfind('.') + 1),
                  "c cc cpp cs go h hpp java js jsx kt lua mjs php py rb rs scala swift ts tsx");
  });
}

// Whether, in such a file, `span` starts with a name, such as a type or a variable.
bool IsNameInProgram(Span span, std::string_view diff) {
  constexpr size_t kLookBack = 200;
  const std::string_view value = span.In(diff);
  if (span.by_form || !IsLetter(value.front()) || LooksRandom(value)) return false;
  std::string_view before = Span{span.start - std::min(span.start, kLookBack), span.start}.In(diff);
  before.remove_prefix(before.rfind('\n') + 1);
  // In a comment or a string it is text again. NAME=value is likely a line of a long string.
  return before.ends_with(' ') && before.find_first_of("\"'`#/*") == std::string_view::npos;
}

// `diff` with blanks for the signs of its lines, if it is of a shell script. Otherwise empty.
std::string ScriptIn(std::string_view diff) {
  const size_t line = std::min(diff.find("#!/"), diff.size());
  const std::string_view interpreter =
      Span{line, std::min(diff.find('\n', line), diff.size())}.In(diff);
  if (!Holds(interpreter, "sh") && !Holds(diff, ".sh\n@@") && !Holds(diff, "shrc\n@@")) return {};
  std::string script(diff);
  for (size_t at = 0; at < script.size(); ++at) {
    if (IsAnyOf(script[at], "+-") && (at == 0 || script[at - 1] == '\n')) script[at] = ' ';
  }
  return script;
}

}  // namespace

Spans OnlyPlainWords(Spans found, std::string_view code) {
  std::erase_if(found, [&](Span span) {
    const std::string_view value = span.In(code);
    return !std::ranges::all_of(value, IsPlain) || IsHost(span, code) ||
           (!span.by_form && LooksLikeOperand(value));
  });
  return found;
}

Spans OnlyDataOfCommand(Spans found, std::string_view command) {
  found = OnlyPlainWords(std::move(found), command);
  if (found.empty()) return found;
  const Spans live = LiveParts(command);
  std::erase_if(found, [&](Span span) { return FirstOverlap(live, span) != nullptr; });
  return found;
}

Spans OnlyDataOfSource(Spans found, std::string_view source) {
  found = OnlyPlainWords(std::move(found), source);
  if (found.empty()) return found;
  const NameUses uses(source);
  const bool program = IsOfProgram(source);
  std::erase_if(found, [&](Span span) {
    if (program && IsNameInProgram(span, source)) return true;
    return uses.evaluates() || uses.IsExpanded(span) || !IsLiteral(span, source, uses);
  });
  const std::string script = ScriptIn(source);
  return script.empty() ? found : OnlyDataOfCommand(std::move(found), script);
}

Spans OnlyDataOfChange(Spans found, std::string_view diff) {
  if (found.empty()) return found;
  const NameUses uses(diff);
  const bool program = IsOfProgram(diff);
  std::erase_if(found, [&](Span span) {
    if (program && IsNameInProgram(span, diff)) return true;
    const std::string_view value = span.In(diff);
    if (span.by_form || (LooksRandom(value) && !Holds(value, " ") && !value.ends_with('('))) {
      return false;
    }
    if (Holds(value, "$(") || Holds(value, "`") || uses.IsExpanded(span)) return true;
    if (IsQuoted(span, diff)) return uses.evaluates();
    const bool joins_commands = Holds(value, "; ") || Holds(value, "&&") || Holds(value, "|") ||
                                (Holds(value, ";") && IsBlank(CharAt(diff, span.end)));
    const bool calls = Holds(value, "(") && (Holds(value, ")") || !IsPlain(CharAt(diff, span.end)));
    return joins_commands || calls || (LooksLikeIdentifier(value) && !LooksGenerated(value));
  });
  return found;
}

}  // namespace paddock::mask
