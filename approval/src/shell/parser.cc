#include "approval/src/shell/parser.h"

#include <paddock/text.h>

#include "events/src/base/strings.h"
#include "events/src/base/utf8.h"

namespace paddock::shell {

ParsedScript ParseScript(std::string_view text, Budget& budget) {
  const size_t end = std::min(text.find('\0'), kMaxBytes);
  ParsedScript parsed;
  Parser parser(text.substr(0, end), budget, 0);
  parser.ParseAll(parsed.script);
  parsed.error = parser.error();
  if (end < text.size()) {
    parsed.error = end == kMaxBytes ? Cat("more than ", kMaxBytes, " bytes") : "a NUL byte";
  }
  return parsed;
}

Parser::Parser(std::string_view text, Budget& budget, int depth)
    : text_(text), budget_(&budget), depth_(depth) {
  if (!budget.Spend(text.size())) Stop("too much text");
}

void Parser::ParseAll(Script& script) {
  ParseList(script);
  if (!AtEnd()) StopAtUnexpected();
  if (!documents_.empty()) Stop("a here-document without a body");
}

bool Parser::IsDelimiter(char c) {
  return c == '\0' || std::string_view(" \t\n;&|<>()").find(c) != std::string_view::npos;
}

bool Parser::IsNameChar(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

char Parser::Peek(size_t ahead) const {
  return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
}

bool Parser::Sees(std::string_view token) const {
  return Peek() == token.front() && text_.substr(at_).starts_with(token);
}

bool Parser::SeesKeyword(std::string_view keyword) const {
  return Sees(keyword) && IsDelimiter(Peek(keyword.size()));
}

// bash joins continued lines first, so a continuation may stand in the middle of an operator.
bool Parser::Take(std::string_view token) {
  if (Peek() != token.front()) return false;
  const size_t start = at_++;
  for (const char c : token.substr(1)) {
    SkipContinuations();
    if (Peek() != c) {
      at_ = start;
      return false;
    }
    ++at_;
  }
  return true;
}

bool Parser::TakeKeyword(std::string_view keyword) {
  SkipBlanks();
  return SeesKeyword(keyword) && Take(keyword);
}

void Parser::Expect(std::string_view keyword) {
  SkipBlanks();
  const bool found = IsDelimiter(keyword.front()) ? Take(keyword) : TakeKeyword(keyword);
  if (!found) Stop(Cat("a missing `", keyword, "`"));
}

void Parser::SkipContinuations() {
  while (Sees("\\\n")) at_ += 2;
}

void Parser::SkipBlanks() {
  for (SkipContinuations(); Peek() == ' ' || Peek() == '\t'; SkipContinuations()) ++at_;
  if (Peek() == '#') at_ = std::min(text_.find('\n', at_), text_.size());
}

void Parser::SkipLines() {
  for (SkipBlanks(); Take("\n"); SkipBlanks()) ReadDocuments();
}

void Parser::Stop(std::string_view error) {
  if (error_.empty()) error_ = error;
  at_ = text_.size();
}

void Parser::StopAtUnexpected() {
  if (AtEnd()) return Stop("an unfinished command");
  Stop(Cat("an unexpected `", Printable(FirstChars(text_.substr(at_), 12)), "`"));
}

}  // namespace paddock::shell
