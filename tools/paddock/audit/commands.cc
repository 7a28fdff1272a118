#include "tools/paddock/audit/commands.h"

#include <fcntl.h>
#include <unistd.h>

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

Status WriteReport(const Audit& audit, const Arguments& arguments) {
  const std::string path = arguments.String("html");
  Fd file;
  const auto write = [&](std::string_view piece) -> Status {
    if (path == "-") return PrintOut(piece);
    // Opened only now, so that a mistyped session leaves an earlier report alone.
    if (!file) file = TRY(OpenNamedFile(path, O_WRONLY | O_CREAT | O_TRUNC));
    const int number = WriteAll(file.get(), piece);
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

Result<std::optional<CallAddress>> AfterArgument(const Arguments& arguments) {
  if (!arguments.Has("after")) return std::nullopt;
  const std::string text = arguments.String("after");
  const size_t colon = text.rfind(':');
  CallAddress after{text.substr(0, colon)};
  if (colon != std::string::npos && Decode(text.substr(colon + 1), after.seq)) return after;
  return Fail(Code::kInvalidArguments,
              "`after` is the session and the seq of the last row, like demo:28");
}

Result<CallFilter> FilterOf(const Arguments& arguments) {
  CallFilter filter{.labels = arguments.Get<Labels>("labels"),
                    .denied = arguments.Flag("denied"),
                    .widened = arguments.Flag("widened"),
                    .approver = arguments.Find<std::string>("approver"),
                    .path = arguments.Find<std::string>("path"),
                    .host = arguments.Find<std::string>("host"),
                    .session = arguments.Find<std::string>("session"),
                    .against = arguments.Find<std::string>("against"),
                    .limit = arguments.Integer("limit")};
  filter.after = TRY(AfterArgument(arguments));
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
  CallsTable table(filter);
  TRY(audit.Calls(filter, [&](const CallRecord& call) {
    table.Add(call);
    return Status();
  }));
  return table.Render();
}

// A search of no session finds nothing, and succeeds.
void WarnIfNothingToSearch(const Engine& engine, const Labels& labels) {
  WarnIfLogIsEmpty(Audit(engine));
  if (labels.empty()) return;
  const auto some = engine.ListSessions({.labels = labels, .limit = 1});
  if (!some || !some->empty()) return;
  std::vector<std::string> pairs;
  for (const auto& [key, value] : labels) pairs.push_back(Cat(key, '=', value));
  Complain(Cat("no session has the label ", Join(pairs, " and "),
               "; `paddock session list` shows each one's labels"));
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
  if (arguments.Has("html")) {
    TRY(WriteReport(audit, arguments));
    const std::string cautions =
        TRY(CautionsText(audit, arguments.String("session"), arguments.Integer("at")));
    progress.Clear();
    PrintErr(cautions);
  }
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
    TRY(PrintOut(Cat("Wrote ", Printable(arguments.String("html")), '\n')));
  }
  return 0;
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
  WarnIfNothingToSearch(engine, filter.labels);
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

Result<int> RunImport(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const std::string path = arguments.String("file");
  Fd file;
  if (path != "-") file = TRY(OpenNamedFile(path, O_RDONLY));
  const Engine engine = TRY(invocation.Open(OpenMode::kCreate));
  ProgressLine progress("Importing");
  const auto imported = Audit(engine, progress.Callback())
                            .Import(file ? file.get() : STDIN_FILENO,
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
