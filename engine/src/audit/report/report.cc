// Fills report.html with the style, the script and the session's data. The data is JSON in which
// no "<" occurs, and only the script turns it into the page.
#include "engine/src/audit/report/report.h"

#include <array>
#include <charconv>

#include <paddock/json.h>
#include <paddock/text.h>

#include "engine/src/audit/replay/call_story.h"
#include "engine/src/audit/replay/narrator.h"
#include "engine/src/runtime/event_pager.h"
#include "events/src/base/crypto.h"
#include "events/src/base/json.h"
#include "events/src/base/utf8.h"

namespace paddock {

namespace embedded {
std::string_view ReportHtml();
std::string_view ReportCss();
std::string_view ReportJs();
}  // namespace embedded

namespace {

// How a Content-Security-Policy names an inline script or style: its SHA-256 in base 64.
std::string PolicySource(std::string_view text) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const std::string hex = Sha256({text}) + "00";
  std::string source = "sha256-";
  for (size_t at = 0; at < hex.size(); at += 3) {
    unsigned bits = 0;
    std::from_chars(&hex[at], &hex[at] + 3, bits, 16);
    source += {kDigits[bits / 64], kDigits[bits % 64]};
  }
  source.back() = '=';
  return source;
}

std::string HeadAndTail(std::string_view text, size_t chars) {
  if (FirstChars(text, chars).size() == text.size()) return std::string(text);
  return Cat(FirstChars(text, chars / 2),
             "\n[shortened here; `paddock export` or `paddock diff` has it whole]\n",
             LastChars(text, chars / 2));
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the report's own shapes.
void MakeFitToShow(Json& value, size_t chars) {
  if (value.is_string()) value = PrintableLines(HeadAndTail(value.get_ref<std::string&>(), chars));
  if (!value.is_structured()) return;
  for (Json& member : value) MakeFitToShow(member, chars);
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

Json CallItem(const CallStory& story, AuditDiffs& diffs) {
  const Report& report = story.report;
  CallRecord record = story.record;
  if (story.history) record.changes = diffs.Describe(story.history->workspace, story.history->net);
  Json item = AsJson(record);
  const std::string command(story.traits.command);
  Json arguments = ParseJson(story.arguments, story.arguments.size()).value_or(Json::object());
  if (arguments.value(command, Json()).is_string()) item["command"] = arguments[command];
  arguments.erase(command);
  if (!story.record.approvals.empty()) {
    for (const std::string_view in_the_ask : kEscalationArguments) arguments.erase(in_the_ask);
  }
  item["diff"] = report.diff;
  for (Json& ask : item["approvals"]) {
    if (!report.diff) item["diff"] = ask["diff"];
    // Under log.content = "metadata" only the ask has the command.
    if (ask["arguments"].contains(command) && ask["arguments"][command].is_string()) {
      item.emplace("command", ask["arguments"][command]);
    }
    for (const char* key : {"arguments", "diff", "denials"}) ask.erase(key);
  }
  if (!item["diff"].is_null()) {
    for (const char* key : {"content", "old_string", "new_string"}) arguments.erase(key);
  }
  item["arguments"] = ArgumentLines(arguments);
  item["stdout"] = report.result.stdout_text + report.content;
  item["stderr"] = report.result.stderr_text;
  item["notes"] = report.result.notes;
  item["duration_ms"] = report.result.duration_ms;
  return item;
}

// Writes the page's data: the calls, and a note for each change of policy.
class ReportData {
 public:
  explicit ReportData(const Sink<std::string_view>& sink) : sink_(sink) {}

  Status Write(const Log& log, const Settings& settings, const SessionInfo& session,
               const Verdict& verdict, const Progress& progress) {
    const std::int64_t at = session.events - 1;
    AuditDiffs diffs(log, settings, session.id, std::int64_t{32} << 20U);
    CallStories calls([&](const CallStory& story) { return WriteItem(CallItem(story, diffs)); });
    TRY(calls.Begin(log, session.id, at));
    Json rest = {
        {"session", AsJson(session)}, {"verdict", AsJson(verdict)}, {"first", 0}, {"last", 0}};
    TRY(sink_(R"({"items":[)"));
    TRY(VisitEvents(log, session.id, at, progress, [&](const Event& event) -> Status {
      if (event.seq == 0) rest["first"] = event.time;
      rest["last"] = event.time;
      TRY(calls.Add(event));
      return Note(event, calls);
    }));
    TRY(calls.Finish());
    TRY(WriteItem(std::move(note_)));
    return sink_("]," + Inert(std::move(rest)).substr(1));
  }

 private:
  Status Note(const Event& event, const CallStories& calls) {
    const Record record = DecodeRecord(event).value_or(Record());
    if (!CallIdOf(record).empty()) return {};
    const std::optional<TimelineEntry> entry = narrator_.Tell(event);
    if (!entry) return {};
    const std::optional<Mode> before = std::exchange(mode_, calls.mode());
    if (entry->tone != TimelineEntry::Tone::kPolicy && mode_ == before) return {};

    // The events of one switch make one note.
    const Actor* const actor = ActorOf(record);
    const std::string by = actor == nullptr ? "" : Printable(ByWhom(*actor));
    std::string text = note_.is_null() ? "" : note_["text"].get<std::string>();
    const bool continues = std::holds_alternative<record::KnobTurned>(record) &&
                           event.seq == switch_continues_at_ && text.ends_with(by) &&
                           (mode_ == before || !note_.contains("mode"));
    if (continues) {
      note_["text"] = Cat(text.erase(text.size() - by.size()), ", ", entry->text);
    } else {
      TRY(WriteItem(std::move(note_)));
      note_ = {
          {"seq", event.seq}, {"time", event.time}, {"what", entry->what}, {"text", entry->text}};
    }
    if (continues || std::holds_alternative<record::PresetChosen>(record))
      switch_continues_at_ = event.seq + 1;
    if (mode_ != before) note_["mode"] = mode_;
    return {};
  }

  // Long texts are shortened, and much more so once the page is as large as a browser likes.
  std::string Inert(Json value) {
    constexpr size_t kComfortableBytes = size_t{32} << 20U;
    MakeFitToShow(value, written_ < kComfortableBytes ? 20'000 : 1000);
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

Status WriteReport(const Log& log, const Settings& settings, const SessionInfo& session,
                   const Verdict& verdict, const Progress& progress,
                   const Sink<std::string_view>& sink) {
  const std::string style_hash = PolicySource(embedded::ReportCss());
  const std::string script_hash = PolicySource(embedded::ReportJs());
  const auto slots = std::to_array<std::pair<std::string_view, std::optional<std::string_view>>>(
      {{"{{style_hash}}", style_hash},
       {"{{script_hash}}", script_hash},
       {"{{style}}", embedded::ReportCss()},
       {"{{data}}", std::nullopt},
       {"{{script}}", embedded::ReportJs()}});
  std::string_view page = embedded::ReportHtml();
  for (const auto& [slot, text] : slots) {
    const size_t start = page.find(slot);
    TRY(sink(page.substr(0, start)));
    TRY(text ? sink(*text) : ReportData(sink).Write(log, settings, session, verdict, progress));
    page.remove_prefix(start + slot.size());
  }
  return sink(page);
}

}  // namespace paddock
