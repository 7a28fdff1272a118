#include <paddock/audit.h>
#include <paddock/text.h>

#include "engine/src/audit/replay/outcome.h"
#include "events/src/base/strings.h"

namespace paddock {
namespace {

// Printable leaves no line break or tab. A spreadsheet that is set to split at semicolons ignores
// our quotes, so a formula is also disarmed after a semicolon.
std::string CsvCell(std::string_view text) {
  const std::string shown = Printable(text);
  const bool quoted = shown.find_first_of(",\";") != std::string::npos;
  std::string cell;
  size_t start = 0;  // Where a cell could begin, while only spaces and quotes have followed.
  for (const char c : shown) {
    if (start != std::string::npos && Contains(std::string_view("=+-@"), c)) {
      cell.insert(start, 1, '\'');
    }
    cell.append(c == '"' ? 2 : 1, c);
    if (c != ' ' && c != '"') start = c == ';' ? cell.size() : std::string::npos;
  }
  return quoted ? Cat('"', cell, '"') : cell;
}

template <typename T>
std::string OrBlank(const std::optional<T>& value) {
  return value ? Cat(*value) : "";
}

std::string TrueOrFalse(bool value) { return value ? "true" : "false"; }

}  // namespace

std::string_view CsvHeader() {
  return "session,seq,time,call_id,tool,summary,mode,network,status,code,exit_code,denied,widened,"
         "imported,denials,asked,approvals,authority,uncertain,job_status,"
         "connections,would,would_reason,outcome\r\n";
}

std::string ToCsv(const CallRecord& call) {
  std::vector<std::string> denials;
  std::vector<std::string> asked;
  std::vector<std::string> approvals;
  std::vector<std::string> authority;
  denials.reserve(call.denials.size());
  asked.reserve(call.approvals.size());
  approvals.reserve(call.approvals.size());
  authority.reserve(call.authority.size());
  for (const Denial& denial : call.denials) {
    denials.push_back(Cat(denial.op, ' ', denial.path, denial.host));
  }
  for (const Ask& ask : call.approvals) {
    asked.push_back(ask.summary);
    approvals.push_back(AnswerInWords(call, ask));
  }
  for (const CallRecord::Authority& source : call.authority) {
    authority.push_back(
        Cat(source.kind, " #", source.seq, source.by.empty() ? "" : " by ", source.by));
  }
  std::vector<std::string> connections;
  connections.reserve(call.connections.size());
  for (const HostConnections& reached : call.connections) {
    connections.push_back(
        Cat(reached.host, reached.credential ? " with " : "", OrBlank(reached.credential)));
  }
  if (call.connections_cut) connections.emplace_back("and more");
  std::vector<std::string> cells = {call.session,
                                    Cat(call.seq),
                                    FormatTime(call.time),
                                    call.call_id,
                                    call.tool,
                                    call.summary,
                                    OrBlank(call.mode),
                                    OrBlank(call.network),
                                    OrBlank(call.status),
                                    OrBlank(call.code),
                                    OrBlank(call.exit_code),
                                    TrueOrFalse(call.denied),
                                    TrueOrFalse(call.widened),
                                    TrueOrFalse(call.imported),
                                    Join(denials),
                                    Join(asked),
                                    Join(approvals),
                                    Join(authority),
                                    TrueOrFalse(call.uncertain),
                                    OrBlank(call.job_status),
                                    Join(connections),
                                    OrBlank(call.would),
                                    call.would_reason,
                                    Cat(call.outcome)};
  for (std::string& cell : cells) cell = CsvCell(cell);
  return Join(cells, ",") + "\r\n";
}

}  // namespace paddock
