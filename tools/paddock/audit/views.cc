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
    add(Cat(ask.outcome ? Name(*ask.outcome) : "waiting", RequestText(ask.request)),
        ask.by.value_or(""));
  }
  for (const CallRecord::Authority& source : call.authority) {
    if (source.kind != "approval") add(source.kind, source.by);
  }
  return Join(parts);
}

}  // namespace

std::string VerdictText(const Verdict& verdict) {
  const std::string events = Count(verdict.events, "event");
  if (verdict.ok) return Cat(Paint(Style::kGreen, "ok"), ": ", events, " verified\n");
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

Table CallsTable() {
  return Table({"TIME", "SESSION", "SEQ", "TOOL", "MODE", "STATUS", "AUTHORITY", "SUMMARY"});
}

std::vector<Cell> CallCells(const CallRecord& call) {
  Cell status(Name(call.outcome), OutcomeStyle(call.outcome));
  if (call.uncertain) status.text += " (uncertain)";
  return {paddock::FormatTime(call.time),
          call.imported ? call.session + " (imported)" : call.session,
          Cat(call.seq),
          Shorten(Printable(call.tool), 24),
          call.mode ? Cell(Name(*call.mode), StyleOf(*call.mode)) : Cell("unknown"),
          std::move(status),
          Shorten(Printable(AuthorityText(call)), 100),
          Shorten(Printable(call.summary), 60)};
}

std::string DeletedText(const std::vector<std::string>& sessions) {
  std::string text = sessions.empty() ? "Nothing was deleted.\n" : "";
  for (const std::string& session : sessions) text += Cat("Deleted ", Printable(session), '\n');
  return text;
}

}  // namespace paddock::cli
