#include "engine/src/files/files.h"
#include "engine/src/tools/toolbox.h"
#include "events/src/base/io.h"
#include "sandbox/src/policy/location.h"

namespace paddock {
namespace {

ToolParameter PathParameter() {
  return {"path", ValueType::kText, true, "The file: absolute, or relative to the workspace."};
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
    const Location parent = Locate(denial.path.parent_path(), LastLink::kFollow);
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
                     .sandbox = std::move(facts)},
          .content = std::move(done.content),
          .diff = std::move(done.diff),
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
    const auto run = [plain = ContextFor(call.confinement),
                      use = std::move(use)](const std::stop_token& stop) {
      FileContext context = plain;
      context.stop = stop;
      std::ignore =
          MakePrivateDirectories(context.confinement.scratch);  // The fence reports its lack.
      const Report report = ReportFileWork(use(context), context.confinement);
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
      : FileTool(
            SpecOf(kReadFileTool,
                   "Reads a text file, with line numbers. A long one is cut, and the result says "
                   "which offset continues it.",
                   {PathParameter(),
                    {"offset", ValueType::kCount, false, "The first line to read. Default: 1."},
                    {"limit", ValueType::kCount, false, "How many lines to read at most."}}),
            common) {}

  Work Plan(const ToolInvocation& call) const override {
    const ReadRequest request{call.operands.path, call.arguments.Count("offset").value_or(1),
                              call.arguments.Count("limit")};
    return BehindFence(call, std::bind_front(ReadLines, request));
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

class SearchTool final : public FileTool {
 public:
  SearchTool(const FileContext& common, std::chrono::seconds timeout)
      : FileTool(
            SpecOf(
                kSearchFilesTool,
                "Finds the lines that match a regular expression, as path:line:text.",
                {{"pattern", ValueType::kText, true, "The regular expression."},
                 {"path", ValueType::kText, false, "A directory or file. Default: the workspace."},
                 {"glob", ValueType::kText, false, "Search only files like this: \"*.py\"."},
                 {"limit", ValueType::kCount, false, "How many lines to return at most."}}),
            common),
        timeout_(timeout) {}

  Work Plan(const ToolInvocation& call) const override {
    SearchRequest request{
        .pattern = call.arguments.Text("pattern"),
        .path = call.operands.path.empty() ? call.operands.workdir : call.operands.path,
        .limit = call.arguments.Count("limit")};
    if (call.arguments.Has("glob")) request.glob = call.arguments.Text("glob");
    return work::UseFiles{[request, context = ContextFor(call.confinement),
                           timeout = timeout_](const std::stop_token&) {
      return PlanSearchCommand(request, context, timeout);
    }};
  }

 private:
  const std::chrono::seconds timeout_;
};

class EditTool final : public FileTool {
 public:
  using Edit = decltype(FileChange::edit);

  EditTool(ToolSpec spec, const FileContext& common, Edit (*read)(const ToolArguments& arguments))
      : FileTool(std::move(spec), common), read_(read) {}

  Status Validate(const ToolArguments& arguments) const override {
    if (arguments.Has("old_string") && arguments.Text("old_string").empty()) {
      return Fail(Code::kInvalidArguments, "old_string is empty; use write_file for a whole file");
    }
    return {};
  }

  fs::path Target(const ToolInvocation& call) const override { return TargetOf(ChangeOf(call)); }

  std::optional<std::string> Preview(const ToolInvocation& call) const override {
    // The approver should see what would be lost, wherever it is, unless it is hidden.
    Confinement sight = call.confinement;
    sight.readable.emplace_back("/");
    return PreviewChange(ChangeOf(call), ContextFor(sight));
  }

  Work Plan(const ToolInvocation& call) const override {
    const auto change = std::make_shared<FileChange>(ChangeOf(call));
    return BehindFence(
        call, [change](const FileContext& context) { return ApplyChange(*change, context); });
  }

 private:
  FileChange ChangeOf(const ToolInvocation& call) const {
    return {call.operands.path, read_(call.arguments), call.operands.approved_target};
  }

  Edit (*read_)(const ToolArguments& arguments);
};

}  // namespace

Tools MakeFileTools(const Config& config, const fs::path& state) {
  using Edit = EditTool::Edit;
  const FileContext common{.state = state,
                           .output_chars = static_cast<size_t>(config.output_chars)};
  return {std::make_shared<ReadTool>(common),
          std::make_shared<SearchTool>(common, std::chrono::seconds(config.timeout_s)),
          std::make_shared<EditTool>(
              SpecOf(kWriteFileTool,
                     "Creates or replaces a whole file, and any missing parent directories.",
                     {PathParameter(), {"content", ValueType::kContent, true, "Its new content."}}),
              common,
              [](const ToolArguments& arguments) -> Edit {
                return FileWrite{arguments.Text("content")};
              }),
          std::make_shared<EditTool>(
              SpecOf(kPatchTool,
                     "Replaces an exact piece of text in a file, and leaves the rest untouched.",
                     {PathParameter(),
                      {"old_string", ValueType::kContent, true,
                       "The text to replace, with enough around it to occur only once, and "
                       "without line numbers."},
                      {"new_string", ValueType::kContent, true, "What to put in its place."},
                      {"replace_all", ValueType::kFlag, false, "Replace every occurrence."}}),
              common,
              [](const ToolArguments& arguments) -> Edit {
                return FilePatch{arguments.Text("old_string"), arguments.Text("new_string"),
                                 arguments.Flag("replace_all")};
              }),
          std::make_shared<EditTool>(
              SpecOf(kDeleteFileTool, "Deletes one file or symbolic link.", {PathParameter()}),
              common, [](const ToolArguments&) -> Edit { return FileRemoval{}; })};
}

}  // namespace paddock
