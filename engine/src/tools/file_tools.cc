#include "engine/src/calls/reports.h"
#include "engine/src/files/files.h"
#include "engine/src/tools/process.h"
#include "engine/src/tools/toolbox.h"
#include "events/src/base/clock.h"
#include "events/src/base/io.h"
#include "events/src/base/json.h"

namespace paddock {
namespace {

Parameter PathParameter() {
  return {"path", ValueType::kText, true, "The file: absolute, or relative to the workspace."};
}

template <typename T>
std::optional<T> OptionalArgument(const Json& arguments, const char* name) {
  return arguments.contains(name) ? std::optional(arguments.at(name).get<T>()) : std::nullopt;
}

FileContext ContextFor(const Core& core, const Confinement& confinement,
                       std::stop_token stop = {}) {
  return {confinement, core.state(), static_cast<size_t>(core.config().output_chars),
          std::move(stop)};
}

Report ReportFileWork(FileReport work, const Confinement& confinement) {
  if (work.code == Code::kRootChanged || work.code == Code::kLimitReached) {
    return NothingRan({work.code.value_or(Code{}), std::move(work.notes)});
  }
  SandboxFacts facts{.mode = confinement.mode,
                     .network = confinement.network,
                     .denied = work.code == Code::kFsSandboxDenied,
                     .denials = std::move(work.denials)};
  if (confinement.mode != Mode::kDangerFullAccess) {
    facts.enforcement = Enforcement::kFull;
    facts.evidence = Evidence::kFence;
  }
  return {.result = {.status = work.code ? CallStatus::kFailed : CallStatus::kOk,
                     .code = work.code,
                     .notes = std::move(work.notes),
                     .truncated = work.truncated,
                     .changed_paths = std::move(work.changed),
                     .sandbox = std::move(facts)},
          .content = std::move(work.content),
          .diff = std::move(work.diff),
          .around = {.content = std::move(work.context)}};
}

// The Launch of work that is done in this process, on a thread that may wait for the disk.
Launch PrepareFileWork(const Task& task, std::function<FileReport(const FileContext&)> work) {
  const auto run = [task, work = std::move(work)] {
    if (task.stop.stop_requested()) return Cancelled();
    const std::int64_t began = NowMs();
    std::ignore = MakePrivateDirectories(task.confinement.scratch);  // The fence reports its lack.
    Report report =
        ReportFileWork(work(ContextFor(task.core, task.confinement, task.stop)), task.confinement);
    report.result.duration_ms = NowMs() - began;
    return task.stop.stop_requested() && report.result.code ? Cancelled() : report;
  };
  return [post = task.core.file_workers().executor(), done = task.done, run] {
    post([done, run] { done(run()); });
  };
}

class ReadTool final : public Tool {
 public:
  ReadTool()
      : Tool({"read_file",
              Effect::kReads,
              "Reads a text file, with line numbers. A long one is cut, and the result says "
              "which offset continues it.",
              {PathParameter(),
               {"offset", ValueType::kCount, false, "The first line to read. Default: 1."},
               {"limit", ValueType::kCount, false, "How many lines to read at most."}}}) {}

  Launch Prepare(const Json& arguments, Task task) const override {
    const ReadRequest request{task.intent.path, arguments.value("offset", std::int64_t{1}),
                              OptionalArgument<std::int64_t>(arguments, "limit")};
    return PrepareFileWork(task, std::bind_front(ReadLines, request));
  }
};

class SearchTool final : public Tool {
 public:
  SearchTool()
      : Tool({"search_files",
              Effect::kReads,
              "Finds the lines that match a regular expression, as path:line:text.",
              {{"pattern", ValueType::kText, true, "The regular expression."},
               {"path", ValueType::kText, false, "A directory or file. Default: the workspace."},
               {"glob", ValueType::kText, false, "Search only files like this: \"*.py\"."},
               {"limit", ValueType::kCount, false, "How many lines to return at most."}}}) {}

