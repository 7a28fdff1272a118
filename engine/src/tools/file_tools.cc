#include "engine/src/files/files.h"
#include "engine/src/files/patch_format.h"
#include "engine/src/tools/toolbox.h"
#include "events/src/base/io.h"
#include "sandbox/src/policy/location.h"

namespace paddock {
namespace {

ToolParameter PathParameter() {
  return {"path", ValueType::kText, true, "Absolute, or relative to the workspace."};
}

Report ReportFileWork(FileReport done, const Confinement& confinement) {
  if (done.code == Code::kRootChanged || done.code == Code::kLimitReached) {
    return NothingRan({done.code.value_or(Code{}), std::move(done.notes)});
  }
  SandboxFacts facts{.mode = confinement.mode,
                     .network = confinement.network,
                     .denied = done.code == Code::kFsSandboxDenied,
                     .denials = std::move(done.denials)};
  for (const Denial& denial : facts.denials) {  // These tools make missing parents.
    const Location parent =
        Locate(denial.path.parent_path(), LastLink::kFollow, ViewOf(confinement));
    if (!parent.names.empty() && !parent.status)
      facts.denied_directories.push_back(parent.directory_path / parent.names.front());
  }
  if (confinement.mode != Mode::kDangerFullAccess) {
    facts.enforcement = Enforcement::kFull;
    facts.evidence = Evidence::kFence;
  }
  return {.result = {.status = done.code ? CallStatus::kFailed : CallStatus::kOk,
                     .code = done.code,
                     .notes = std::move(done.notes),
                     .truncated = done.truncated,
                     .changed_paths = std::move(done.changed),
                     .sandbox = std::move(facts),
                     .images = std::move(done.images)},
          .content = std::move(done.content),
          .diff = std::move(done.diff),
          .image_digests = std::move(done.image_digests),
          .around = {.content = std::move(done.context)}};
}

class FileTool : public Tool {
 public:
  // `common` lacks only what differs from call to call.
  FileTool(ToolSpec spec, FileContext common) : Tool(std::move(spec)), common_(std::move(common)) {}

 protected:
  FileContext ContextFor(const Confinement& confinement) const {
    return {confinement, common_.state, common_.output_chars};
  }

  Work BehindFence(const ToolInvocation& call,
                   std::function<FileReport(const FileContext&)> use) const {
    const auto run = [plain = ContextFor(call.confinement), seen_files = call.seen_files,
                      use = std::move(use)](const std::stop_token& stop, const DiskRoom& room,
                                            const ChangeAnnouncer& announce) {
      FileContext context = plain;
      context.stop = stop;
      context.room = room;
      context.announce = announce;
      context.freshness = std::bind_front(&SeenFiles::Compare, seen_files);
      // The fence reports its lack.
      std::ignore = MakePrivateDirectories(context.confinement.scratch);
      FileReport done = use(context);
      auto seen = seen_files.ToLog(done.seen);
      Report report = ReportFileWork(std::move(done), context.confinement);
      report.seen = std::move(seen);
      return stop.stop_requested() && report.result.code ? Cancelled() : report;
    };
    return work::UseFiles{run, spec().traits.effect == Effect::kEditsFile};
  }

 private:
  const FileContext common_;
};

class ReadTool final : public FileTool {
 public:
  explicit ReadTool(const FileContext& common)
      : FileTool(SpecOf(kReadFileTool, "Reads a text file, with line numbers, or an image.",
                        {PathParameter(),
                         {"offset", ValueType::kCount, false, "The first line. Default: 1."},
                         {"limit", ValueType::kCount, false, "The most lines to read."}}),
                 common) {}

  Work Plan(const ToolInvocation& call) const override {
    const ReadRequest request{call.operands.paths.front(),
                              call.arguments.Count("offset").value_or(1),
                              call.arguments.Count("limit")};
    return BehindFence(call, std::bind_front(ReadContent, request));
  }
};

work::UseFiles::Next PlanSearchCommand(const SearchRequest& request, const FileContext& context,
                                       std::chrono::seconds timeout) {
  Result<SearchPlan> plan = PlanSearch(request, context);
  if (!plan) {
    return ReportFileWork({.code = plan.error().code, .notes = plan.error().message},
                          context.confinement);
  }
  plan->command.timeout = timeout;
  const auto digest = [=](const Execution& execution) {
    return ReportFileWork(ReportSearch(request, context, execution), context.confinement);
  };
  return work::RunCommand{
      .command = plan->command, .confinement = plan->confinement, .digest = digest};
}

// With no pattern it lists.
class SearchTool final : public FileTool {
 public:
  SearchTool(ToolSpec spec, const FileContext& common, std::chrono::seconds timeout)
      : FileTool(std::move(spec), common), timeout_(timeout) {}

  Work Plan(const ToolInvocation& call) const override {
    const std::vector<fs::path>& paths = call.operands.paths;
    SearchRequest request{.path = paths.empty() ? call.operands.workdir : paths.front(),
                          .limit = call.arguments.Count("limit"),
                          .context = call.arguments.Count("context").value_or(0)};
    if (call.arguments.Has("pattern")) request.pattern = call.arguments.Text("pattern");
    if (call.arguments.Has("glob")) request.glob = call.arguments.Text("glob");
    return work::UseFiles{[request, context = ContextFor(call.confinement), timeout = timeout_](
                              const std::stop_token&, const DiskRoom&, const ChangeAnnouncer&) {
      return PlanSearchCommand(request, context, timeout);
    }};
  }

