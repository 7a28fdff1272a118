#include "engine/src/undo/plan.h"

#include <ranges>

namespace paddock {
namespace {

using enum Obstacle::Kind;

// Why history cannot take a path from one of its states to the other and back. Empty if it can.
std::string MissingFrom(const PathSpan& span) {
  // Of a directory that stays one, only the mode is needed.
  const auto has_mode = [](const PathState& state) {
    return IsDirectory(state) && (!state.not_kept || state.not_kept == Omission::kUnreadable);
  };
  if (has_mode(span.before) && has_mode(span.after) && span.before.mode != span.after.mode)
    return {};
  for (const PathState* state : {&span.before, &span.after}) {
    if (!IsKept(*state)) return WhyNotKept(*state);
  }
  return span.opaque ? "history could not follow what it holds" : "";
}

void PlanPath(const std::string& path, const PathSpan& span, const WorkspaceFacts& facts,
              bool resumed, RestorePlan& plan) {
  const PathState now = facts.state_of(path);
  if (!span.opaque && SameState(now, span.before)) return;
  if (std::string missing = MissingFrom(span); !missing.empty())
    return plan.Block(path, kNotKept, std::move(missing));
  const bool halfway =
      resumed && IsAbsent(now) && IsDirectory(span.before) != IsDirectory(span.after);
  if (!SameState(now, span.after) && !halfway)
    return plan.Block(path, kConflict, "it is no longer as the session left it");
  if (span.interleaved)
    return plan.Block(path, kConflict, "it was changed between two of the session's changes");
  if (span.uncertain) return plan.Block(path, kConflict, "somebody else may have changed it");
  if (!facts.may_change(path))
    return plan.Block(path, kConflict, "the session's present policy protects it");
  for (const PathState* state : {&span.before, &now}) {
    if (!state->digest.empty() && !facts.has_content(state->digest))
      return plan.Block(path, kNotKept, "its content is no longer kept");
  }
  plan.steps[path] = {now, span.before};
}

// After `mv build release`, a restore that cannot bring the one back must not remove the other.
void KeepOnlyCopies(const NetChanges& net, RestorePlan& plan) {
  const bool lost = std::ranges::any_of(net.paths(), [&](const auto& entry) {
    const auto& [path, span] = entry;
    return IsDirectory(span.before) && !IsKept(span.before) && plan.obstacles.contains(path);
  });
  if (!lost) return;
  for (const auto& [path, span] : net.paths()) {
    if (net.CameFromUnseen(span) && plan.steps.contains(path))
      plan.Block(path, kNotKept, "it was moved here from a directory that history does not keep");
  }
}

// A directory goes only with all that it holds.
void KeepOccupiedDirectories(const WorkspaceFacts& facts, RestorePlan& plan) {
  std::vector<std::string> going;
  for (const auto& [path, step] : plan.steps | std::views::reverse) {
    if (IsDirectory(step.from) && !IsDirectory(step.to)) going.push_back(path);
  }
  for (const std::string& path : going) {
    const auto goes = [&](const std::string& name) {
      const auto step = plan.steps.find(Cat(path, '/', name));
      return step != plan.steps.end() && IsAbsent(step->second.to);
    };
    if (facts.holds_only(path, goes)) continue;
    plan.Block(path, IsAbsent(plan.steps.at(path).to) ? kLeft : kConflict,
               "it holds something that is not being removed");
  }
}

// Nothing comes back without its directory.
void DropHomeless(const WorkspaceFacts& facts, RestorePlan& plan) {
  std::vector<std::string> coming;
  for (const auto& [path, step] : plan.steps) {
    if (IsAbsent(step.from)) coming.push_back(path);
  }
  for (const std::string& path : coming) {
    const std::string parent = ParentOf(path);
    const auto step = plan.steps.find(parent);
    if (IsDirectory(step != plan.steps.end() ? step->second.to : facts.state_of(parent))) continue;
    const auto blocked = plan.obstacles.find(parent);
    plan.Block(path, blocked != plan.obstacles.end() ? blocked->second.kind : kConflict,
               "its directory is gone");
  }
}

}  // namespace

void RestorePlan::Block(const std::string& path, Obstacle::Kind kind, std::string reason) {
  obstacles[path] = {kind, std::move(reason)};
  steps.erase(path);
}

std::int64_t RestorePlan::conflicts() const {
  return std::ranges::count(obstacles | std::views::values, kConflict, &Obstacle::kind);
}

std::int64_t RestorePlan::growth() const {
  std::int64_t bytes = 0;
  for (const auto& [path, step] : steps) bytes += step.to.size - step.from.size;
  return bytes;
}

RestorePlan PlanRestore(const NetChanges& net, const WorkspaceFacts& facts, bool resumed) {
  RestorePlan plan;
  for (const auto& [path, span] : net.paths()) {
    if (span.changed()) PlanPath(path, span, facts, resumed, plan);
  }
  KeepOnlyCopies(net, plan);
  KeepOccupiedDirectories(facts, plan);
  DropHomeless(facts, plan);
  return plan;
}

}  // namespace paddock
