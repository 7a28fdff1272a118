#include <charconv>
#include <iterator>
#include <utility>

#include "approval/src/shell/parser.h"
#include "events/src/base/strings.h"

namespace paddock::shell {
namespace {

bool IsOneOf(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

Expansion& AddExpansion(Word& word, Expansion::Kind kind, std::string name = {}) {
  return word.expansions.emplace_back(Expansion{kind, word.text.size(), std::move(name), {}});
}

void AddQuoted(Word& word, std::string_view text) {
  word.text += text;
  word.quoted = true;
  word.quoted_comma = word.quoted_comma || IsOneOf(',', text);
}

// Of what stands inside an expansion, only the commands matter.
void TakeCommands(Word& inner, Expansion& outer) {
  for (Expansion& expansion : inner.expansions) {
    std::ranges::move(expansion.script, std::back_inserter(outer.script));
  }
}

// Decodes the escape of a $'...' string that `rest` starts with, after its backslash.
char DecodeEscape(std::string_view& rest) {
  const char letter = rest.front();
  const bool hex = IsOneOf(letter, "xuU");
  const size_t most_digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 3;
  const std::string_view digits = rest.substr(hex ? 1 : 0, most_digits);
  unsigned code = 0;
  const auto number = std::from_chars(digits.begin(), digits.end(), code, hex ? 16 : 8);
  if (number.ec == std::errc()) {
    rest.remove_prefix(number.ptr - rest.data());
    const bool beyond_ascii = IsOneOf(letter, "uU") && code > 0x7f;
    return beyond_ascii ? '_' : static_cast<char>(code);
  }
  constexpr std::string_view kLetters = "abeEfnrtv\\'\"?";
  constexpr std::string_view kMeanings = "\a\b\x1b\x1b\f\n\r\t\v\\'\"?";
  if (!IsOneOf(letter, kLetters)) return '\\';
  rest.remove_prefix(1);
  return kMeanings[kLetters.find(letter)];
}

}  // namespace

bool Parser::SeesWord() const { return !IsDelimiter(Peek()) || Sees("<(") || Sees(">("); }

void Parser::ParseWord(Word& word) {
  if (!SeesWord()) StopAtUnexpected();
  if (!budget_->Spend(Budget::kBytesPerWord)) Stop("too many words");
  const bool assignment = SeesAssignment();
  bool in_brackets = false;
  ParseTilde(word);
  for (SkipContinuations(); SeesWord(); SkipContinuations()) {
    if (Take("<(") || Take(">(")) {
      ParseSubstitution(word, Expansion::Kind::kProcess);
    } else if (Take("$'")) {
      ParseAnsiQuoted(word);
    } else if (Take("'")) {
      AddQuoted(word, ParseSingleQuoted());
    } else if (Take("\"") || Take("$\"")) {
      word.quoted = true;
      ParseExpandingText(word, '"');
    } else if (Take("\\")) {
      AddQuoted(word, AtEnd() ? "\\" : text_.substr(at_++, 1));
    } else if (!ParseExpansion(word, false)) {
      const char c = text_[at_++];
      word.text += c;
      in_brackets = in_brackets || c == '[';
      word.wildcard = word.wildcard || c == '*' || c == '?' || (c == ']' && in_brackets);
      word.braces = word.braces || c == '{';
      if (assignment && c == '=') Take("(") ? ParseArray(word) : ParseTilde(word);
    }
  }
  // A word that an error cut short must not pass for a whole one.
  if (!error_.empty()) AddExpansion(word, Expansion::Kind::kOther);
}

void Parser::ParseTilde(Word& word) {
  if (Peek() != '~') return;
  size_t end = 1;
  while (IsNameChar(Peek(end)) || IsOneOf(Peek(end), "+-.")) ++end;
  if (Peek(end) != '/' && !IsDelimiter(Peek(end))) return;
  AddExpansion(word, Expansion::Kind::kTilde, std::string(text_.substr(at_ + 1, end - 1)));
  at_ += end;
}

void Parser::ParseArray(Word& word) {
  Expansion& array = AddExpansion(word, Expansion::Kind::kOther);
  for (SkipLines(); SeesWord(); SkipLines()) {
    Word element;
    Nested([&] { ParseWord(element); });
    TakeCommands(element, array);
    word.text.append(" ").append(element.text);
  }
  Expect(")");
}

std::string_view Parser::ParseSingleQuoted() {
  const size_t end = text_.find('\'', at_);
  if (end == std::string_view::npos) {
    Stop("a quote that is never closed");
    return {};
  }
  const size_t start = std::exchange(at_, end + 1);
  return text_.substr(start, end - start);
}

void Parser::ParseAnsiQuoted(Word& word) {
  const size_t start = at_;
  while (!AtEnd() && Peek() != '\'') at_ += Peek() == '\\' ? 2 : 1;
  if (AtEnd()) return Stop("a quote that is never closed");
  std::string_view rest = text_.substr(start, at_++ - start);
  std::string decoded;
  while (!rest.empty()) {
    const char c = rest.front();
    rest.remove_prefix(1);
    if (c == '\\' && rest.starts_with('c')) return Stop("a control-key escape");
    decoded += c == '\\' && !rest.empty() ? DecodeEscape(rest) : c;
  }
  AddQuoted(word, std::string_view(decoded).substr(0, decoded.find('\0')));
}

// What stands in double quotes or, if `closer` is NUL, the whole of a here-document.
void Parser::ParseExpandingText(Word& word, char closer) {
  for (SkipContinuations(); !AtEnd() && Peek() != closer; SkipContinuations()) {
    if (Peek() == '\\' && Peek(1) != '\0' && (IsOneOf(Peek(1), "$`\\") || Peek(1) == closer)) {
      ++at_;
    } else if (ParseExpansion(word, closer == '"')) {
      continue;
    }
    AddQuoted(word, text_.substr(at_++, 1));
  }
  if (closer != '\0' && !Take("\"")) Stop("a quote that is never closed");
}

bool Parser::ParseExpansion(Word& word, bool in_quotes) {
  if (Peek() != '$' && Peek() != '`') return false;
  if (!budget_->Spend(Budget::kBytesPerWord)) {
    Stop("too many words");
  } else if (Take("`")) {
    Nested([&] { ParseBackquoted(word, in_quotes); });
  } else if (Take("$((")) {
    ParseArithmetic(word);
  } else if (Take("$(")) {
    ParseSubstitution(word, Expansion::Kind::kOther);
  } else if (Take("${")) {
    Nested([&] { ParseParameter(word, in_quotes); });
  } else if (Take("$[")) {
    Stop("arithmetic in $[...]");
  } else {
    ++at_;
    SkipContinuations();
    std::string name;
    if (IsOneOf(Peek(), "0123456789@*#?$!-")) {
      name = text_[at_++];
    } else {
      for (; IsNameChar(Peek()); SkipContinuations()) name += text_[at_++];
    }
    if (name.empty()) word.text += '$';
    if (!name.empty()) AddExpansion(word, Expansion::Kind::kVariable, std::move(name));
  }
  return true;
}

void Parser::ParseSubstitution(Word& word, Expansion::Kind kind) {
  // A newline in here does not start the here-documents of the command around it.
  std::vector<PendingDocument> outer = std::exchange(documents_, {});
  ++substitutions_;
  Nested([&] { ParseList(AddExpansion(word, kind).script); });
  --substitutions_;
  Expect(")");
  if (!documents_.empty()) Stop("a here-document without a body");
  documents_ = std::move(outer);
}

void Parser::ParseBackquoted(Word& word, bool in_quotes) {
  std::string script;
  for (SkipContinuations(); !AtEnd() && Peek() != '`'; SkipContinuations()) {
    if (Peek() == '\\' && IsOneOf(Peek(1), in_quotes ? "$`\\\"" : "$`\\")) ++at_;
    script += text_[at_++];
  }
  Parser inner(script, *budget_, depth_);
  inner.ParseAll(AddExpansion(word, Expansion::Kind::kOther).script);
  if (!inner.error().empty()) Stop(inner.error());
  if (!Take("`")) Stop("a backquote that is never closed");
}

// bash reads "((a) )" again as two subshells. That would take backtracking, so it is an error here.
void Parser::ParseArithmetic(Word& word) {
  Word inner;
  Nested([&] {
    for (size_t open = 0; !AtEnd() && (open > 0 || Peek() != ')');) {
      if (Take("\"")) {
        ParseExpandingText(inner, '"');
      } else if (Peek() == '\'' || (Peek() == '\\' && Peek(1) != '\n')) {
        Stop("quoting in arithmetic");
      } else if (!ParseExpansion(inner, false)) {
        if (Peek() == '(') ++open;
        if (Peek() == ')') --open;
        ++at_;
      }
    }
  });
  TakeCommands(inner, AddExpansion(word, Expansion::Kind::kOther));
  Expect("))");
}

void Parser::ParseParameter(Word& word, bool in_quotes) {
  std::string name;
  while (IsNameChar(Peek())) name += text_[at_++];
  if (name.empty() && !IsOneOf(Peek(), "@*#?$!-")) return Stop("a bad ${...}");
  // These operators leave the value of a variable that is set as it is.
  const bool plain = !name.empty() && (IsOneOf(Peek(), "}?-") || Sees(":?") || Sees(":-"));
  Word inner;
  while (!AtEnd() && Peek() != '}') {
    if (Take("@P")) {
      Stop("a prompt expansion");
    } else if (Take("\"")) {
      ParseExpandingText(inner, '"');
    } else if (const bool ansi = Take("$'"); ansi || Take("'")) {
      // Whether these quote depends on the operator and on the quotes around the expansion.
      const std::string_view quoted = ParseSingleQuoted();
      if (quoted.find_first_of("`\"}") != std::string_view::npos ||
          (IsOneOf('$', quoted) && quoted.size() > 1) || (ansi && quoted.size() > 2) ||
          (ansi && quoted.ends_with('\\'))) {
        Stop("quoted syntax in ${...}");
      }
    } else if (!in_quotes && (Take("<(") || Take(">("))) {
      ParseSubstitution(inner, Expansion::Kind::kProcess);
    } else if (!ParseExpansion(inner, false)) {
      at_ += Peek() == '\\' ? 2 : 1;
    }
  }
  TakeCommands(inner, plain ? AddExpansion(word, Expansion::Kind::kVariable, std::move(name))
                            : AddExpansion(word, Expansion::Kind::kOther));
  if (!Take("}")) Stop("a missing `}`");
}

}  // namespace paddock::shell
