#include <algorithm>
#include <array>

#include "approval/src/shell/parser.h"

namespace paddock::shell {

bool Parser::AtListEnd() const {
  constexpr auto kClosers =
      std::to_array<std::string_view>({"}", "then", "elif", "else", "fi", "do", "done", "esac"});
  return AtEnd() || Peek() == ')' || Sees(";;") || Sees(";&") ||
         std::ranges::any_of(kClosers, [this](auto closer) { return SeesKeyword(closer); });
}

void Parser::ParseList(Script& script) {
  for (SkipLines(); !AtListEnd(); SkipLines()) {
    ParsePipeline(script.emplace_back());
    while (Take("&&") || Take("||")) {
      SkipLines();
      ParsePipeline(script.emplace_back(Pipeline{.conditional = true}));
    }
    if (AtListEnd()) return;
    script.back().background = Take("&");
    if (!script.back().background && !Take(";") && Peek() != '\n') StopAtUnexpected();
  }
}

// A list that may not be empty.
void Parser::ParseBody(Script& script) {
  const size_t before = script.size();
  Nested([&] { ParseList(script); });
  if (script.size() == before) StopAtUnexpected();
}

void Parser::ParsePipeline(Pipeline& pipeline) {
  while (true) {
    if (TakeKeyword("time")) {
      TakeKeyword("-p");
    } else if (!TakeKeyword("!")) {
      break;
    }
  }
  ParseCommand(pipeline.commands.emplace_back());
  while (!Sees("||") && (Take("|&") || Take("|"))) {
    SkipLines();
    ParseCommand(pipeline.commands.emplace_back());
  }
}

void Parser::ParseCommand(ParsedCommand& command) {
  if (AtListEnd()) return StopAtUnexpected();
  if (SeesKeyword("coproc")) return Stop("a coprocess");
  if (TakeKeyword("function")) {
    SkipBlanks();
    ParseWord(command.words.emplace_back());
    return ParseFunction(command);
  }
  if (!ParseCompound(command)) return ParseSimple(command);
  SkipBlanks();
  while (ParseRedirection(command)) SkipBlanks();
}

bool Parser::ParseCompound(ParsedCommand& command) {
  if (Take("((")) {
    command.kind = ParsedCommand::Kind::kTest;
    ParseArithmetic(command.words.emplace_back());
  } else if (Take("(")) {
    command.kind = ParsedCommand::Kind::kSubshell;
    ParseBody(command.body);
    Expect(")");
  } else if (TakeKeyword("{")) {
    command.kind = ParsedCommand::Kind::kGroup;
    ParseBody(command.body);
    Expect("}");
  } else if (TakeKeyword("while") || TakeKeyword("until")) {
    command.kind = ParsedCommand::Kind::kBranches;
    ParseBody(command.body);
    ParseLoopBody(command);
  } else if (TakeKeyword("if")) {
    ParseIf(command);
  } else if (TakeKeyword("for") || TakeKeyword("select")) {
    ParseFor(command);
  } else if (TakeKeyword("case")) {
    ParseCase(command);
  } else if (TakeKeyword("[[")) {
    ParseTest(command);
  } else {
    return false;
  }
  return true;
}

void Parser::ParseIf(ParsedCommand& command) {
  command.kind = ParsedCommand::Kind::kBranches;
  do {
    ParseBody(command.body);
    Expect("then");
    ParseBody(command.body);
  } while (TakeKeyword("elif"));
  if (TakeKeyword("else")) ParseBody(command.body);
  Expect("fi");
}

void Parser::ParseFor(ParsedCommand& command) {
  SkipBlanks();
  if (Take("((")) {
    command.kind = ParsedCommand::Kind::kBranches;
    ParseArithmetic(command.words.emplace_back());
  } else {
    command.kind = ParsedCommand::Kind::kFor;
    while (IsNameChar(Peek())) command.name += text_[at_++];
    if (command.name.empty() || !IsDelimiter(Peek())) return StopAtUnexpected();
    SkipLines();
    if (TakeKeyword("in")) {
      for (SkipBlanks(); SeesWord(); SkipBlanks()) ParseWord(command.words.emplace_back());
    }
  }
  SkipBlanks();
  Take(";");
  SkipLines();
  ParseLoopBody(command);
}

void Parser::ParseLoopBody(ParsedCommand& command) {
  Expect("do");
  ParseBody(command.body);
  Expect("done");
}

void Parser::ParseCase(ParsedCommand& command) {
  command.kind = ParsedCommand::Kind::kBranches;
  SkipBlanks();
  ParseWord(command.words.emplace_back());
  SkipLines();
  Expect("in");
  for (SkipLines(); !AtEnd() && !SeesKeyword("esac"); SkipLines()) {
    Take("(");
    do {
      SkipBlanks();
      ParseWord(command.words.emplace_back());
      SkipBlanks();
    } while (Take("|"));
    Expect(")");
    Nested([&] { ParseList(command.body); });
    if (!Take(";;&") && !Take(";;") && !Take(";&")) break;
  }
  Expect("esac");
}

void Parser::ParseTest(ParsedCommand& command) {
  command.kind = ParsedCommand::Kind::kTest;
  for (SkipLines(); !AtEnd() && !SeesKeyword("]]"); SkipLines()) {
    if (SeesWord()) {
      ParseWord(command.words.emplace_back());
    } else if (Peek() == ';' || Peek(1) == '#') {
      StopAtUnexpected();  // In a regular expression, that # would not start a comment.
    } else {
      ++at_;  // Here ( ) < > & and | are operators of the test.
    }
  }
  Expect("]]");
}

// The name has been read as the command's one word.
void Parser::ParseFunction(ParsedCommand& command) {
  if (!command.words.front().expansions.empty()) return Stop("a computed function name");
  command.kind = ParsedCommand::Kind::kFunction;
  command.name = std::move(command.words.front().text);
  command.words.clear();
  SkipBlanks();
  if (Take("(")) Expect(")");
  SkipLines();
  ParsedCommand& body = command.body.emplace_back().commands.emplace_back();
  Nested([&] { ParseCommand(body); });
  if (body.kind == ParsedCommand::Kind::kSimple) Stop("a function without a body");
}

void Parser::ParseSimple(ParsedCommand& command) {
  for (;; SkipBlanks()) {
    if (ParseRedirection(command)) continue;
    if (!SeesWord()) break;
    const bool assigns = command.words.empty() && SeesAssignment();
    ParseWord((assigns ? command.assignments : command.words).emplace_back());
  }
  if (!command.assignments.empty() || !command.redirections.empty()) return;
  if (command.words.empty()) return StopAtUnexpected();
  if (command.words.size() == 1 && Peek() == '(') ParseFunction(command);
}

bool Parser::SeesAssignment() const {
  size_t end = 0;
  while (IsNameChar(Peek(end))) ++end;
  if (end == 0 || (Peek() >= '0' && Peek() <= '9')) return false;
  if (Peek(end) == '[') {
    while (!IsDelimiter(Peek(end)) && Peek(end) != ']') ++end;
    if (Peek(end++) != ']') return false;
  }
  return Peek(end) == '=' || (Peek(end) == '+' && Peek(end + 1) == '=');
}

}  // namespace paddock::shell
