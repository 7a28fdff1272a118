#include "tools/paddock/operations/selection.h"

#include "tools/paddock/display/table.h"

namespace paddock::cli {
namespace {

std::string BulkText(const BulkResult& result, std::string_view done) {
  const size_t count = result.sessions.size();
  const std::string_view verb = result.dry_run ? " would be " : count == 1 ? " was " : " were ";
  std::string text = Cat(Count(count, "session"), verb, done, count == 0 ? ".\n" : ":\n");
  for (const std::string& session : result.sessions) text += Indent(session, "  ");
  if (result.failed.empty()) return text;
  Table failures;
  for (const auto& [session, error] : result.failed)
    failures.Add({session, Cat(error.message, " [", error.code, ']')});
  const std::string heading =
      Cat(Count(result.failed.size(), "session"), result.dry_run ? " would fail:" : " failed:");
  return Cat(text, Paint(Style::kRed, heading), '\n', failures.Render("  "));
}

}  // namespace

SessionSelection SelectionOf(const Arguments& arguments) {
  return {.session = arguments.String("session"),
          .labels = arguments.Get<Labels>("labels"),
          .descendants = arguments.Flag("descendants"),
          .dry_run = arguments.Flag("dry_run"),
          .by = arguments.by()};
}

Output BulkOutput(const BulkResult& result, std::string_view done, std::string json,
                  const std::string& epilogue) {
  return {json.empty() ? ToJson(result) : std::move(json),
          [text = BulkText(result, done) + epilogue] { return text; },
          result.failed.empty() ? 0 : 1};
}

}  // namespace paddock::cli
