#include "approval/src/gate/programs/call.h"

#include "events/src/base/strings.h"

namespace paddock::gate {

ProgramCall::ProgramCall(std::string_view name, Args args, const Program& program, Walker& walker)
    : name_(name),
      args_(args),
      program_(&program),
      walker_(&walker),
      options_(args, Cat(program.valued, " ", program.outputs, " ", program.code),
               program.options_first || program.effect == Habit::kWraps
                   ? Options::Order::kBeforeOperands
                   : Options::Order::kAnywhere),
      subject_(name) {}

void ProgramCall::NameSubcommand(std::string_view subcommand) { subject_ += Cat(" ", subcommand); }

void ProgramCall::Writes(std::string_view does) {
  verdict_.Include(Judgement::Writes(Cat(Cited(subject_), " ", does)));
}

void ProgramCall::Connects() {
  walker_->NoteDownload();
  verdict_.Include(Judgement::UsesNetwork(Cat(Cited(subject_), " uses the network")));
}

void ProgramCall::RunsUnknownCode(std::string_view does) {
  verdict_.Include(Judgement::RunsUnknownCode(Cat(Cited(subject_), " ", does)));
}

void ProgramCall::Obscure(std::string_view does) {
  verdict_.Include(Judgement::Obscure(Cat(Cited(subject_), " ", does)));
}

void ProgramCall::Endangers(Danger danger, std::string_view detail) {
  const std::string subject = detail.empty() ? subject_ : Cat(subject_, " ", detail);
  verdict_.Include(Judgement::Dangerous(danger, Cited(subject)));
}

void ProgramCall::NotePlace(const Arg& path) {
  only_scratch_ = only_scratch_.value_or(true) && walker_->InScratch(path);
}

void ProgramCall::Changes(const Arg& path, PathUse use) {
  NotePlace(path);
  verdict_.Include(walker_->WriteTo(path, Cited(subject_), use));
}

void ProgramCall::ChangesTree(const Arg& path) {
  Changes(path, PathUse::kRemove);
  if (path.Filled("").empty()) return;
  Arg contents = path;
  contents.text += "/**";
  Changes(contents, PathUse::kMention);
}

void ProgramCall::CheckRemoval(const Arg& tree) {
  if (tree.text.empty() || !walker_->Afford(1)) return;
  const NamedPath place = walker_->Locate(tree);
  const std::string path = Collapsed(place.path);
  const bool home = path == walker_->scope().home().path && tree.StartsAtHome();
  const CommandContext& context = walker_->context();
  const bool own = IsWithin(path, context.workspace) || IsWithinAny(path, context.scratch);
  if (place.certain && (home || path == "/" || !own)) {
    verdict_.Include(
        Judgement::Dangerous(Danger::kRemoval, Cat(Cited(subject_), " on ", Cited(tree.text))));
  }
}

void ProgramCall::RunsScript(const Arg& script, bool exact) {
  if (script.downloaded && script.known == 0) return Endangers(Danger::kDownload);
  if (exact && !script.computed && !script.wildcard) return walker_->WalkText(script.text);
  Obscure("runs text that is put together as it runs");
  walker_->judgements().Guessing([&] { walker_->WalkText(script.text); });
}

Arg JoinArgs(Args args) {
  Arg joined;
  for (const Arg& arg : args) {
    if (&arg != &args.front()) joined.text += ' ';
    joined.Append(arg);
  }
  return joined;
}

}  // namespace paddock::gate
