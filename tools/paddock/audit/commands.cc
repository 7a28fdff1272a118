#include "tools/paddock/audit/commands.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <thread>

#include <paddock/json.h>
#include <paddock/text.h>

#include "events/src/base/codec.h"
#include "tools/paddock/audit/streams.h"
#include "tools/paddock/audit/timeline.h"
#include "tools/paddock/audit/views.h"
#include "tools/paddock/base/waiting.h"
#include "tools/paddock/display/times.h"
#include "tools/paddock/display/views.h"

namespace paddock::cli {
namespace {

struct CloseNamedFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using NamedFile = std::unique_ptr<std::FILE, CloseNamedFile>;

// A new file is for its owner alone, like the log whose text it gets.
Result<NamedFile> OpenNamedFile(const std::string& path, int flags) {
  const int fd = ::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0600);
  if (std::FILE* file = fd < 0 ? nullptr : ::fdopen(fd, flags == O_RDONLY ? "r" : "w")) {
    return NamedFile(file);
  }
  const int number = errno;
  return Fail(number == ENOENT ? Code::kNotFound : Code::kInvalidArguments, "cannot open ", path,
              ": ", std::generic_category().message(number));
}

Status WriteReport(const Audit& audit, const Arguments& arguments) {
  const std::string path = arguments.String("html");
  NamedFile file;
  const auto write = [&](std::string_view piece) -> Status {
    if (path == "-") return PrintOut(piece);
    // Opened only now, so that a mistyped session leaves an earlier report alone.
    if (!file) file = TRY(OpenNamedFile(path, O_WRONLY | O_CREAT | O_TRUNC));
    const int number = WriteAll(::fileno(file.get()), piece);
    if (number == 0) return {};
    return Fail(Code::kStorage, "cannot write ", path, ": ",
                std::generic_category().message(number));
  };
  return audit.Report(arguments.String("session"), arguments.Integer("at"), write);
}

Result<std::optional<std::int64_t>> TimeArgument(const Arguments& arguments,
                                                 std::string_view name) {
  if (!arguments.Has(name)) return std::nullopt;
  return ParseTime(arguments.String(name), NowMs());
}

Result<CallFilter> FilterOf(const Arguments& arguments) {
  CallFilter filter{.labels = arguments.Get<Labels>("labels"),
                    .denied = arguments.Flag("denied"),
                    .widened = arguments.Flag("widened"),
                    .approver = arguments.Find<std::string>("approver"),
                    .path = arguments.Find<std::string>("path")};
  filter.since = TRY(TimeArgument(arguments, "since"));
  filter.until = TRY(TimeArgument(arguments, "until"));
  return filter;
}

Status PrintCsv(const Audit& audit, const CallFilter& filter) {
  BufferedOut out;
  TRY(out.Write(CsvHeader()));
  TRY(audit.Calls(filter, [&](const CallRecord& call) { return out.Write(ToCsv(call)); }));
  return out.Flush();
}

Result<std::string> CallsText(const Audit& audit, const CallFilter& filter) {
  Table table = CallsTable();
  size_t rows = 0;
  bool any_uncertain = false;
  TRY(audit.Calls(filter, [&](const CallRecord& call) {
    table.Add(CallCells(call));
    ++rows;
    any_uncertain = any_uncertain || call.uncertain;
    return Status();
  }));
  if (rows == 0) return "No call matches.\n";
  constexpr std::string_view kLegend =
      "\nuncertain: the log does not list all that this call touched, and it may have touched "
      "the path.\n";
  return Cat(table.Render(), any_uncertain ? kLegend : "");
}

Status RefuseTogether(const Arguments& arguments, std::string_view one, std::string_view other) {
  if (!arguments.Has(one) || !arguments.Has(other)) return {};
  return Fail(Code::kInvalidArguments, "--", one, " does not go with --", other, "; leave one out");
}

}  // namespace

Result<Output> ReplaySession(const Audit& audit, const Arguments& arguments) {
  const Replay replay = TRY(audit.Rebuild(arguments.String("session"), arguments.Integer("at")));
  return Output{ToJson(replay)};
}

