#include "tools/paddock/audit/timeline.h"

#include <algorithm>
#include <array>
#include <map>

#include <paddock/text.h>

#include "events/src/base/fail.h"
#include "tools/paddock/audit/streams.h"
#include "tools/paddock/audit/views.h"
#include "tools/paddock/display/console.h"
#include "tools/paddock/display/views.h"

namespace paddock::cli {
namespace {

constexpr size_t kSeqColumns = 6;
constexpr size_t kTimeColumns = 12;
constexpr size_t kWhatColumns = 12;

std::string PaddingTo(size_t columns, std::string_view text) {
  std::string padding(columns - std::min(columns, text.size()), ' ');
  return padding;
}

std::string TimelineLine(std::string_view number, std::string_view time, Style style,
                         std::string_view what, std::string_view text) {
  const std::string place =
      Cat(PaddingTo(kSeqColumns, number), number, "  ", time, PaddingTo(kTimeColumns - 2, time));
  return Cat(Paint(Style::kDim, place), Paint(style, what), PaddingTo(kWhatColumns, what), text,
             '\n');
}

std::string DetailLine(std::string_view text) {
  return Cat(PaddingTo(kSeqColumns + kTimeColumns + kWhatColumns + 2, ""), text, '\n');
}

// Lays out the entries of one timeline, with the date wherever it changes, and each finding at its
// event and at its call.
class TimelineText {
 public:
  TimelineText(const std::string& session, const Verdict& verdict) {
    for (const Finding& finding : verdict.findings) {
      if (finding.session != session || !finding.seq) continue;
      findings_.emplace(*finding.seq, Printable(Cat(finding.kind, ": ", finding.message)));
      if (finding.call) first_finding_of_call_.emplace(*finding.call, *finding.seq);
    }
  }

  std::string Add(const TimelineEntry& entry) {
    constexpr std::array kStyles = {Style::kDim, Style::kBold, Style::kCyan, Style::kGreen,
                                    Style::kRed};
    if (entry.what == "outcome") {
      return FindingsBefore(std::nullopt) +
             TimelineLine("", "", Style::kBold, entry.what, entry.text);
    }
    const std::string time = paddock::FormatTime(entry.time);
    std::string text = FindingsBefore(entry.seq);
    if (const std::string date = time.substr(0, 10); date != date_) {
      text += Paint(Style::kBold, date + " (UTC)") + "\n";
      date_ = date;
    }
    text += TimelineLine(Cat('#', entry.seq), time.substr(11, 8),
                         kStyles.at(static_cast<size_t>(entry.tone)), entry.what, entry.text);
    for (const std::string& detail : entry.details) text += DetailLine(detail);
    if (const auto call = first_finding_of_call_.extract(entry.seq)) {
      text += DetailLine(Paint(
          Style::kRed, Cat("!! this call cannot be trusted; see the finding at #", call.mapped())));
    }
    return text + FindingsBefore(entry.seq + 1);
  }

  // Those that have not been shown yet. Without `seq`, all of them.
  std::string FindingsBefore(std::optional<std::int64_t> seq) {
    std::string text;
    while (!findings_.empty() && (!seq || findings_.begin()->first < *seq)) {
      const auto finding = findings_.extract(findings_.begin());
      text +=
          TimelineLine(Cat('#', finding.key()), "", Style::kRed, "!! finding", finding.mapped());
    }
    return text;
  }

 private:
  std::string date_;
  std::multimap<std::int64_t, std::string> findings_;
  std::map<std::int64_t, std::int64_t> first_finding_of_call_;
};

std::string DistrustText(const Verdict& verdict) {
  if (verdict.ok) return "";
  return Cat(Paint(Style::kRed, "This log cannot be trusted."),
             " It fails verification, so any line of this replay may be false.\n");
}

// What a verdict without findings still does not show.
std::string CaveatsText(const SessionInfo& shown, std::int64_t events) {
  std::string text;
  if (events > shown.events) {
    text += Cat(Paint(Style::kYellow, "cut"), ": this ends at #", shown.events - 1,
                ", and neither shows nor checks the ", Count(events - shown.events, "event"),
                " after it\n");
  }
  if (shown.imported) {
    text += Cat(Paint(Style::kYellow, "imported"),
                ": this store vouches only that the log has not changed since its import\n");
  }
  return text;
}

}  // namespace

Status PrintTimeline(const Engine& engine, const std::string& session,
                     std::optional<std::int64_t> at) {
  ProgressLine progress("Replaying");
  const Audit audit(engine, progress.CallbackWhilePrinting());
  const SessionInfo now = TRY(audit.Describe(session));
  const SessionInfo shown = TRY(at ? audit.Describe(session, at) : now);
  const Verdict verdict = TRY(audit.Verify({.session = session, .at = at}));
  BufferedOut out;
  TimelineText text(session, verdict);
  TRY(out.Write(DistrustText(verdict)));
  TRY(audit.Timeline(session, shown.events - 1,
                     [&](const TimelineEntry& entry) { return out.Write(text.Add(entry)); }));
  TRY(out.Flush());
  progress.Clear();
  return PrintOut(Cat(text.FindingsBefore(std::nullopt), '\n', SessionText(shown), '\n',
                      VerdictText(verdict), CaveatsText(shown, now.events), DistrustText(verdict)));
}

Result<std::string> CautionsText(const Audit& audit, const std::string& session,
                                 std::optional<std::int64_t> at) {
  const SessionInfo now = TRY(audit.Describe(session));
  const SessionInfo shown = TRY(at ? audit.Describe(session, at) : now);
  const Verdict verdict = TRY(audit.Verify({.session = session, .at = at}));
  return Cat(verdict.ok ? "" : VerdictText(verdict), CaveatsText(shown, now.events),
             DistrustText(verdict));
}

Status FollowTimeline(const Engine& engine, const std::string& session) {
  const StopOnSignal stop;
  const Audit audit(engine);
  const Verdict verdict = TRY(audit.Verify({.session = session}));
  const SessionInfo now = TRY(audit.Describe(session));
  TimelineText text(session, verdict);
  TRY(PrintOut(DistrustText(verdict) + CaveatsText(now, now.events)));
  return audit.Follow(session, stop.token(),
                      [&](const TimelineEntry& entry) { return PrintOut(text.Add(entry)); });
}

}  // namespace paddock::cli
