#include "tools/paddock/audit/feed.h"

#include <unistd.h>

#include <paddock/audit.h>
#include <paddock/text.h>

#include "tools/paddock/audit/streams.h"
#include "tools/paddock/audit/views.h"
#include "tools/paddock/cli/invocation.h"
#include "tools/paddock/display/console.h"
#include "tools/paddock/operations/common.h"

namespace paddock::cli {
namespace {

Result<FeedQuery> FeedQueryOf(const Arguments& arguments) {
  FeedQuery query{arguments.Find<std::string>("cursor"), arguments.Get<Labels>("labels")};
  query.limit = arguments.Integer("limit").value_or(query.limit);
  if (!arguments.Has("labels") || !query.labels.empty()) return query;
  return Fail(Code::kInvalidArguments,
              "\"labels\" is empty; give a label, or leave it out for every session");
}

Result<Output> ReadFeedPage(const Engine& engine, const Arguments& arguments) {
  const FeedQuery query = TRY(FeedQueryOf(arguments));
  const FeedPage page = TRY(Audit(engine).Feed(query));
  return Output{ToJson(page)};
}

// Prints a line for each event, until `left` is used up.
Status PrintFeedLines(const FeedPage& page, std::int64_t& left) {
  // JSON leaves C1 controls and bidirectional marks as they are, and a terminal would obey them.
  const bool for_person = ::isatty(STDOUT_FILENO) != 0;
  std::string lines;
  for (auto event = page.events.begin(); event != page.events.end() && left > 0; ++event, --left)
    lines.append(for_person ? Printable(ToJson(*event)) : ToJson(*event)) += '\n';
  return PrintOut(lines);
}

Result<int> RunFeed(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  FeedQuery query = TRY(FeedQueryOf(arguments));
  std::int64_t left = arguments.Integer("limit").value_or(std::numeric_limits<std::int64_t>::max());
  const Engine engine = TRY(invocation.Open(OpenMode::kReadOnly));
  const Audit audit(engine);
  if (arguments.Flag("follow")) {
    StopOnSignal stop;
    TRY(audit.FollowFeed(query, stop.token(), [&](const FeedPage& page) {
      Status printed = PrintFeedLines(page, left);
      if (left == 0) stop.Request();
      return printed;
    }));
    return 0;
  }
  WarnIfLogIsEmpty(audit);
  if (invocation.json()) {
    const Output page = TRY(ReadFeedPage(engine, arguments));
    return invocation.Print(page);
  }
  for (bool more = true; more;) {
    const FeedPage page = TRY(audit.Feed(query));
    TRY(PrintFeedLines(page, left));
    query.cursor = page.cursor;
    more = left > 0 && !page.events.empty();
  }
  return 0;
}

}  // namespace

Operation FeedRow() {
  return {.command = "feed",
          .method = "audit/feed",
          .result = Returns<FeedPage>,
          .summary = "Give the events of all sessions in order, each once",
          .details =
              "Each line has a cursor, from which a later run goes on with no gap or repeat.\n"
              "With --json and without --follow it prints one page.",
          .examples = {"paddock feed --follow", "paddock feed --cursor \"$(cat last-cursor)\""},
          .parameters = {NameFlag("cursor", "CURSOR", "Go on after this (default: from the start)"),
                         LabelsFlag("Only sessions with this label; may be repeated"),
                         {.name = "limit",
                          .type = Type::kInteger,
                          .flag = "limit",
                          .value = "N",
                          .help = "At most this many events"},
                         {.name = "follow",
                          .type = Type::kFlag,
                          .flag = "follow",
                          .letter = 'f',
                          .help = "Go on with new events until interrupted",
                          .in = In::kCli}},
          .lane = Lane::kLong,
          .handler = ReadFeedPage,
          .main = RunFeed};
}

}  // namespace paddock::cli
