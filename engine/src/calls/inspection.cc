#include "engine/src/calls/inspection.h"

#include "engine/src/model/resolve.h"
#include "engine/src/sessions/placement.h"
#include "sandbox/src/policy/location.h"
#include "sandbox/src/policy/temporary.h"

namespace paddock {
namespace {

std::vector<RequestedPath> ResolvePaths(const Widening& request, const SessionPolicy& session) {
  std::vector<RequestedPath> paths;
  for (const fs::path& written : request.write_paths) {
    const fs::path path = Anchored(written, session.workspace(), session.site().own_home());
    // The scratch directory is always writable, but may not exist yet.
    if (!IsWithin(Normal(path), session.site().scratch)) paths.push_back(ResolveRequested(path));
  }
  return paths;
}

}  // namespace

bool NeedsInspection(const Submission& call, const SessionPolicy& session, bool asked) {
  return asked || call.always_asks || call.request != Widening() ||
         session.knobs().gate != Gate::kNone ||
         call.OperandsIn(session.site()).workdir != session.workspace();
}

Inspection Inspect(const Config& config, const Submission& call, SessionPolicy session,
                   bool asked) {
  Inspection found{.policy = std::move(session)};
  const SessionPolicy& policy = found.policy;
  const TmpdirName tmpdir({.scratch = policy.site().scratch});  // A path may lead through it.
  Operands& operands = found.operands = call.OperandsIn(policy.site());
  if (operands.workdir != policy.workspace()) {
    const View view = ViewOf(ResolveConfinement(policy));
    operands.workdir = view.sources.empty()
                           ? Resolved(operands.workdir)
                           : Locate(operands.workdir, LastLink::kFollow, view).path;
  }
  found.gating = ApplyGate(policy, call.tool->spec(), operands, config);
  if (!found.gating) return found;
  if (!asked && !call.always_asks && call.request == Widening() && !found.gating->question)
    return found;

  const ToolInvocation invocation{.arguments = call.arguments,
                                  .operands = operands,
                                  .confinement = ResolveConfinement(policy, found.gating->verdict)};
  found.targets = call.tool->Targets(invocation);
  if (asked) return found;
  found.paths = ResolvePaths(call.request, policy);
  found.visible = VisibleRules(policy);
  if (auto preview = call.tool->Preview(invocation)) {
    found.preview = *std::move(preview);
  } else {
    found.gating = tl::unexpected(preview.error());
  }
  return found;
}

}  // namespace paddock