 private:
  const std::chrono::seconds timeout_;
};

class EditTool final : public FileTool {
 public:
  // The changes that these arguments ask for, with their paths as written.
  using ReadChanges = Result<FileChanges> (*)(const ToolArguments& arguments);

  EditTool(ToolSpec spec, const FileContext& common, ReadChanges read)
      : FileTool(std::move(spec), common), read_(read) {}

  Status Validate(const ToolArguments& arguments) const override {
    return read_(arguments).map([](const FileChanges&) {});
  }

  std::vector<fs::path> Targets(const ToolInvocation& call) const override {
    return TargetsOf(ChangesOf(call), call.confinement);
  }

  Result<std::optional<std::string>> Preview(const ToolInvocation& call) const override {
    // The approver should see what would be lost, wherever it is, unless it is hidden. All is
    // hidden that an isolated session cannot read.
    Confinement sight = call.confinement;
    if (!sight.isolated) sight.readable.emplace_back("/");
    return PreviewChanges(ChangesOf(call), ContextFor(sight));
  }

  Work Plan(const ToolInvocation& call) const override {
    return BehindFence(call,
                       [changes = std::make_shared<FileChanges>(ChangesOf(call)),
                        approved = call.operands.approved_targets](const FileContext& context) {
                         return ApplyChanges(*changes, context, approved);
                       });
  }

 private:
  FileChanges ChangesOf(const ToolInvocation& call) const {
    FileChanges changes = read_(call.arguments).value();
    AnchorPaths(changes, call.operands.workdir, call.confinement.home);
    return changes;
  }

  const ReadChanges read_;
};

ToolParameter GlobParameter() {
  return {"glob", ValueType::kText, false, "Only files like this: \"*.py\"."};
}

ToolSpec ListSpec() {
  return SpecOf(kListFilesTool,
                "Lists the files beneath a directory, without those that git ignores.",
                {{"path", ValueType::kText, false, "Default: the workspace."},
                 GlobParameter(),
                 {"limit", ValueType::kCount, false, "The most files to list."}});
}

ToolSpec SearchSpec() {
  return SpecOf(kSearchFilesTool, "Finds matching lines, as path:line:text.",
                {{"pattern", ValueType::kText, true, "A regular expression."},
                 {"path", ValueType::kText, false, "A directory or file. Default: the workspace."},
                 GlobParameter(),
                 {"context", ValueType::kCount, false, "Lines to show on each side of a match."},
                 {"limit", ValueType::kCount, false, "The most matches to show."}});
}

ToolSpec WriteSpec() {
  return SpecOf(kWriteFileTool, "Creates or replaces a whole file, and makes missing directories.",
                {PathParameter(), {"content", ValueType::kContent, true, "Its new content."}});
}

Result<FileChanges> ChangesOfWrite(const ToolArguments& arguments) {
  return FileChanges{{arguments.Text("path"), FileWrite{arguments.Text("content")}}};
}

ToolSpec PatchSpec() {
  return SpecOf(kPatchTool, "Replaces an exact piece of text in a file.",
                {PathParameter(),
                 {"old_string", ValueType::kContent, true,
                  "Enough text to occur only once, without line numbers."},
                 {"new_string", ValueType::kContent, true, "What to put in its place."},
                 {"replace_all", ValueType::kFlag, false, "Replace every occurrence."}});
}

Result<FileChanges> ChangesOfPatch(const ToolArguments& arguments) {
  FilePatch patch{arguments.Text("old_string"), arguments.Text("new_string"),
                  arguments.Flag("replace_all")};
  if (patch.old_string.empty()) {
    return Fail(Code::kInvalidArguments, "old_string is empty; use write_file for a whole file");
  }
  return FileChanges{{arguments.Text("path"), std::move(patch)}};
}

ToolSpec ApplyPatchSpec() {
  return SpecOf(kApplyPatchTool, "Changes several files, all or none.",
                {{"patch", ValueType::kContent, true,
                  "*** Begin Patch\n*** Add File: PATH\n+line\n*** Update File: PATH\n"
                  "*** Move to: PATH (optional)\n@@ optional line to seek\n context\n-old\n+new\n"
                  "*** Delete File: PATH\n*** End Patch"}});
}

Result<FileChanges> ChangesOfApplyPatch(const ToolArguments& arguments) {
  return ParsePatch(arguments.Text("patch"));
}

ToolSpec DeleteSpec() {
  return SpecOf(kDeleteFileTool, "Deletes one file or symbolic link.", {PathParameter()});
}

Result<FileChanges> ChangesOfDelete(const ToolArguments& arguments) {
  return FileChanges{{arguments.Text("path"), FileRemoval{}}};
}

}  // namespace

Tools MakeFileTools(const Config& config, const fs::path& state) {
  const FileContext common{.state = state,
                           .output_chars = static_cast<size_t>(config.output_chars)};
  const std::chrono::seconds timeout(config.timeout_s);
  return {std::make_shared<ReadTool>(common),
          std::make_shared<SearchTool>(ListSpec(), common, timeout),
          std::make_shared<SearchTool>(SearchSpec(), common, timeout),
          std::make_shared<EditTool>(WriteSpec(), common, ChangesOfWrite),
          std::make_shared<EditTool>(PatchSpec(), common, ChangesOfPatch),
          std::make_shared<EditTool>(ApplyPatchSpec(), common, ChangesOfApplyPatch),
          std::make_shared<EditTool>(DeleteSpec(), common, ChangesOfDelete)};
}

}  // namespace paddock
