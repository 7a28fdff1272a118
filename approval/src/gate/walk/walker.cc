#include "approval/src/gate/walk/walker.h"

#include <utility>

#include "approval/src/gate/programs/program.h"
#include "events/src/base/strings.h"

namespace paddock::gate {

Assessment Walker::Assess(std::string_view command) && {
  shell::Budget parsing;  // Its own, so that what could be parsed can also be judged.
  WalkParsed(shell::ParseScript(command, parsing));
  if (budget_.exhausted())
    judgements_.Add(Judgement::Obscure("the command is too large to follow"));
  return judgements_.Summary();
}

void Walker::WalkText(std::string_view script) {
  ++shells_;
  WalkParsed(shell::ParseScript(script, budget_));
  --shells_;
}

void Walker::WalkParsed(const shell::ParsedScript& parsed) {
  if (!parsed.error.empty()) {
    judgements_.Add(Judgement::Obscure(Cat("the command cannot be read: it has ", parsed.error)));
  }
  WalkScript(parsed.script);
}

void Walker::Run(Args command) {
  if (command.empty() || !Descend()) return;
  size_t bytes = 0;
  for (const Arg& arg : command) bytes += arg.text.size() + 16;
  if (Afford(bytes)) judgements_.Add(JudgeCommand(command, *this));
  --depth_;
}

// On success the caller lowers `depth_` again.
bool Walker::Descend() {
  if (depth_ > shell::kMaxDepth) {
    judgements_.Add(Judgement::Obscure(Cat("commands nest deeper than ", shell::kMaxDepth)));
    return false;
  }
  ++depth_;
  return true;
}

void Walker::WalkScript(const shell::Script& script) {
  if (script.empty() || !Descend()) return;
  bool conditional = false;
  for (const shell::Pipeline& pipeline : script) {
    if (pipeline.conditional && !conditional) scope_.OpenBlock();
    if (!pipeline.conditional && conditional) scope_.CloseBlock();
    conditional = pipeline.conditional;
    WalkPipeline(pipeline);
  }
  if (conditional) scope_.CloseBlock();
  --depth_;
}

void Walker::WalkPipeline(const shell::Pipeline& pipeline) {
  if (pipeline.commands.size() == 1 && !pipeline.background) {
    return WalkCommand(pipeline.commands.front());
  }
  const Input outer = input_;
  const int downloads = downloads_;
  for (const shell::ParsedCommand& command : pipeline.commands) {
    if (!function_.empty() && !command.words.empty() && command.words.front().text == function_) {
      judgements_.Add(Judgement::Dangerous(Danger::kForkBomb, "the function " + Cited(function_)));
    }
    scope_.InSubshell([&] { WalkCommand(command); });
    input_ = {.downloaded = outer.downloaded || downloads_ > downloads};
  }
  input_ = outer;
}

void Walker::WalkCommand(const shell::ParsedCommand& command) {
  if (!Afford(16)) return;
  const Input outer = input_;
  const int downloads = downloads_;
  const std::vector<Arg> words = ExpandAll(command.words);
  for (const shell::Word& assignment : command.assignments) {
    Assign(Expand(assignment), command.words.empty());
  }
  // What >(...) reads is the command's output, so it is walked after the command.
  const auto follows = [](const shell::Redirection& redirection) {
    const auto& expansions = redirection.word->expansions;
    return redirection.kind == shell::Redirection::Kind::kWrite && !expansions.empty() &&
           expansions.front().kind == shell::Expansion::Kind::kProcess;
  };
  std::optional<Arg> text;
  for (const shell::Redirection& redirection : command.redirections) {
    if (!follows(redirection)) Redirect(redirection, text);
  }
  WalkBody(command, words);
  input_ = {.downloaded = input_.downloaded || downloads_ > downloads};
  for (const shell::Redirection& redirection : command.redirections) {
    if (follows(redirection)) Redirect(redirection, text);
  }
  input_ = outer;
}

void Walker::WalkBody(const shell::ParsedCommand& command, Args words) {
  switch (command.kind) {
    case shell::ParsedCommand::Kind::kSimple: {
      // A function's body was judged where it was defined. The program that it hides is judged as
      // well, since the definition may have been undone in some way that was not seen.
      const bool function = !words.empty() && scope_.HasFunction(words.front().text, shells_);
      if (!function || FindProgram(words.front().text) != nullptr) Run(words);
      return;
    }
    case shell::ParsedCommand::Kind::kTest:
      for (const Arg& word : words) CheckSubscript(word);
      return;
    case shell::ParsedCommand::Kind::kGroup:
      return WalkScript(command.body);
    case shell::ParsedCommand::Kind::kSubshell:
      return scope_.InSubshell([&] { WalkScript(command.body); });
    case shell::ParsedCommand::Kind::kBranches:
      scope_.OpenBlock();
      WalkScript(command.body);
      return scope_.CloseBlock();
    case shell::ParsedCommand::Kind::kFor:
      return WalkFor(command, words);
    case shell::ParsedCommand::Kind::kFunction: {
      const std::string_view outer = std::exchange(function_, command.name);
      scope_.InSubshell([&] { WalkScript(command.body); });
      function_ = outer;
      return scope_.DefineFunction(command.name, shells_);
    }
  }
}

// The body is walked once for each value, or with an unknown one if that would be too often.
void Walker::WalkFor(const shell::ParsedCommand& command, Args values) {
  constexpr size_t kMostRepeats = 32;
  const Arg unknown = Arg::Unknown();
  if (values.empty() || values.size() * repeats_ > kMostRepeats) values = {&unknown, 1};
  const size_t outer = std::exchange(repeats_, repeats_ * values.size());
  scope_.OpenBlock();
  for (const Arg& value : values) {
    Arg assignment{.text = command.name + "="};
    assignment.Append(value);
    Assign(assignment, /*persists=*/true);
    WalkScript(command.body);
  }
  scope_.CloseBlock();
  repeats_ = outer;
}

// `text` keeps a here-document for as long as it is the input.
void Walker::Redirect(const shell::Redirection& redirection, std::optional<Arg>& text) {
  using Kind = shell::Redirection::Kind;
  Arg word = Expand(*redirection.word);
  if (redirection.kind != Kind::kText &&
      (word.text.starts_with("/dev/tcp/") || word.text.starts_with("/dev/udp/"))) {
    judgements_.Add(
        Judgement::UsesNetwork(Cat("the redirection ", Cited(word.text), " is a socket")));
    NoteDownload();
    word.downloaded = true;
  } else if (redirection.kind == Kind::kWrite ||
             (redirection.kind == Kind::kDuplicate &&
              word.text.find_first_not_of("0123456789-") != std::string::npos)) {
    judgements_.Add(WriteTo(word, "a redirection"));
  }
  if (!redirection.standard_input) return;
  input_ = {.downloaded = word.downloaded};
  if (redirection.kind == Kind::kText) input_.text = &text.emplace(std::move(word));
}

}  // namespace paddock::gate
