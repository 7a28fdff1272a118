// Why a session's commands can or cannot get at a path or a host. The answers come from the
// confinement, the layout and the proxy's policy that a call would get. Only their words are made
// here.
#pragma once

#include <optional>
#include <string>

#include <paddock/operator.h>

#include "engine/src/runtime/settings.h"
#include "sandbox/src/network/upstream.h"

namespace paddock {

// What the next command of a session would run under, if it asked for nothing.
struct NextCommand {
  SessionPolicy session;
  Confinement confinement;
  std::optional<std::string> obstacle;  // Why no command would run at all.
  UpstreamRoutes upstream;

  // Like "the mode is read-only, by the switch of ops at event 5".
  std::string KnobInWords(std::string_view knob, std::string_view value) const;
  // Whether the gate lets no command have more than Mode::kReadOnly and Network::kOff.
  bool held_by_gate() const { return session.knobs().gate == Gate::kSafe; }
};

[[nodiscard]] Result<NextCommand> LoadNextCommand(const Settings& settings, const SessionView& log,
                                                  bool connects);

// Like "the grant g1a2b3c4 (of ops, at event 7)".
std::string GrantInWords(const ActiveGrant& active);

// `machine` is what Sandbox::Diagnose gave, and `guarded` is Config::guarded. Only the first looks
// at the disk.
[[nodiscard]] Result<PathAccess> ExplainPath(const NextCommand& next, const Diagnosis& machine,
                                             const std::vector<std::string>& guarded,
                                             const fs::path& path);
[[nodiscard]] Result<HostAccess> ExplainHost(const NextCommand& next, const Diagnosis& machine,
                                             const std::string& host);

}  // namespace paddock
