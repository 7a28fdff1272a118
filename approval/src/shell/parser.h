// A recursive-descent parser for bash. It never backtracks, and builds the tree in place so that an
// error loses nothing that came before it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "approval/src/shell/syntax.h"

namespace paddock::shell {

class Parser {
 public:
  Parser(std::string_view text, Budget& budget, int depth);

  void ParseAll(Script& script);
  const std::string& error() const { return error_; }

 private:
  struct PendingDocument {
    Word* body = nullptr;
    std::string delimiter;
    bool expands = false;
    bool strips_tabs = false;
  };

  static bool IsDelimiter(char c);
  static bool IsNameChar(char c);

  // The cursor (parser.cc). Stop moves it to the end, which ends every loop.
  bool AtEnd() const { return at_ >= text_.size(); }
  char Peek(std::size_t ahead = 0) const;
  bool Sees(std::string_view token) const;
  bool SeesKeyword(std::string_view keyword) const;
  bool Take(std::string_view token);
  bool TakeKeyword(std::string_view keyword);
  void Expect(std::string_view keyword);
  void SkipContinuations();
  void SkipBlanks();
  void SkipLines();
  void Stop(std::string_view error);
  void StopAtUnexpected();

  template <typename Parse>
  void Nested(Parse parse) {
    if (depth_ >= kMaxDepth) return Stop("nesting deeper than " + std::to_string(kMaxDepth));
    ++depth_;
    parse();
    --depth_;
  }

  // Commands (commands.cc).
  bool AtListEnd() const;
  void ParseList(Script& script);
  void ParseBody(Script& script);
  void ParsePipeline(Pipeline& pipeline);
  void ParseCommand(ParsedCommand& command);
  bool ParseCompound(ParsedCommand& command);
  void ParseIf(ParsedCommand& command);
  void ParseFor(ParsedCommand& command);
  void ParseLoopBody(ParsedCommand& command);
  void ParseCase(ParsedCommand& command);
  void ParseTest(ParsedCommand& command);
  void ParseFunction(ParsedCommand& command);
  void ParseSimple(ParsedCommand& command);
  bool SeesAssignment() const;

  // Redirections (redirections.cc).
  bool ParseRedirection(ParsedCommand& command);
  void ReadDocuments();
  std::string ReadDocumentLine(const PendingDocument& document);

  // Words (words.cc).
  bool SeesWord() const;
  void ParseWord(Word& word);
  void ParseTilde(Word& word);
  void ParseArray(Word& word);
  std::string_view ParseSingleQuoted();
  void ParseAnsiQuoted(Word& word);
  void ParseExpandingText(Word& word, char closer);
  bool ParseExpansion(Word& word, bool in_quotes);
  void ParseSubstitution(Word& word, Expansion::Kind kind);
  void ParseBackquoted(Word& word, bool in_quotes);
  void ParseArithmetic(Word& word);
  void ParseParameter(Word& word, bool in_quotes);

  std::string_view text_;
  Budget* budget_;
  int depth_;
  int substitutions_ = 0;  // How many are open.
  std::size_t at_ = 0;
  std::vector<PendingDocument> documents_;  // Their bodies follow the next newline.
  std::string error_;
};

}  // namespace paddock::shell