  Launch Prepare(const Json& arguments, Task task) const override {
    const SearchRequest request{arguments.at("pattern"),
                                task.intent.path.empty() ? task.intent.workdir : task.intent.path,
                                OptionalArgument<std::string>(arguments, "glob"),
                                OptionalArgument<std::int64_t>(arguments, "limit")};
    const FileContext context = ContextFor(task.core, task.confinement);
    Result<SearchPlan> plan = PlanSearch(request, context);
    if (!plan) {
      const FileReport failure{.code = plan.error().code, .notes = plan.error().message};
      return [done = task.done, failure, context] {
        done(ReportFileWork(failure, context.confinement));
      };
    }
    const std::chrono::seconds timeout(task.core.config().timeout_s);
    plan->command.timeout = timeout;
    task.on_output = nullptr;  // Only the finished list is for the model.
    return PrepareProcess(task, plan->command, plan->confinement, [=](Result<Execution> execution) {
      if (!execution || execution->ending != Ending::kExited) {
        if (execution) execution->stdout_text.clear();
        return ReportExecution(std::move(execution), timeout);
      }
      Report report =
          ReportFileWork(ReportSearch(request, context, *execution), context.confinement);
      report.result.duration_ms = execution->duration_ms;
      report.all_dead = execution->all_dead;
      return report;
    });
  }
};

class EditTool final : public Tool {
 public:
  using Edit = decltype(FileChange::edit);

  EditTool(std::string name, std::string description, std::vector<Parameter> parameters,
           Edit (*read)(const Json& arguments))
      : Tool({std::move(name), Effect::kEditsFile, std::move(description), std::move(parameters)}),
        read_(read) {}

  Status Validate(const Json& arguments, const Core& /*core*/) const override {
    if (arguments.value("old_string", "absent").empty()) {
      return Fail(Code::kInvalidArguments, "old_string is empty; use write_file for a whole file");
    }
    return {};
  }

  fs::path Target(const Json& arguments, const Intent& intent) const override {
    return TargetOf({intent.path, read_(arguments)});
  }

  std::optional<std::string> Preview(const Json& arguments, const Intent& intent,
                                     const Confinement& confinement,
                                     const Core& core) const override {
    // The approver should see what would be lost, wherever it is, unless it is hidden.
    Confinement sight = confinement;
    sight.readable.emplace_back("/");
    return PreviewChange({intent.path, read_(arguments)}, ContextFor(core, sight));
  }

  Launch Prepare(const Json& arguments, Task task) const override {
    const auto change = std::make_shared<FileChange>(
        FileChange{task.intent.path, read_(arguments), task.intent.approved_target});
    return PrepareFileWork(
        task, [change](const FileContext& context) { return ApplyChange(*change, context); });
  }

 private:
  Edit (*read_)(const Json& arguments);
};

}  // namespace

Tools MakeFileTools() {
  using Edit = EditTool::Edit;
  using Parameters = std::vector<Parameter>;
  return {
      std::make_shared<ReadTool>(), std::make_shared<SearchTool>(),
      std::make_shared<EditTool>(
          "write_file", "Creates or replaces a whole file, and any missing parent directories.",
          Parameters{PathParameter(), {"content", ValueType::kContent, true, "Its new content."}},
          [](const Json& arguments) -> Edit { return FileWrite{arguments.at("content")}; }),
      std::make_shared<EditTool>(
          "patch", "Replaces an exact piece of text in a file, and leaves the rest untouched.",
          Parameters{PathParameter(),
                     {"old_string", ValueType::kContent, true,
                      "The text to replace, with enough around it to occur only once, and "
                      "without line numbers."},
                     {"new_string", ValueType::kContent, true, "What to put in its place."},
                     {"replace_all", ValueType::kFlag, false, "Replace every occurrence."}},
          [](const Json& arguments) -> Edit {
            return FilePatch{arguments.at("old_string"), arguments.at("new_string"),
                             arguments.value("replace_all", false)};
          }),
      std::make_shared<EditTool>("delete_file", "Deletes one file or symbolic link.",
                                 Parameters{PathParameter()},
                                 [](const Json&) -> Edit { return FileRemoval{}; })};
}

}  // namespace paddock
