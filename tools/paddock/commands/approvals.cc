// Seeing and answering asks.
#include <unistd.h>

#include <set>

#include <paddock/json.h>
#include <paddock/operator.h>

#include "tools/paddock/cli/polling.h"
#include "tools/paddock/commands/table.h"
#include "tools/paddock/display/views.h"
#include "tools/paddock/operations/common.h"

namespace paddock::cli {
namespace {

Result<std::vector<Ask>> WaitingAsks(const Engine& engine, const Arguments& arguments) {
  return Operator(engine).Asks(arguments.Get<Labels>("labels"), arguments.String("session"));
}

Result<Output> ListAsks(const Engine& engine, const Arguments& arguments) {
  auto asks = TRY(WaitingAsks(engine, arguments));
  return Show(std::move(asks), AsksText);
}

// Prints a line for each ask when it is first seen to wait, and another when it has ended.
Result<int> FollowAsks(const Invocation& invocation) {
  const auto print = [&](const Ask& ask) {
    return PrintOut(invocation.json() ? ToJson(ask) + "\n" : AskNewsText(ask));
  };
  std::set<std::string> known;
  const auto look = [&](const Engine& engine, bool first) -> Status {
    const std::vector<Ask> asks = TRY(RowsOrNone(WaitingAsks(engine, invocation.arguments), first));
    std::set<std::string> ended = std::exchange(known, {});
    for (const Ask& ask : asks) {
      known.insert(ask.id);
      if (ended.erase(ask.id) == 0) TRY(print(ask));
    }
    for (const std::string& id : ended) {
      const Result<Ask> ask = engine.GetAsk(id);
      if (ask || ask.error().code != Code::kNotFound) TRY(ask.and_then(print));
    }
    return {};
  };
  return PollUntilStopped(invocation, std::chrono::milliseconds(200), look);
}

// Listing also logs the end of the asks that have expired, which an auditor leaves to others.
Result<int> PrintAsks(const Invocation& invocation) {
  if (invocation.arguments.Flag("follow")) return FollowAsks(invocation);
  Result<Engine> opened = invocation.Open(OpenMode::kExisting);
  if (!opened && opened.error().code == Code::kStorage)
    opened = invocation.Open(OpenMode::kReadOnly);
  const Engine engine = TRY(std::move(opened));
  const Output output = TRY(ListAsks(engine, invocation.arguments));
  return invocation.Print(output);
}

Result<Output> ShowAsk(const Engine& engine, const Arguments& arguments) {
  Ask ask = TRY(engine.GetAsk(arguments.String("id")));
  return Show(std::move(ask), [](const Ask& shown) { return AskText(shown, STDOUT_FILENO); });
}

Result<Output> AnswerAsk(const Engine& engine, const Arguments& arguments, Outcome outcome) {
  const Ask ask = TRY(
      engine.Decide(arguments.String("id"), outcome, arguments.by(), arguments.String("reason")));
  return Say(Cat("Ask ", ask.id, " is ", DescribeOutcome(ask), ": ", ask.summary), ToJson(ask));
}

Result<Output> AllowAsk(const Engine& engine, const Arguments& arguments) {
  const bool lasting = arguments.Flag("for_session");
  return AnswerAsk(engine, arguments, lasting ? Outcome::kAllowedSession : Outcome::kAllowedOnce);
}

Result<Output> RejectAsk(const Engine& engine, const Arguments& arguments) {
  return AnswerAsk(engine, arguments, Outcome::kRejected);
}

Result<Output> DecideAsk(const Engine& engine, const Arguments& arguments) {
  const Outcome outcome = TRY(Parse<Outcome>(arguments.String("outcome")));
  return AnswerAsk(engine, arguments, outcome);
}

constexpr Parameter kAskId = {.name = "id",
                              .value = "ASK",
                              .help = "The ask, as `approvals list` shows it",
                              .required = true};
constexpr Parameter kAnswerReason = {.name = "reason",
                                     .type = Type::kText,
                                     .flag = "reason",
                                     .value = "TEXT",
                                     .help = "Why, for the model and the log"};

}  // namespace

Operations ApprovalOperations() {
  return {
      {
          .command = "approvals list",
          .method = "approvals/list",
          .result = Returns<std::vector<Ask>>,
          .summary = "List the asks that wait for an answer",
          .examples = {"paddock approvals list", "paddock approvals list -s demo",
                       "paddock approvals list --label tenant=acme --follow"},
          .parameters = {SessionFlag("Only those of this session and its descendants"),
                         LabelsFlag("Only in sessions with this label; may be repeated"),
                         {.name = "follow",
                          .type = Type::kFlag,
                          .flag = "follow",
                          .letter = 'f',
                          .help = "Go on with new asks and answers until interrupted",
                          .in = In::kCli}},
          .handler = ListAsks,
          .main = PrintAsks,
      },
      {
          .command = "approvals show",
          .method = "approvals/get",
          .result = Returns<Ask>,
          .summary = "Show an ask with its whole command or change",
          .examples = {"paddock approvals show ASK"},
          .parameters = {kAskId},
          .open = OpenMode::kReadOnly,
          .handler = ShowAsk,
      },
      {
          .command = "approvals allow",
          .summary = "Allow the call that asked",
          .details =
              "A call that is waiting goes on at once. One that was deferred runs when it is\n"
              "sent again with the same call id. The first answer stands.",
          .examples = {"paddock approvals allow ASK",
                       "paddock approvals allow ASK --for-session --by ops"},
          .parameters =
              {
                  kAskId,
                  {.name = "for_session",
                   .type = Type::kFlag,
                   .flag = "for-session",
                   .help = "Also grant its paths and hosts to the session"},
                  kAnswerReason,
              },
          .handler = AllowAsk,
      },
      {
          .command = "approvals reject",
          .summary = "Reject the call that asked",
          .details = "The same command cannot ask again in this turn.",
          .examples = {"paddock approvals reject ASK --reason 'Use a branch.'"},
          .parameters = {kAskId, kAnswerReason},
          .handler = RejectAsk,
      },
      {
          .method = "approvals/decide",
          .result = Returns<Ask>,
          .summary = "Answer an ask",
          .parameters = {kAskId,
                         {.name = "outcome",
                          .required = true,
                          .choices = std::span(Names<Outcome>::kValues).subspan(1)},
                         kAnswerReason},
          .lane = Lane::kUrgent,
          .handler = DecideAsk,
      },
  };
}

}  // namespace paddock::cli
