#include "sandbox/src/spawn/host_filter.h"

#include <sys/prctl.h>

#include "events/src/base/fail.h"
#include "events/src/base/io.h"
#include "sandbox/launcher/protocol.h"
#include "sandbox/src/spawn/launcher_file.h"
#include "sandbox/src/spawn/spawn.h"

namespace paddock {
namespace {

using launcher::kNeededCalls;
using launcher::NeededCall;

Result<std::vector<NeededCall>> AskForForbiddenCalls() {
  const Fd program = TRY(MakeLauncherFile());
  FdPair answer = TRY(MakePipe());
  const Child child = TRY(Spawn({.argv = {Cat(launcher::kImagePath), Cat(launcher::kProbe)},
                                 .descriptors = {-1, answer.theirs.get(), -1, program.get()}}));
  answer.theirs.Reset();
  const std::string verdicts = TRY(ReadAll(answer.ours.get(), kNeededCalls.size()));
  if (verdicts.size() != kNeededCalls.size()) {
    return Fail(Code::kSandboxUnavailable,
                "the launcher ended before it had tried this process's seccomp filter");
  }
  std::vector<NeededCall> forbidden;
  for (size_t i = 0; i < verdicts.size(); ++i) {
    if (verdicts[i] == launcher::kForbidden) forbidden.push_back(kNeededCalls[i]);
  }
  return forbidden;
}

}  // namespace

HostFilter HostFilter::Detect() {
  HostFilter filter;
  if (::prctl(PR_GET_SECCOMP) > 0) filter.forbidden_ = AskForForbiddenCalls();
  return filter;
}

Status HostFilter::Permits(int needs) const {
  if (!forbidden_) return Fail(Code::kSandboxUnavailable, forbidden_.error().message);
  std::vector<std::string_view> names;
  for (const NeededCall& call : *forbidden_) {
    if ((call.need & needs) != 0) names.push_back(call.name);
  }
  if (names.empty()) return {};
  return Fail(Code::kSandboxUnavailable, "a seccomp filter on this process forbids ", Join(names),
              "; ", Remedy());
}

std::string HostFilter::Remedy() const {
  std::vector<std::string_view> words;
  for (const NeededCall& call : *forbidden_) {
    const std::string_view word = call.need == launcher::kForMounts ? "@mount" : call.name;
    if (!Contains(words, word)) words.push_back(word);
  }
  return Cat("under systemd add `SystemCallFilter=", Join(words, " "),
             "` after the unit's other filters, and in a container allow the calls in its seccomp "
             "profile");
}

}  // namespace paddock
