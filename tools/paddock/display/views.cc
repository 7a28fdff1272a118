#include "tools/paddock/display/views.h"

#include <algorithm>

#include <paddock/text.h>

#include "events/src/base/fail.h"
#include "tools/paddock/base/json_text.h"
#include "tools/paddock/display/table.h"
#include "tools/paddock/display/times.h"

namespace paddock::cli {
namespace {

constexpr size_t kListedColumns = 48;  // Of a command or a request in a list.

// A line with a name and a value, or nothing if there is no value.
std::string FieldLine(std::string_view name, std::string_view value, Style style = Style::kPlain,
                      int fd = 1) {
  constexpr size_t kNameColumns = 15;
  if (value.empty()) return {};
  return Cat(Paint(Style::kBold, name, fd), std::string(kNameColumns - name.size(), ' '),
             Paint(style, Printable(value), fd), '\n');
}

std::string LabelList(const Labels& labels) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : labels) pairs.push_back(Cat(key, '=', value));
  return Join(pairs);
}

Cell SessionState(const SessionInfo& session) {
  if (session.imported) return {"imported", Style::kDim};
  if (session.locked) return {"locked", Style::kRed};
  std::vector<std::string> counts;
  if (!session.running.empty()) counts.push_back(Cat(session.running.size(), " running"));
  if (!session.waiting.empty()) counts.push_back(Cat(session.waiting.size(), " waiting"));
  if (counts.empty()) return "idle";
  return {Join(counts), session.waiting.empty() ? Style::kGreen : Style::kYellow};
}

std::string_view PresetOf(const SessionInfo& session) {
  return session.preset.empty() ? std::string_view("unknown") : session.preset;
}

// The count tells an approver that there is more than the screen still shows.
std::string Quotation(std::string_view name, std::string_view text, bool is_diff, int fd) {
  std::string quotation = Paint(Style::kBold, name, fd) + "\n";
  const std::vector<std::string_view> lines = Lines(text);
  for (const std::string_view line : lines) {
    Style style = Style::kPlain;
    if (is_diff && line.starts_with('+')) style = Style::kGreen;
    if (is_diff && line.starts_with('-')) style = Style::kRed;
    quotation += Cat(Paint(Style::kDim, "  | ", fd), Paint(style, PrintableLines(line), fd), '\n');
  }
  if (lines.size() < 2) return quotation;
  return Cat(quotation, Paint(Style::kDim, Cat("  (", lines.size(), " lines)"), fd), '\n');
}

// The arguments that the rest of an ask's text does not show already.
std::string OtherArguments(const Ask& ask) {
  std::vector<std::string_view> shown;
  if (ask.command) shown = {"command", "workdir", "network", "hosts"};
  if (ask.diff) shown = {"content", "old_string", "new_string"};
  if (!shown.empty()) {
    shown.insert(shown.end(), {"justification", "sandbox_permissions", "write_paths"});
  }
  const std::string rest = JsonWithout(ask.arguments, shown);
  return rest == "{}" ? "" : rest;
}

std::string ListedCall(const Ask& ask) {
  const std::string call = ask.command.value_or(Cat(ask.tool, ' ', OtherArguments(ask)));
  return Shorten(Printable(call), kListedColumns);
}

std::string TenancyText(const SessionInfo& session) {
  std::vector<std::string> limits;
  for (const auto& [limit, value] : session.limits) limits.push_back(Cat(limit, '=', value));
  return FieldLine("Isolated", session.isolated ? "yes" : "") +
         FieldLine("Image", session.image.native()) + FieldLine("Home", session.home.native()) +
         FieldLine("Reads", Join(session.read)) + FieldLine("Writes", Join(session.write)) +
         FieldLine("Variables", LabelList(session.env)) + FieldLine("Limits", Join(limits)) +
         FieldLine("History", session.history ? "yes" : "");
}

}  // namespace

