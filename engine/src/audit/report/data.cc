#include "engine/src/audit/report/data.h"

#include <paddock/json.h>
#include <paddock/text.h>

#include "engine/src/audit/replay/call_story.h"
#include "engine/src/audit/replay/messages.h"
#include "engine/src/audit/replay/narrator.h"
#include "engine/src/audit/replay/wording.h"
#include "engine/src/runtime/event_pager.h"
#include "events/src/base/json.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

std::string HeadAndTail(std::string_view text, size_t chars) {
  if (FirstChars(text, chars).size() == text.size()) return std::string(text);
  return Cat(FirstChars(text, chars / 2), '\n', kShortenedNote, '\n', LastChars(text, chars / 2));
}

// Returns whether a text in `value` is not whole.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the report's own shapes.
bool MakeFitToShow(Json& value, size_t chars) {
  if (value.is_string()) {
    value = PrintableLines(HeadAndTail(value.get_ref<std::string&>(), chars));
    return value.get_ref<std::string&>().find(kShortenedNote) != std::string::npos;
  }
  bool shortened = false;
  if (!value.is_structured()) return shortened;
  for (Json& member : value) shortened = MakeFitToShow(member, chars) || shortened;
  return shortened;
}

Json AsJson(const auto& value) { return Json::parse(ToJson(value)); }

// One argument a line, as a person reads them.
std::string ArgumentLines(const Json& arguments) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : arguments.items()) {
    lines.push_back(Cat(name, ": ", value.is_string() ? value.get<std::string>() : Dump(value)));
  }
  return Join(lines, "\n");
}

// The few words on a call's row.
std::string OutcomeLabel(const CallRecord& call) {
  if (call.outcome == CallOutcome::kRejected) return AnswerInWords(call, call.approvals.back());
  const bool exited = call.outcome == CallOutcome::kFailed && call.exit_code.value_or(0) != 0;
  return Cat(call.job_status ? "job " : "", call.outcome,
             exited ? Cat(", exit ", *call.exit_code) : "");
}

// What it asked to run or change.
void AddRequest(const CallStory& story, Json& item) {
  const std::string command(story.traits.command);
  Json arguments = ParseJson(story.arguments, story.arguments.size()).value_or(Json::object());
  if (arguments.value(command, Json()).is_string()) item["command"] = arguments[command];
  arguments.erase(command);
  if (!story.record.approvals.empty()) {
    for (const std::string_view in_the_ask : kEscalationArguments) arguments.erase(in_the_ask);
  }
  for (Json& ask : item["approvals"]) {
    if (!story.report.diff && !ask["diff"].is_null()) item["proposed_diff"] = ask["diff"];
    // Under log.content = "metadata" only the ask has the command.
    if (ask["arguments"].contains(command) && ask["arguments"][command].is_string()) {
      item.emplace("command", ask["arguments"][command]);
    }
    for (const char* key : {"arguments", "diff", "denials"}) ask.erase(key);
  }
  if (story.report.diff || item.contains("proposed_diff")) {
    for (const char* key : {"content", "old_string", "new_string"}) arguments.erase(key);
  }
  item["arguments"] = ArgumentLines(arguments);
}

Json CallItem(const CallStory& story, AuditDiffs& diffs) {
  const CallResult& result = story.report.result;
  CallRecord call = story.record;
  if (story.history) call.changes = diffs.Describe(story.history->workspace, story.history->net);
  Json item = AsJson(call);
  AddRequest(story, item);
  for (size_t i = 0; i < call.approvals.size(); ++i) {
    const Ask& ask = call.approvals[i];
    item["approvals"][i]["answer"] = AnswerInWords(call, ask);
    item["approvals"][i]["allowed"] = StandsAllowed(call, ask);
  }
  if (story.started_under && call.mode && call.network)
    item["ran_under"] = PolicyInWords(*call.mode, *call.network, call.gate, *story.started_under);
  item.update({{"kind", "call"},
               {"label", OutcomeLabel(call)},
               {"outcome_text", OutcomeInWords(call.outcome)},
               // The file tools list what they did, and the witness only what was tried.
               {"paths_certain", result.sandbox && result.sandbox->evidence == Evidence::kFence},
               {"connections", ConnectionsInWords(result)},
               {"diff", story.report.diff},
               {"stdout", result.stdout_text + story.report.content},
               {"stderr", result.stderr_text},
               {"truncated", result.truncated},
               {"notes", result.notes},
               {"duration_ms", result.duration_ms}});
  return item;
}

