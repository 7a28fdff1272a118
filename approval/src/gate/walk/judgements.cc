#include "approval/src/gate/walk/judgements.h"

#include "events/src/base/strings.h"

namespace paddock::gate {

void Judgements::Add(Judgement judgement) {
  if (guessing_ > 0 && judgement.command_class != CommandClass::kDangerous) return;
  const auto [entry, first] = by_class_.try_emplace(judgement.command_class, judgement);
  if (!first) entry->second.Include(std::move(judgement));
}

void Judgements::AddTarget(std::string path, PathUse use) {
  constexpr size_t kMostTargets = 10'000;
  if (use != PathUse::kMention && uses_.size() < kMostTargets) uses_.emplace(path, use);
  if (use == PathUse::kMakeDirectory) return;  // It changes no guarded file.
  if (targets_.size() < kMostTargets) {
    targets_.insert(std::move(path));
  } else {
    Add(Judgement::Obscure(Cat("the command changes more than ", kMostTargets, " paths")));
  }
}

Assessment Judgements::Summary() const {
  Assessment assessment{.targets = {targets_.begin(), targets_.end()},
                        .uses = {uses_.begin(), uses_.end()}};
  Judgement whole = Judgement::Reads();
  whole.reason = "every part of the command only reads";
  for (const auto& [part_class, judgement] : by_class_) {
    assessment.part_classes.push_back(part_class);
    whole.Include(judgement);
  }
  if (by_class_.empty()) assessment.part_classes = {CommandClass::kReadOnly};

  // The `safe` gate runs what is obscure, so it is the writer beside it that gets a line refused.
  const auto writer = by_class_.find(CommandClass::kWorkspaceMutating);
  if (whole.command_class == CommandClass::kShellComplex && writer != by_class_.end()) {
    whole.reason += Cat(", and ", writer->second.reason);
    whole.advice = writer->second.advice;
  }
  assessment.explanation = {whole.command_class, whole.needs_write, whole.needs_network,
                            std::move(whole.reason)};
  assessment.advice = whole.advice;
  if (whole.rule != nullptr) assessment.rule = *whole.rule;
  return assessment;
}

}  // namespace paddock::gate
