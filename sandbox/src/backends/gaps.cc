#include "sandbox/src/backends/gaps.h"

#include "events/src/base/strings.h"

namespace paddock {

void SetGaps(SandboxFacts& facts, std::vector<Gap> known, const launcher::Plan& plan, int assets) {
  std::vector<Gap> gaps = std::move(known);
  if (plan.landlock_abi < 9) gaps.push_back(Gap::kUnixSockets);
  if (plan.barrier == launcher::Barrier::kLandlock) {
    if (plan.landlock_abi < 3) gaps.push_back(Gap::kTruncate);
    if (plan.landlock_abi < 6) gaps.push_back(Gap::kSignals);
    if ((assets & launcher::kListener) == 0)
      gaps.insert(gaps.end(), {Gap::kMetadata, Gap::kTerminal});
    if ((assets & launcher::kIpcNamespace) == 0) gaps.push_back(Gap::kIpc);
  }
  if (plan.reach == launcher::Reach::kBrokered && (assets & launcher::kListener) != 0) {
    gaps.push_back(Gap::kSharedPorts);
  }
  std::ranges::sort(gaps);
  gaps.erase(std::unique(gaps.begin(), gaps.end()), gaps.end());
  facts.gaps.clear();
  for (const Gap gap : gaps) facts.gaps.emplace_back(Name(gap));
  const bool files_held = gaps.empty() || gaps.front() >= Gap::kSignals;
  facts.enforcement = files_held ? Enforcement::kFull : Enforcement::kPartial;
}

Check ExplainGap(Gap gap) {
  constexpr std::string_view kUseBwrap = "use the bwrap backend";
  constexpr std::string_view kGetListener =
      "use the bwrap backend, or run Paddock outside any other seccomp listener, with "
      "kernel.yama.ptrace_scope at most 1";
  const auto check = [gap](std::string_view ability, std::string_view remedy) {
    return Check{Cat("gap ", gap), false, Cat("a command can ", ability), std::string(remedy)};
  };
  switch (gap) {
    case Gap::kProtectedPaths:
      return check("change protected paths, such as .git/hooks", kUseBwrap);
    case Gap::kHiddenPaths:
      return check("read a hidden path that lies in a writable root", kUseBwrap);
    case Gap::kMetadata:
      return check("change the modes, owners, times and attributes of its user's files",
                   kGetListener);
    case Gap::kTruncate:
      return check("empty its user's files", "use the bwrap backend, or Linux 6.2 or later");
    case Gap::kSignals:
      return check("signal its user's other processes",
                   "use the bwrap backend, or Linux 6.12 or later");
    case Gap::kUnixSockets:
      return check("connect to other processes' Unix sockets",
                   "use bwrap or landlock on a kernel with Landlock ABI 9; until then, add the "
                   "directories of sockets such as Docker's to sandbox.hide and use bwrap");
    case Gap::kTerminal:
      return check("read and write its user's other terminals", kGetListener);
    case Gap::kVisibleNames:
      return check("learn that a hidden path exists, and its size, owner and times", kUseBwrap);
    case Gap::kSharedPorts:
      return check("take a free port of this machine's loopback, where other programs can reach it",
                   "allow this program network namespaces");
    case Gap::kIpc:
      break;
  }
  return check("use its user's System V shared memory, queues and semaphores", kUseBwrap);
}

}  // namespace paddock
