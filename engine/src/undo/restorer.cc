#include "engine/src/undo/restorer.h"

#include <ranges>
#include <set>

#include "engine/src/model/resolve.h"

namespace paddock {
namespace {

Confinement RulesForRestore(const SessionPolicy& session, const NetChanges& net) {
  Confinement rules = FileRules(std::max(session.knobs().mode, Mode::kWorkspaceWrite),
                                session.site(), session.roots());
  for (const ActiveGrant& active : session.grants) {
    if (!active.grant.path.empty()) AllowWrites(rules, active.grant.path);
  }
  // Protection does not keep a call from making a path, nor a restore from removing that again.
  std::erase_if(rules.protect, [&](const fs::path& path) {
    const auto made = net.paths().find(path.lexically_relative(rules.workspace).native());
    return made != net.paths().end() && IsAbsent(made->second.before);
  });
  return rules;
}

Status RequireLease(const Lease* lease) {
  if (lease == nullptr || lease->live()) return {};
  return Fail(Code::kStorage,
              "the engine's lease ran out during the restore; the session's next call or restore "
              "finishes it");
}

}  // namespace

Result<Restorer> Restorer::Open(const Log& log, const Settings& settings,
                                const SessionPolicy& session, const NetChanges& net) {
  TRY(net.RequireExact());
  Fence fence = TRY(Fence::Create(RulesForRestore(session, net), settings.state()));
  return Restorer(log, settings, session, net, std::move(fence));
}

Restorer::Restorer(const Log& log, const Settings& settings, const SessionPolicy& session,
                   const NetChanges& net, Fence fence)
    : session_(session),
      net_(net),
      contents_(log, settings, session.header.value),
      reader_(log, settings, session),
      fence_(std::move(fence)) {}

RestorePlan Restorer::Plan(bool resumed) const {
  const WorkspaceFacts facts{
      .state_of = [&](const std::string& path) { return reader_.StateOf(path); },
      .holds_only = std::bind_front(&Restorer::HoldsOnly, this),
      .may_change =
          [&](const std::string& path) {
            const fs::path absolute = InWorkspace(session_.workspace(), path);
            return fence_.Writable(absolute) && CheckNotExposing(absolute, session_.roots());
          },
      // To find the damage later would be too late for a file that was renamed.
      .has_content =
          [&](const std::string& digest) {
            return contents_.Read(digest, [](std::string_view) { return Status(); }).has_value();
          }};
  return PlanRestore(net_, facts, resumed);
}

Status Restorer::CarryOut(RestorePlan& plan, std::int64_t seq, const RunJournal* journal,
                          const Lease* lease) const {
  TreeWriter writer = WriterFor(seq, journal);
  std::map<std::string, Error> failures;
  const auto attempt = [&](const std::string& path, const Status& done) {
    if (!done) failures.emplace(path, done.error());
  };
  const PathState nothing{.kind = PathKind::kAbsent};
  const auto clears = [](const RestoreStep& step) {
    return !IsAbsent(step.from) &&
           (IsAbsent(step.to) || IsDirectory(step.from) != IsDirectory(step.to));
  };
  for (const auto& [path, step] : plan.steps) {
    TRY(RequireLease(lease));
    if (IsDirectory(step.from) && IsDirectory(step.to))
      attempt(path, writer.SetMode(path, step.from.mode, step.to.mode));
  }
  // Removals come first, since they make room.
  for (const auto& [path, step] : plan.steps | std::views::reverse) {
    TRY(RequireLease(lease));
    if (clears(step)) attempt(path, Replace(writer, path, step.from, nothing));
  }
  for (const auto& [path, step] : plan.steps) {
    TRY(RequireLease(lease));
    const bool done = IsAbsent(step.to) || (IsDirectory(step.from) && IsDirectory(step.to));
    if (!done && !failures.contains(path))
      attempt(path, Replace(writer, path, clears(step) ? nothing : step.from, step.to));
  }
  writer.CloseDirectories();
  for (auto& [path, error] : failures) {
    using enum Obstacle::Kind;
    plan.Block(path, error.code == Code::kRootChanged ? kConflict : kFailed,
               std::move(error.message));
  }
  return {};
}

Result<RestorePlan> Restorer::Resume(std::int64_t seq, const RunJournal* journal,
                                     const Lease* lease) const {
  TreeWriter writer = WriterFor(seq, journal);
  std::set<std::string> directories;
  for (const auto& [path, span] : net_.paths()) directories.insert(ParentOf(path));
  for (const std::string& directory : directories) writer.Recover(directory);
  writer.CloseDirectories();
  RestorePlan plan = Plan(/*resumed=*/true);
  TRY(CarryOut(plan, seq, journal, lease));
  return plan;
}

TreeWriter Restorer::WriterFor(std::int64_t seq, const RunJournal* journal) const {
  const fs::path& own = contents_.own_directory();
  return TreeWriter(fence_, contents_,
                    {.draft = Cat(".paddock-", own.filename(), '-', seq),
                     .notes = own / "opened",
                     .announce = [journal](const fs::path& path) {
                       if (journal != nullptr) journal->Announce(path);
                     }});
}

bool Restorer::HoldsOnly(const std::string& path,
                         const std::function<bool(const std::string&)>& accept) const {
  const Location place = Locate(InWorkspace(session_.workspace(), path), LastLink::kKeep);
  if (!place.links.empty() || !place.names.empty()) return false;
  std::error_code error;
  fs::directory_iterator next(Cat("/proc/self/fd/", place.directory.get()), error);
  for (; !error && next != fs::directory_iterator(); next.increment(error)) {
    if (!accept(next->path().filename())) return false;
  }
  return !error;
}

Status Restorer::Replace(TreeWriter& writer, const std::string& path, const PathState& from,
                         const PathState& to) const {
  return writer.Put(path, to, [&]() -> Status {
    // A directory may have been opened, and goes only if it is empty.
    const PathState now = reader_.StateOf(path);
    if (IsDirectory(from) ? IsDirectory(now) : SameState(now, from)) return {};
    return Fail(Code::kRootChanged, "it has just been changed");
  });
}

}  // namespace paddock
