#include "engine/src/sessions/fill.h"

#include <fcntl.h>

#include "engine/src/history/snapshot.h"
#include "engine/src/undo/tree_writer.h"

namespace paddock {
namespace {

// It is there for as long as the files are incomplete, so that none of them passes for a workspace.
constexpr const char* kFillMark = ".paddock-filling";

// Visits each path that the workspace had at the start of `later`, a directory before what it
// holds.
Status VisitEarlierTree(SnapshotReader& present, const NetChanges& later,
                        const std::function<void(const std::string&, const PathState&)>& visit) {
  NetChanges::Paths unvisited = later.paths();
  for (; !present.done(); present.Next()) {
    const std::string path(present.path().empty() ? "." : present.path());
    const auto changed = unvisited.extract(path);
    visit(path, changed ? changed.mapped().before : present.sighting().State());
  }
  for (const auto& [path, span] : unvisited) visit(path, span.before);
  return present.status();
}

}  // namespace

Result<std::optional<std::vector<fs::path>>> FillWorkspace(const HistoryServices& services,
                                                           const SessionPolicy& source,
                                                           std::int64_t at,
                                                           const fs::path& workspace,
                                                           DiskRoom room) {
  const Fence fence = TRY(Fence::Create(
      {.mode = Mode::kWorkspaceWrite, .workspace = workspace, .writable = {workspace}},
      services.settings.state()));
  const Location root = TRY(fence.Find(workspace));
  if (!root.links.empty()) return Fail(Code::kRootChanged, workspace, " has just been moved");
  const auto unfinished = [&] {
    return Fail(Code::kInvalidArguments, "another fork into ", workspace,
                " is under way or did not finish; empty the directory, or choose another");
  };
  if (fence.Find(workspace / kFillMark, LastLink::kKeep)) return unfinished();
  std::error_code error;
  const bool empty = fs::is_empty(Cat("/proc/self/fd/", root.directory.get()), error);
  if (error) return Fail(Code::kIoError, "cannot list ", workspace, ": ", error.message());
  if (!empty || workspace == source.workspace()) return std::nullopt;

  const Header& header = source.header.value;
  TRY(services.recorder.CatchUp(header));
  const Contents contents(services.log, services.settings, header);
  // In this order, since whatever changes after the snapshot is then in the log.
  SnapshotReader present(contents.own_directory() / "seen");
  const NetChanges later =
      TRY(LoadNetChanges(services.log, header.id, contents, {.from = at, .everybodys = true}));
  TRY(later.RequireExact());
  if (!present.exists())
    return Fail(Code::kStorage, "history has no snapshot of ", source.workspace());

  const Fd mark(
      ::openat(root.directory.get(), kFillMark, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600));
  if (!mark && errno == EEXIST) return unfinished();
  if (!mark) return FailErrno(Code::kIoError, "cannot write to ", workspace);
  std::vector<fs::path> not_kept;
  TreeWriter writer(fence, contents, {.draft = ".paddock-draft"});
  const Status visited =
      VisitEarlierTree(present, later, [&](const std::string& path, const PathState& state) {
        // A child's new workspace may lie in the one that is copied.
        if (IsAbsent(state) || InWorkspace(source.workspace(), path) == workspace) return;
        const bool brought =
            IsKept(state) && room.Admit(state.size) && (path == "." || writer.Put(path, state));
        if (brought) room.bytes -= CostOnDisk(state.size);
        if (!brought) not_kept.push_back(InWorkspace(workspace, path));
      });
  writer.CloseDirectories();
  TRY(visited);
  if (::syncfs(mark.get()) != 0 || ::unlinkat(root.directory.get(), kFillMark, 0) != 0)
    return FailErrno(Code::kIoError, "cannot finish filling ", workspace);
  std::ranges::sort(not_kept);
  return not_kept;
}

}  // namespace paddock
