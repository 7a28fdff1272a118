// Programs that both report on the machine and change it, and those that move files between two.
#include "approval/src/gate/programs/call.h"
#include "approval/src/gate/programs/judges.h"
#include "events/src/base/word_list.h"

namespace paddock::gate {

void JudgeSystemctl(ProgramCall& call) {
  const std::string_view verb = call.options().Operand(0);
  call.NameSubcommand(verb);
  if (InList(verb,
             "poweroff reboot soft-reboot halt kexec suspend hibernate hybrid-sleep "
             "suspend-then-hibernate rescue emergency isolate") ||
      InList(call.options().Operand(1), "poweroff.target reboot.target halt.target")) {
    call.Endangers(Danger::kPower);
  } else if (!verb.empty() && !InList(verb, "status show cat") && !verb.starts_with("list-") &&
             !verb.starts_with("is-")) {
    call.RunsUnknownCode("controls services");
  }
}

void JudgeMount(ProgramCall& call) {
  if (!call.operands().empty() || call.options().Has("-a -L -U --all --source --target")) {
    call.Endangers(Danger::kDisks);
  }
}

void JudgeDate(ProgramCall& call) {
  const bool formats = call.operands().empty() || call.options().Operand(0).starts_with('+') ||
                       !call.operands().front().IsKnown();
  if (!formats || call.options().Has("-s --set")) call.Writes("sets the clock");
}

void JudgeHostname(ProgramCall& call) {
  if (!call.operands().empty() || call.options().Has("-F --file")) call.Writes("renames the host");
}

void JudgeIp(ProgramCall& call) {
  const std::string_view verb = call.options().Operand(1);
  const bool batch = call.options().Has("-h") && call.options().Has("-b");  // From -batch.
  if (batch || (!verb.empty() && !InList(verb, "show list ls get"))) {
    call.RunsUnknownCode("changes the network's settings");
  }
}

void JudgeTransfer(ProgramCall& call) { call.Writes("may save files from the network"); }

}  // namespace paddock::gate
