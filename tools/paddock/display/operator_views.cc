#include "tools/paddock/display/operator_views.h"

#include <array>

#include <paddock/text.h>

#include "events/src/base/strings.h"
#include "tools/paddock/display/table.h"
#include "tools/paddock/display/times.h"

namespace paddock::cli {
namespace {

std::string NamedValues(const std::vector<std::pair<std::string_view, Cell>>& rows) {
  Table table;
  for (const auto& [name, value] : rows) table.Add({{name, Style::kBold}, value});
  return table.Render();
}

Cell YesOrNo(bool open) { return {open ? "yes" : "no", open ? Style::kGreen : Style::kRed}; }

std::string CountAndAge(std::int64_t count, std::int64_t oldest_ms) {
  return count == 0 ? "0" : Cat(count, ", the oldest for ", FormatDuration(oldest_ms));
}

}  // namespace

std::string FormatBytes(std::int64_t bytes) {
  constexpr auto kUnits = std::to_array<std::string_view>({"KiB", "MiB", "GiB", "TiB"});
  if (bytes < 1024) return Cat(bytes, " B");
  size_t unit = 0;
  for (; bytes >= 1024 * 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return Cat(bytes / 1024, '.', bytes % 1024 * 10 / 1024, ' ', kUnits.at(unit));
}

std::string LiveCallsText(const std::vector<LiveCall>& calls) {
  constexpr size_t kIdColumns = 32;
  constexpr size_t kSummaryColumns = 60;
  if (calls.empty()) return "Nothing runs or waits.\n";
  Table table({"SESSION", "CALL", "STATE", "AGE", "ENGINE", "TOOL", "SUMMARY"});
  for (const LiveCall& call : calls) {
    std::string state = Cat(call.state);
    if (call.kind == LiveKind::kHook) state += " a hook";
    if (call.job_id) state += " as job " + *call.job_id;
    if (call.ask_id) state += " for " + *call.ask_id;
    table.Add({call.session,
               Shorten(Printable(call.call_id), kIdColumns),
               {state, call.state == LiveState::kRunning ? Style::kGreen : Style::kYellow},
               FormatDuration(call.age_ms),
               Cat(call.engine.value_or("-"), call.machine ? " on " + *call.machine : ""),
               call.tool,
               Shorten(Printable(call.summary), kSummaryColumns)});
  }
  return table.Render();
}

std::string PathAccessText(const PathAccess& access) {
  return NamedValues({{"Path", access.path.native()},
                      {"Readable", YesOrNo(access.readable)},
                      {"Writable", YesOrNo(access.writable)},
                      {"Reason", access.reason}});
}

std::string HostAccessText(const HostAccess& access) {
  return NamedValues(
      {{"Host", access.host}, {"Reachable", YesOrNo(access.reachable)}, {"Reason", access.reason}});
}

std::string ForecastText(const CommandForecast& forecast) {
  constexpr auto kStyles = std::to_array({Style::kRed, Style::kYellow, Style::kRed, Style::kGreen});
  const Explanation& explanation = forecast.explanation;
  std::vector<std::string_view> needs;
  if (explanation.needs_write) needs.emplace_back("write");
  if (explanation.needs_network) needs.emplace_back("network");
  const bool dangerous = explanation.command_class == CommandClass::kDangerous;
  return NamedValues(
      {{"Class", Cell(Name(explanation.command_class), dangerous ? Style::kRed : Style::kPlain)},
       {"Capabilities", needs.empty() ? "none" : Join(needs)},
       {"Reason", explanation.reason},
       {"Preset", forecast.preset},
       {"Verdict", Cell(Cat(forecast.verdict, ": ", forecast.verdict_reason),
                        kStyles.at(static_cast<size_t>(forecast.verdict)))}});
}

std::string UsagesText(const std::vector<SessionUsage>& usages) {
  if (usages.empty()) return "No sessions.\n";
  const auto size = [](std::optional<std::int64_t> bytes) {
    return bytes ? FormatBytes(*bytes) : "elsewhere";
  };
  Table table({"SESSION", "LOG", "SCRATCH", "HISTORY", "TOTAL"});
  std::int64_t sum = 0;
  for (const SessionUsage& usage : usages) {
    sum += usage.total_bytes();
    table.Add({usage.session, size(usage.log_bytes), size(usage.scratch_bytes),
               size(usage.history_bytes), size(usage.total_bytes())});
  }
  if (usages.size() == 1) return table.Render();
  return Cat(table.Render(), "\nThese ", usages.size(), " sessions take ", FormatBytes(sum), ".\n");
}

std::string StatsText(const Stats& stats) {
  return NamedValues(
      {{"Sessions", Cat(stats.sessions, stats.locked ? ", all locked" : "")},
       {"Events", Cat(stats.events)},
       {"Calls", Cat(stats.calls, ", of which ", stats.denied_calls, " met a denial")},
       {"Asks", Cat(stats.asks)},
       {"Running", Cat(stats.running)},
       {"Jobs", Cat(stats.jobs)},
       {"Queued", CountAndAge(stats.queued, stats.oldest_queued_ms)},
       {"Waiting", CountAndAge(stats.waiting, stats.oldest_waiting_ms)},
       {"Busy engines", Cat(stats.busy_engines)},
       {"Log", FormatBytes(stats.log_bytes)},
       {"Free disk", FormatBytes(stats.disk_free_bytes)}});
}

}  // namespace paddock::cli
