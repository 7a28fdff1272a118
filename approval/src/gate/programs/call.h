// One use of a known program, while it is being judged.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "approval/src/gate/programs/program.h"
#include "approval/src/gate/walk/options.h"
#include "approval/src/gate/walk/walker.h"

namespace paddock::gate {

// The judgement starts as read-only, and each verb can only make it stricter. A `does` completes a
// sentence about the program, such as "changes files".
class ProgramCall {
 public:
  ProgramCall(std::string_view name, Args args, const Program& program, Walker& walker);

  std::string_view name() const { return name_; }
  Args args() const { return args_; }
  const Options& options() const { return options_; }
  Args operands() const { return options_.operands(); }
  const Program& program() const { return *program_; }
  Walker& walker() const { return *walker_; }
  Judgement& judgement() { return verdict_; }

  // From here on messages speak of, say, `git push` and not of `git`.
  void NameSubcommand(std::string_view subcommand);

  void Writes(std::string_view does = "changes files");
  void Connects();
  void RunsUnknownCode(std::string_view does = "runs other programs");
  void Obscure(std::string_view does);
  void Endangers(Danger danger, std::string_view detail = {});

  // Notes where it acts, for ChangesOnlyScratch. Changes does so too.
  void NotePlace(const Arg& path);
  bool ChangesOnlyScratch() const { return only_scratch_.value_or(false); }

  void Changes(const Arg& path, PathUse use = PathUse::kWrite);
  // Removes or moves `path` and all beneath it.
  void ChangesTree(const Arg& path);
  // Dangerous unless the tree lies in the workspace or the scratch directory, or where it lies
  // cannot be told.
  void CheckRemoval(const Arg& tree);

  // Runs shell code. Unless its text is `exact`, the call is obscure and the text is only searched
  // for what is dangerous.
  void RunsScript(const Arg& script, bool exact);

 private:
  std::string_view name_;
  Args args_;
  const Program* program_;
  Walker* walker_;
  Options options_;
  std::string subject_;
  std::optional<bool> only_scratch_;
  Judgement verdict_ = Judgement::Reads();
};

// The words with spaces between them, as eval joins them.
Arg JoinArgs(Args args);

}  // namespace paddock::gate
