#include "approval/src/gate/walk/judgement.h"

#include <array>

#include "events/src/base/strings.h"

namespace paddock::gate {
namespace {

constexpr std::string_view kOnlyRead =
    "Keep to commands that only read, and tell the user what you would have run.";

struct DangerText {
  std::string_view does;
  std::string_view advice;
};

// In the order of Danger.
constexpr auto kDangerTexts = std::to_array<DangerText>({
    {"takes or grants privileges, or administers the system",
     "Do the work as the present user, or ask the user to run this step."},
    {"can overwrite a disk or change what is mounted",
     "Leave disks and devices alone, or ask the user to run this step."},
    {"can stop or restart the machine", "Ask the user to do that, if it is needed."},
    {"can overwrite history on the remote",
     "Push without forcing, or to a new branch, or ask the user to force the push."},
    {"runs code straight from a download",
     "Save the download to a file and read it, then run that file as a separate command."},
    {"removes files recursively outside the workspace",
     "Remove only paths inside the workspace, or ask the user to remove this one."},
    {"starts copies of itself without end", "Do not run it."},
});

}  // namespace

Judgement Judgement::Writes(std::string reason) {
  return {CommandClass::kWorkspaceMutating, true, false, std::move(reason), kOnlyRead};
}

Judgement Judgement::UsesNetwork(std::string reason) {
  return {CommandClass::kWorkspaceMutating, false, true, std::move(reason), kOnlyRead};
}

Judgement Judgement::RunsUnknownCode(std::string reason) {
  return {CommandClass::kWorkspaceMutating, true, true, std::move(reason), kOnlyRead};
}

Judgement Judgement::Obscure(std::string reason) {
  return {CommandClass::kShellComplex, true, true, std::move(reason),
          "Write the command out in plain words, with each program named."};
}

Judgement Judgement::Dangerous(Danger danger, std::string_view subject) {
  const DangerText& text = kDangerTexts.at(static_cast<size_t>(danger));
  return {CommandClass::kDangerous, true, true, Cat(subject, " ", text.does), text.advice};
}

void Judgement::Include(Judgement other) {
  other.needs_write = needs_write = needs_write || other.needs_write;
  other.needs_network = needs_network = needs_network || other.needs_network;
  const bool first_rule = other.command_class == command_class && rule == nullptr && other.rule;
  if (other.command_class > command_class || first_rule) *this = std::move(other);
}

}  // namespace paddock::gate