Result<int> RunReplay(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  for (const std::string_view other : {"at", "html", "json"}) {
    TRY(RefuseTogether(arguments, "follow", other));
  }
  if (arguments.String("html") == "-") TRY(RefuseTogether(arguments, "html", "json"));
  const Engine engine = TRY(invocation.Open(OpenMode::kReadOnly));
  ProgressLine progress("Replaying");
  const Audit audit(engine, progress.Callback());
  if (arguments.Has("html")) TRY(WriteReport(audit, arguments));
  if (invocation.json()) {
    const Output output = TRY(ReplaySession(audit, arguments));
    progress.Clear();
    return invocation.Print(output);
  }
  if (arguments.Flag("follow")) {
    TRY(FollowTimeline(engine, arguments.String("session")));
  } else if (!arguments.Has("html")) {
    TRY(PrintTimeline(engine, arguments.String("session"), arguments.Integer("at")));
  } else if (arguments.String("html") != "-") {
    progress.Clear();
    TRY(PrintOut(Cat("Wrote ", Printable(arguments.String("html")), '\n')));
  }
  return 0;
}

Result<Output> VerifyLog(const Audit& audit, const Arguments& arguments) {
  const Verdict verdict = TRY(audit.Verify({.session = arguments.Find<std::string>("session"),
                                            .head = arguments.Find<std::string>("head")}));
  if (verdict.ok && verdict.events == 0) {
    Complain(
        "the log is empty or missing; if it should not be, check --home and --store, and "
        "PADDOCK_HOME and PADDOCK_STORE");
  }
  Output output = Show(verdict, VerdictText);
  output.exit_status = verdict.ok ? 0 : 1;
  return output;
}

Result<Output> MakeCheckpoint(const Audit& audit, const Arguments& arguments) {
  const std::string head = TRY(audit.Checkpoint(arguments.by()));
  return Output{Encode(CheckpointHead{head}), [head] { return head + "\n"; }};
}

Result<Output> ListCalls(const Audit& audit, const Arguments& arguments) {
  const CallFilter filter = TRY(FilterOf(arguments));
  std::string json = "[";
  TRY(audit.Calls(filter, [&](const CallRecord& call) {
    json.append(json.size() > 1 ? "," : "").append(ToJson(call));
    return Status();
  }));
  json += ']';
  return Output{std::move(json)};
}

Result<int> RunAudit(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  TRY(RefuseTogether(arguments, "csv", "json"));
  const CallFilter filter = TRY(FilterOf(arguments));
  const Engine engine = TRY(invocation.Open(OpenMode::kReadOnly));
  ProgressLine progress("Searching");
  if (arguments.Flag("csv")) {
    TRY(PrintCsv(Audit(engine, progress.CallbackWhilePrinting()), filter));
    return 0;
  }
  const Audit audit(engine, progress.Callback());
  Output output;
  if (invocation.json()) {
    output = TRY(ListCalls(audit, arguments));
  } else {
    std::string text = TRY(CallsText(audit, filter));
    output.text = [text = std::move(text)] { return text; };
  }
  progress.Clear();
  return invocation.Print(output);
}

Result<int> RunExport(const Invocation& invocation) {
  const Engine engine = TRY(invocation.Open(OpenMode::kReadOnly));
  ProgressLine progress("Exporting");
  const bool as_list = invocation.json();
  // JSON leaves C1 controls and bidirectional marks as they are, and a terminal would obey them.
  const bool for_person = !as_list && ::isatty(STDOUT_FILENO) != 0;
  BufferedOut out;
  bool begun = false;
  const auto write = [&](std::string_view line) -> Status {
    const bool first = !std::exchange(begun, true);
    if (as_list) TRY(out.Write(first ? "[" : ","));
    TRY(for_person ? out.Write(Printable(line)) : out.Write(line));
    return as_list ? Status() : out.Write("\n");
  };
  const Audit audit(engine, progress.CallbackWhilePrinting());
  TRY(audit.Export(invocation.arguments.String("session"), write));
  if (as_list) TRY(out.Write(begun ? "]\n" : "[]\n"));
  TRY(out.Flush());
  return 0;
}

Result<int> RunImport(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const std::string path = arguments.String("file");
  NamedFile file;
  if (path != "-") file = TRY(OpenNamedFile(path, O_RDONLY));
  const Engine engine = TRY(invocation.Open(OpenMode::kCreate));
  ProgressLine progress("Importing");
  const auto imported = Audit(engine, progress.Callback())
                            .Import(file ? ::fileno(file.get()) : STDIN_FILENO,
                                    {.id = arguments.String("id"), .by = arguments.by()});
  progress.Clear();
  if (!imported) {
    return Fail(imported.error().code, "cannot import ", path, ": ", imported.error().message);
  }
  for (const std::string& warning : imported->warnings) Complain(warning);
  return invocation.Print(
      Show(*imported, [](const Imported& value) { return SessionText(value.session); }));
}

}  // namespace paddock::cli
