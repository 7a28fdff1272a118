#include <algorithm>
#include <array>
#include <utility>

#include "approval/src/shell/parser.h"
#include "events/src/base/strings.h"

namespace paddock::shell {
namespace {

struct RedirectionOperator {
  std::string_view token;
  Redirection::Kind kind;
};

// Longer tokens come before their prefixes.
constexpr auto kRedirectionOperators = std::to_array<RedirectionOperator>({
    {"<<<", Redirection::Kind::kText},
    {"<<-", Redirection::Kind::kText},
    {"<<", Redirection::Kind::kText},
    {"<>", Redirection::Kind::kWrite},
    {"<&", Redirection::Kind::kRead},
    {"<", Redirection::Kind::kRead},
    {"&>>", Redirection::Kind::kWrite},
    {"&>", Redirection::Kind::kWrite},
    {">>", Redirection::Kind::kWrite},
    {">|", Redirection::Kind::kWrite},
    {">&", Redirection::Kind::kDuplicate},
    {">", Redirection::Kind::kWrite},
});

}  // namespace

bool Parser::ParseRedirection(ParsedCommand& command) {
  size_t digits = 0;
  while (Peek(digits) >= '0' && Peek(digits) <= '9') ++digits;
  const char first = Peek(digits);
  if (first != '<' && first != '>' && !Sees("&>")) return false;
  if (Peek(digits + 1) == '(') return false;  // A process substitution, which is part of a word.
  const bool standard_input = first == '<' && (digits == 0 || (digits == 1 && Peek() == '0'));
  at_ += digits;
  const auto& [token, kind] = *std::ranges::find_if(
      kRedirectionOperators, [this](const auto& candidate) { return Take(candidate.token); });
  SkipBlanks();
  if (!SeesWord()) {
    StopAtUnexpected();
    return false;
  }
  command.redirections.push_back({kind, standard_input, std::make_unique<Word>()});
  Word& word = *command.redirections.back().word;
  ParseWord(word);
  if (kind == Redirection::Kind::kText && token != "<<<") {
    if (!word.expansions.empty()) Stop("an expansion in a here-document's delimiter");
    documents_.push_back({&word, std::move(word.text), !word.quoted, token == "<<-"});
    word = {};
  }
  return true;
}

void Parser::ReadDocuments() {
  for (const PendingDocument& document : std::exchange(documents_, {})) {
    std::string body;
    bool closed = false;
    while (!closed && !AtEnd()) {
      const std::string line = ReadDocumentLine(document);
      closed = line == document.delimiter;
      if (closed) break;
      body.append(line).push_back('\n');
      // Within $(...), bash also ends the document at a line such as "EOF)".
      if (substitutions_ > 0 && line.starts_with(document.delimiter) && Contains(line, ')')) break;
    }
    if (document.expands) {
      Parser inner(body, *budget_, depth_);
      inner.ParseExpandingText(*document.body, '\0');
      if (!inner.error().empty()) Stop(inner.error());
    } else {
      document.body->text = std::move(body);
    }
    if (!closed) Stop("a here-document that is never closed");
  }
}

std::string Parser::ReadDocumentLine(const PendingDocument& document) {
  std::string line;
  while (!AtEnd() && !Take("\n")) {
    if (document.expands && Sees("\\\n")) {
      at_ += 2;
      continue;
    }
    if (document.expands && Sees("\\\\")) line += text_[at_++];
    const char c = text_[at_++];
    if (c != '\t' || !document.strips_tabs || !line.empty()) line += c;
  }
  return line;
}

}  // namespace paddock::shell
