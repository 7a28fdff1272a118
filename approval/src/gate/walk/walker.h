// Follows a command line through its structure, and has each simple command judged.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "approval/src/gate/walk/judgements.h"
#include "approval/src/gate/walk/scope.h"
#include "approval/src/shell/syntax.h"

namespace paddock::gate {

// What a command's standard input holds.
struct Input {
  const Arg* text = nullptr;  // A here-document or here-string.
  bool downloaded = false;
};

class Walker {
 public:
  explicit Walker(const CommandContext& context) : context_(&context), scope_(context) {}

  Assessment Assess(std::string_view command) &&;

  // For the programs that run a script or another program.
  void WalkText(std::string_view script);
  void Run(Args command);

  // Notes NAME=value. It stays set if it `persists`, and else is for one command alone.
  void Assign(const Arg& assignment, bool persists);
  // Checks a word that bash may evaluate as arithmetic or as a variable's name.
  void CheckSubscript(const Arg& word);
  // Notes that `subject` writes to `path`, and returns what to make of that.
  Judgement WriteTo(const Arg& path, std::string_view subject, PathUse use = PathUse::kWrite);
  // Whether `path` is known to lie in the scratch directory, which every mode may change.
  bool InScratch(const Arg& path);
  // Like Scope's, and charged to the budget.
  NamedPath Locate(const Arg& path);
  void Enter(const Arg& directory);
  void NoteDownload() { ++downloads_; }
  // False once the command has caused too much work. The rest of it is then not looked at.
  bool Afford(std::size_t bytes) { return budget_.Spend(bytes); }

  const CommandContext& context() const { return *context_; }
  const Input& input() const { return input_; }
  Scope& scope() { return scope_; }
  Judgements& judgements() { return judgements_; }

 private:
  // The structure (walker.cc).
  void WalkParsed(const shell::ParsedScript& parsed);
  void WalkScript(const shell::Script& script);
  void WalkPipeline(const shell::Pipeline& pipeline);
  void WalkCommand(const shell::ParsedCommand& command);
  void WalkBody(const shell::ParsedCommand& command, Args words);
  void WalkFor(const shell::ParsedCommand& command, Args values);
  void Redirect(const shell::Redirection& redirection, std::optional<Arg>& text);
  bool Descend();

  // Words (expand.cc).
  Arg Expand(const shell::Word& word);
  Arg ValueOf(const shell::Expansion& expansion);
  std::vector<Arg> ExpandAll(const std::vector<shell::Word>& words);

  const CommandContext* context_;
  shell::Budget budget_;
  Scope scope_;
  Judgements judgements_;
  Input input_;
  std::string_view function_;  // Whose body is being walked.
  std::size_t repeats_ = 1;    // How often the loops around this point are being walked.
  int depth_ = 0;
  int shells_ = 0;     // How many scripts within scripts are open.
  int downloads_ = 0;  // How many network clients were seen. A rise taints what is produced.
};

}  // namespace paddock::gate