std::string SessionText(const SessionInfo& session) {
  const Policy& policy = session.policy;
  const Cell state = SessionState(session);
  std::string text =
      FieldLine("Session", session.id) + FieldLine("State", state.text, state.style) +
      FieldLine("Machine", session.machine.value_or("")) +
      FieldLine("Workspace", session.workspace.native()) +
      FieldLine("Parent", session.parent.value_or("")) + FieldLine("Preset", PresetOf(session));
  if (!session.preset.empty()) {
    const auto knob = [&](std::string_view name, auto value, Style style = Style::kPlain) {
      const bool stated = std::ranges::count(session.unstated, name) == 0;
      return stated ? FieldLine(Cat("  ", name), Name(value), style) : "";
    };
    text += knob("mode", policy.mode, StyleOf(policy.mode)) + knob("network", policy.network) +
            knob("approval", policy.approval) + knob("gate", policy.gate);
  }
  for (const Grant& grant : session.grants) {
    text += FieldLine("Grant", Cat(grant.id, ": ", Describe(grant)));
  }
  return text + TenancyText(session) + FieldLine("Surface", session.surface.value_or("")) +
         FieldLine("Labels", LabelList(session.labels)) +
         FieldLine("Running", Join(session.running)) + FieldLine("Waiting", Join(session.waiting)) +
         FieldLine("Created", FormatTime(session.created_at)) +
         FieldLine("Events", Cat(session.events)) + FieldLine("Head", session.head, Style::kDim);
}

std::string CredentialLines(const std::vector<CredentialBinding>& bindings) {
  std::string text;
  for (const CredentialBinding& binding : bindings)
    text += FieldLine("Credential", Cat(binding.name, " for ", Join(binding.hosts)));
  return text;
}

Table SessionsTable() {
  return Table({"SESSION", "CREATED", "PRESET", "STATE", "EVENTS", "WORKSPACE", "LABELS"});
}

std::vector<Cell> SessionCells(const SessionInfo& session) {
  return {session.id,
          FormatTime(session.created_at),
          {PresetOf(session), StyleOf(session.policy.mode)},
          SessionState(session),
          Cat(session.events),
          session.workspace.native(),
          LabelList(session.labels)};
}

std::string AskText(const Ask& ask, int fd) {
  const auto field = [fd](std::string_view name, std::string_view value,
                          Style style = Style::kPlain) {
    return FieldLine(name, value, style, fd);
  };
  std::string text = field("Ask", ask.id) + field("Session", ask.session) +
                     field("Call", Cat(ask.call_id, " (", ask.tool, ')'));
  if (ask.command) text += Quotation("Command", *ask.command, /*is_diff=*/false, fd);
  if (ask.diff) text += Quotation("Change", *ask.diff, /*is_diff=*/true, fd);
  text += field("Arguments", OtherArguments(ask)) + field("Directory", ask.workdir.native());
  for (const Denial& denial : ask.denials) text += field("Denied", Describe(denial));
  // The request comes after the model's own words, which could otherwise push it off the screen.
  text += field("Justification", ask.justification) +
          field("Request", ask.summary,
                ask.request.mode == Mode::kDangerFullAccess ? Style::kRed : Style::kYellow);
  return text + (ask.outcome ? field("Outcome", DescribeOutcome(ask), StyleOf(*ask.outcome))
                             : field("Expires", FormatTime(ask.expires_at)));
}

std::string AsksText(const std::vector<Ask>& asks) {
  if (asks.empty()) return "No asks are waiting.\n";
  Table table({"ASK", "SESSION", "EXPIRES IN", "CALL", "REQUEST"});
  for (const Ask& ask : asks) {
    table.Add({ask.id, ask.session,
               FormatDuration(std::max<std::int64_t>(ask.expires_at - NowMs(), 0)), ListedCall(ask),
               ask.summary});
  }
  return table.Render() +
         "\n`paddock approvals show ASK` shows one whole; `allow` or `reject` answers it.\n";
}

std::string AskNewsText(const Ask& ask) {
  Table line;
  line.Add({{FormatTime(NowMs()), Style::kDim},
            ask.id,
            ask.session,
            {DescribeOutcome(ask), ask.outcome ? StyleOf(*ask.outcome) : Style::kYellow},
            ListedCall(ask),
            ask.outcome ? "" : ask.summary});
  return line.Render();
}

std::string Describe(const Denial& denial) { return Cat(denial.op, ' ', denial.path, denial.host); }

std::string Describe(const Grant& grant) {
  return grant.host.empty() ? Cat("write ", grant.path) : Cat("reach ", grant.host);
}

std::string DescribeOutcome(const Ask& ask) {
  if (!ask.outcome) return "waiting";
  return Cat(*ask.outcome, ask.by ? " by " + *ask.by : "",
             ask.reason ? Cat(" (", *ask.reason, ')') : "");
}

}  // namespace paddock::cli
