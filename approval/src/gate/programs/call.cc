#include "approval/src/gate/programs/call.h"

#include "events/src/base/strings.h"

namespace paddock::gate {

Call::Call(std::string_view name, Args args, const Program& program, Walker& walker)
    : name_(name),
      args_(args),
      program_(&program),
      walker_(&walker),
      options_(args, Cat(program.valued, " ", program.outputs, " ", program.code),
               program.options_first || program.effect == Effect::kWraps
                   ? Options::Order::kBeforeOperands
                   : Options::Order::kAnywhere),
      subject_(name) {}

void Call::NameSubcommand(std::string_view subcommand) { subject_ += Cat(" ", subcommand); }

void Call::Writes(std::string_view does) {
  verdict_.Include(Verdict::Writes(Cat(Cited(subject_), " ", does)));
}

void Call::Connects() {
  walker_->NoteDownload();
  verdict_.Include(Verdict::UsesNetwork(Cat(Cited(subject_), " uses the network")));
}

void Call::RunsUnknownCode(std::string_view does) {
  verdict_.Include(Verdict::RunsUnknownCode(Cat(Cited(subject_), " ", does)));
}

void Call::Obscure(std::string_view does) {
  verdict_.Include(Verdict::Obscure(Cat(Cited(subject_), " ", does)));
}

void Call::Endangers(Danger danger, std::string_view detail) {
  const std::string subject = detail.empty() ? subject_ : Cat(subject_, " ", detail);
  verdict_.Include(Verdict::Dangerous(danger, Cited(subject)));
}

void Call::Changes(const Arg& path) { verdict_.Include(walker_->WriteTo(path, Cited(subject_))); }

void Call::ChangesTree(const Arg& path) {
  Changes(path);
  if (path.Filled("").empty()) return;
  Arg contents = path;
  contents.text += "/**";
  Changes(contents);
}

void Call::CheckRemoval(const Arg& tree) {
  if (tree.text.empty() || !walker_->Afford(1)) return;
  const Place place = walker_->Locate(tree);
  const std::string path = Collapsed(place.path);
  const bool home = path == walker_->scope().home().path && tree.StartsAtHome();
  if (place.certain && (home || path == "/" || !IsWithin(path, walker_->context().workspace))) {
    verdict_.Include(
        Verdict::Dangerous(Danger::kRemoval, Cat(Cited(subject_), " on ", Cited(tree.text))));
  }
}

void Call::RunsScript(const Arg& script, bool exact) {
  if (script.downloaded && script.known == 0) return Endangers(Danger::kDownload);
  if (exact && !script.computed && !script.wildcard) return walker_->WalkText(script.text);
  Obscure("runs text that is put together as it runs");
  walker_->findings().Guessing([&] { walker_->WalkText(script.text); });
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
