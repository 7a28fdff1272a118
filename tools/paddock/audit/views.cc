#include "tools/paddock/audit/views.h"

#include <algorithm>

#include <paddock/text.h>

#include "events/src/base/fail.h"
#include "tools/paddock/display/console.h"

namespace paddock::cli {
namespace {

// What was asked for, in brackets. Empty for an ask of the command gate.
std::string RequestText(const Widening& request) {
  std::vector<std::string> parts(request.write_paths.begin(), request.write_paths.end());
  parts.insert(parts.end(), request.hosts.begin(), request.hosts.end());
  if (request.mode) parts.emplace_back(Name(*request.mode));
  if (request.network) parts.push_back(Cat("network ", Name(*request.network)));
  return parts.empty() ? "" : Cat(" (", Shorten(Printable(Join(parts)), 32), ')');
}

Style OutcomeStyle(CallOutcome outcome) {
  using enum CallOutcome;
  if (outcome == kOk) return Style::kGreen;
  const bool stopped = outcome == kDenied || outcome == kRefused || outcome == kRejected;
  return stopped ? Style::kRed : Style::kYellow;
}

// Who stands behind a call: everyone who answered, granted or switched.
std::string AuthorityText(const CallRecord& call) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view what, const std::string& by) {
    std::string part = by.empty() ? std::string(what) : Cat(what, " by ", by);
    if (std::ranges::find(parts, part) == parts.end()) parts.push_back(std::move(part));
  };
  for (const Ask& ask : call.approvals) {
    // Nobody stands behind a call whose ask or approval has lapsed.
    const bool lapsed =
        call.outcome == CallOutcome::kExpired || call.outcome == CallOutcome::kVoided;
    const std::string_view open = call.outcome == CallOutcome::kWaiting ? "waiting" : "no answer";
    const std::string_view answer = ask.outcome ? Name(*ask.outcome) : open;
    add(Cat(lapsed ? Name(call.outcome) : answer, RequestText(ask.request)),
        lapsed ? "" : ask.by.value_or(""));
  }
  for (const CallRecord::Authority& source : call.authority) {
    if (source.kind != "approval") add(source.kind, source.by);
  }
  return Join(parts);
}

Style WouldStyle(Would would) {
  if (would == Would::kRun) return Style::kGreen;
  return would == Would::kAsk || would == Would::kUnknown ? Style::kYellow : Style::kRed;
}

Table CallColumns(const CallFilter& filter) {
  if (filter.against)
    return Table(
        {"TIME", "SESSION", "SEQ", "TOOL", "MODE", "STATUS", "WOULD", "SUMMARY", "REASON"});
  return Table({"TIME", "SESSION", "SEQ", "TOOL", "MODE", "STATUS", "AUTHORITY", "SUMMARY"});
}

}  // namespace

std::string VerdictText(const Verdict& verdict) {
  const std::string events = Count(verdict.events, "event");
  if (verdict.ok)
    return Cat(Paint(Style::kGreen, "ok"), ": ", events, " verified",
               verdict.signed_by_key ? ", and signed with this key\n" : "\n");
  Table table({"SESSION", "SEQ", "KIND", "FINDING"});
  for (const Finding& finding : verdict.findings) {
    table.Add({finding.session, finding.seq ? Cat(*finding.seq) : "-",
               Cell(finding.kind, Style::kRed), finding.message});
  }
  return Cat(table.Render(), Paint(Style::kRed, "failed"), ": ",
             Count(verdict.findings.size() + verdict.omitted, "finding"), " in ", events,
             verdict.omitted > 0 ? Cat("; the first ", verdict.findings.size(), " are shown") : "",
             '\n');
}

void WarnIfLogIsEmpty(const Audit& audit) {
  const Result<FeedPage> first = audit.Feed({.limit = 1});
  if (!first || !first->events.empty()) return;
  Complain(
      "the log is empty or missing; if it should not be, check --home and --store, and "
      "PADDOCK_HOME and PADDOCK_STORE");
}

CallsTable::CallsTable(const CallFilter& filter) : filter_(filter), table_(CallColumns(filter)) {}

void CallsTable::Add(const CallRecord& call) {
  Cell status(Name(call.outcome), OutcomeStyle(call.outcome));
  if (call.job_status) status.text += " (job)";
  if (call.uncertain) status.text += " (uncertain)";
  std::vector<Cell> cells = {
      paddock::FormatTime(call.time),
      call.imported ? call.session + " (imported)" : call.session,
      Cat(call.seq),
      Shorten(Printable(call.tool), 24),
      call.mode ? Cell(Name(*call.mode), StyleOf(*call.mode)) : Cell("unknown"),
      std::move(status),
      call.would ? Cell(Name(*call.would), WouldStyle(*call.would))
                 : Cell(Shorten(Printable(AuthorityText(call)), 100)),
      Shorten(Printable(call.summary), 60)};
  if (call.would) {
    cells.emplace_back(Shorten(Printable(call.would_reason), 100));
    ++predictions_[*call.would];
  }
  table_.Add(std::move(cells));
  ++rows_;
  last_ = Cat(call.session, ':', call.seq);
  any_uncertain_ = any_uncertain_ || call.uncertain;
}

std::string CallsTable::Render() const {
  if (rows_ == 0) return "No call matches.\n";
  std::string text = table_.Render();
  if (any_uncertain_) {
    text += Cat(
        "\nuncertain: the log does not list all that this call touched, and it may have "
        "touched the ",
        filter_.path ? "path" : "host", filter_.path && filter_.host ? " or the host.\n" : ".\n");
  }
  std::vector<std::string> counts;
  counts.reserve(predictions_.size());
  for (const auto& [would, count] : predictions_) counts.push_back(Cat(count, ' ', would));
  if (filter_.against)
    text += Cat("\nUnder ", Printable(*filter_.against), ": ", Join(counts), ".\n");
  if (rows_ == filter_.limit)
    text += Cat("\nFor the next page, add --after ", Printable(last_), '\n');
  return text;
}

std::string DeletedText(const std::vector<std::string>& sessions) {
  std::string text = sessions.empty() ? "Nothing was deleted.\n" : "";
  for (const std::string& session : sessions) text += Cat("Deleted ", Printable(session), '\n');
  return text;
}

}  // namespace paddock::cli
