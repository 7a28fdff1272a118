#include "engine/src/operator/why.h"

#include <unistd.h>

#include "engine/src/model/header.h"
#include "engine/src/model/resolve.h"
#include "engine/src/runtime/machine.h"
#include "engine/src/sessions/describe.h"
#include "engine/src/sessions/locks.h"

namespace paddock {

std::string NextCommand::KnobInWords(std::string_view knob, std::string_view value) const {
  const AuthoritySource source = session.SourceOf(knob);
  return Cat("the ", knob, " is ", value, ", by ",
             session.switches.contains(knob)
                 ? Cat("the switch of ", source.by, " at event ", source.seq)
                 : Cat("the default preset ", session.config.value.default_preset));
}

std::string GrantInWords(const ActiveGrant& active) {
  return Cat("the grant ", active.grant.id, " (of ", active.source.by, ", at event ",
             active.source.seq, ')');
}

Result<NextCommand> LoadNextCommand(const Settings& settings, const SessionView& log,
                                    bool connects) {
  TRY(FindSession(log.snapshot(), log.id()));
  TRY(RequireNotImported(log));
  NextCommand next;
  next.session = TRY(settings.PolicyOf(log));
  const Header& header = next.session.header.value;
  TRY(RequireThisMachine(settings, log.snapshot(), header));
  TRY(CheckFeatures(header));
  // A verdict leaves a command neither writes nor the network unless it says so.
  next.confinement = ResolveConfinement(
      next.session, next.held_by_gate() ? std::optional(GateVerdict()) : std::nullopt);
  next.upstream = UpstreamRoutes::From(settings.config().sandbox, environ);
  const std::optional<std::string> lock = TRY(FindLock(log, next.session));
  const Status runnable = CheckRunnable(next.confinement, next.session, connects);
  if (lock || !runnable)
    next.obstacle = "no command runs in this session: " + (lock ? *lock : runnable.error().message);
  return next;
}

}  // namespace paddock
