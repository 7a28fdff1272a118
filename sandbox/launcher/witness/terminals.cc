#include "sandbox/launcher/witness/terminals.h"

#include <fcntl.h>

#include "sandbox/launcher/system.h"
#include "sandbox/launcher/terminal.h"
#include "sandbox/launcher/tree.h"

namespace paddock::launcher {
namespace {

constexpr std::string_view kTerminals = "/dev/pts/";

// The number of the terminal whose master `fd` is in the /proc directory `process`, or -1.
int MasterIndex(const std::string& process, std::string_view fd) {
  const std::string target = ReadLink(Cat(process, "fd/", fd)).value_or("");
  if (target != "/dev/ptmx" && target != "/dev/pts/ptmx") return -1;
  return NumberIn(Cat(process, "fdinfo/", fd), "\ntty-index:\t");
}

}  // namespace

bool IsHarmlessDevice(const std::string& path) {
  return Contains(kHarmlessDevices, path) || path == "/dev/ptmx" || path == "/dev/pts/ptmx";
}

bool IsOwnTerminal(const Plan& plan, const std::string& path) {
  if (!path.starts_with(kTerminals)) return false;
  if (plan.barrier == Barrier::kMounts) return true;  // bwrap shows no others.
  if (path == TerminalPath()) return true;
  for (const Descendant& descendant : Descendants()) {
    const std::string process = Cat("/proc/", descendant.pid, "/");
    for (const std::string& fd : List(process + "fd")) {
      const int index = MasterIndex(process, fd);
      if (index >= 0 && path == Cat(kTerminals, index)) return true;
    }
  }
  return false;
}

Response OpenOwnTerminal(const Plan& plan, const std::string& path, int flags) {
  const int kept = flags & (O_ACCMODE | O_NONBLOCK | O_APPEND);
  Fd terminal(::open(path.c_str(), kept | O_NOCTTY | O_NOFOLLOW | O_CLOEXEC));
  if (!terminal) return Response::Return(errno);
  // The number may have been reused since the first check, but not while the terminal is open.
  if (!IsOwnTerminal(plan, path)) return Response::Return(EACCES);
  return {.opened = std::move(terminal), .close_on_exec = (flags & O_CLOEXEC) != 0};
}

Response OpenPeerTerminal(const Plan& plan, const Caller& caller) {
  const int index = MasterIndex(caller.Proc(""), Cat(caller.Int(0)));
  if (index < 0) return Response::Proceed();
  return OpenOwnTerminal(plan, Cat(kTerminals, index), caller.Int(2));
}

}  // namespace paddock::launcher