Json EntryItem(const TimelineEntry& entry) {
  Json item = {{"kind", entry.call ? "step" : "note"},
               {"seq", entry.seq},
               {"time", entry.time},
               {"what", entry.what},
               {"text", entry.text}};
  if (entry.call) item["call"] = *entry.call;
  // A call's own item has the details of its other steps.
  if (!entry.call || entry.what == "hook") item["details"] = Join(entry.details, "\n");
  return item;
}

class ReportData {
 public:
  explicit ReportData(const Sink<std::string_view>& sink) : sink_(sink) {}

  Status Write(const Log& log, const Settings& settings, const SessionInfo& session,
               const Verdict& verdict, const Progress& progress) {
    const std::int64_t at = session.events - 1;
    AuditDiffs diffs(log, settings, session.id, std::int64_t{32} << 20U);
    CallStories calls([&](const CallStory& story) { return WriteItem(CallItem(story, diffs)); });
    TRY(calls.Begin(log, session.id, at));
    Json rest = {{"session", AsJson(session)},
                 {"verdict", AsJson(verdict)},
                 {"later_events", calls.later_events()},
                 {"first", 0},
                 {"last", 0}};
    TRY(sink_(R"({"items":[)"));
    TRY(VisitEvents(log, session.id, at, progress, [&](const Event& event) -> Status {
      if (event.seq == 0) rest["first"] = event.time;
      rest["last"] = event.time;
      TRY(calls.Add(event));
      return Tell(event, calls.mode());
    }));
    TRY(calls.Finish());
    TRY(WriteItem(std::move(note_)));
    return sink_("]," + Inert(std::move(rest)).substr(1));
  }

 private:
  Status Tell(const Event& event, std::optional<Mode> mode) {
    if (const std::optional<ChatMessage> message = MessageIn(event)) {
      return WriteItem({{"kind", "message"},
                        {"seq", message->seq},
                        {"time", message->time},
                        {"what", message->role.empty() ? "message" : message->role},
                        {"by", message->by},
                        {"text", message->text}});
    }
    const std::optional<TimelineEntry> entry = narrator_.Tell(event);
    if (!entry || entry->call == event.seq) return {};
    return entry->call ? WriteItem(EntryItem(*entry)) : Note(event, *entry, mode);
  }

  // The events of one switch make one note.
  Status Note(const Event& event, const TimelineEntry& entry, std::optional<Mode> mode) {
    const Record record = DecodeRecord(event).value_or(Record());
    const bool new_mode = std::exchange(mode_, mode) != mode;
    const Actor* const actor = ActorOf(record);
    const std::string by = actor == nullptr ? "" : Printable(ByWhom(*actor));
    std::string text = note_.is_null() ? "" : note_["text"].get<std::string>();
    const bool continues = std::holds_alternative<record::KnobTurned>(record) &&
                           event.seq == switch_continues_at_ && text.ends_with(by) &&
                           (!new_mode || !note_.contains("mode"));
    if (continues) {
      note_["text"] = Cat(text.erase(text.size() - by.size()), ", ", entry.text);
    } else {
      TRY(WriteItem(std::move(note_)));
      note_ = EntryItem(entry);
    }
    if (continues || std::holds_alternative<record::PresetChosen>(record))
      switch_continues_at_ = event.seq + 1;
    if (new_mode) note_["mode"] = mode;
    return {};
  }

  // Long texts are shortened, and much more so once the page is as large as a browser likes.
  std::string Inert(Json value) {
    constexpr size_t kComfortableBytes = size_t{32} << 20U;
    if (MakeFitToShow(value, written_ < kComfortableBytes ? 20'000 : 1000))
      value["shortened"] = true;
    return Join(Split(Dump(value), '<'), "\\u003c");
  }

  Status WriteItem(Json item) {
    if (item.is_null()) return {};
    const std::string json = Cat(written_ == 0 ? "" : ",\n", Inert(std::move(item)));
    written_ += json.size();
    return sink_(json);
  }

  const Sink<std::string_view>& sink_;
  size_t written_ = 0;
  Narrator narrator_;
  std::optional<Mode> mode_;
  Json note_;  // The last one, which is not written yet.
  std::int64_t switch_continues_at_ = -1;
};

}  // namespace

Status WriteReportData(const Log& log, const Settings& settings, const SessionInfo& session,
                       const Verdict& verdict, const Progress& progress,
                       const Sink<std::string_view>& sink) {
  return ReportData(sink).Write(log, settings, session, verdict, progress);
}

}  // namespace paddock
