// The emergency stop.
#include "tools/paddock/commands/table.h"
#include "tools/paddock/operations/selection.h"

namespace paddock::cli {
namespace {

Result<SessionSelection> LockSelectionOf(const Arguments& arguments) {
  if (!arguments.Flag("all")) return SelectionOf(arguments);
  return Fail(Code::kInvalidArguments, "a dry run is for a session or labels, and not for all");
}

Result<Output> LockSessions(const Engine& engine, const Arguments& arguments) {
  if (IsBulk(arguments)) {
    const SessionSelection selection = TRY(LockSelectionOf(arguments));
    const BulkResult result = TRY(Operator(engine).Lock(selection, arguments.String("reason")));
    return BulkOutput(result, "locked");
  }
  if (arguments.Flag("all")) {
    TRY(engine.LockAll(arguments.String("reason"), arguments.by()));
    return Say("Locked every session. `paddock unlock --all` lifts the lock.");
  }
  const Session session = TRY(SessionOf(engine, arguments));
  TRY(session.Lock(arguments.String("reason"), arguments.by()));
  return Say(Cat("Locked session ", session.id(), ". `paddock unlock ", session.id(),
                 "` lifts the lock."));
}

void InterruptSessions(const Engine& engine, const Arguments& arguments) {
  if (IsBulk(arguments) || arguments.Flag("all") == arguments.Has("session")) return;
  engine.Interrupt({.session = arguments.String("session"),
                    .lock = true,
                    .reason = arguments.String("reason"),
                    .by = arguments.by()});
}

Result<Output> UnlockSessions(const Engine& engine, const Arguments& arguments) {
  if (IsBulk(arguments)) {
    const SessionSelection selection = TRY(LockSelectionOf(arguments));
    const BulkResult result = TRY(Operator(engine).Unlock(selection));
    return BulkOutput(result, "unlocked");
  }
  if (arguments.Flag("all")) {
    TRY(engine.UnlockAll(arguments.by()));
    return Say("Lifted the lock on the store. A session's own lock stays.");
  }
  const Session session = TRY(SessionOf(engine, arguments));
  TRY(session.Unlock(arguments.by()));
  const SessionInfo info = TRY(session.Info());
  return Say(info.locked ? Cat("Session ", info.id, " has no lock of its own now, but is still ",
                               "locked by an ancestor's lock or by `lock --all`.")
                         : Cat("Unlocked session ", info.id, '.'));
}

constexpr Parameter kLockedSession = {
    .name = "session", .value = "ID", .help = "The session, with its descendants"};
constexpr Parameter kAllSessions = {
    .name = "all", .type = Type::kFlag, .flag = "all", .help = "The whole store"};

}  // namespace

Operations LockOperations() {
  return {
      {
          .command = "lock",
          .method = "session/lock",
          .result = ReturnsEither<Empty, BulkResult>,
          .summary = "Stop a session, or all of them, at once",
          .details =
              "Ends running calls in every process, voids asks, and refuses calls, forks and\n"
              "children until `paddock unlock`.",
          .examples = {"paddock lock demo --reason 'deleting files'",
                       "paddock lock --label tenant=acme", "paddock lock --all"},
          .parameters =
              {
                  kLockedSession,
                  kAllSessions,
                  kSelectedLabels,
                  kDryRun,
                  {.name = "reason",
                   .type = Type::kText,
                   .flag = "reason",
                   .value = "TEXT",
                   .help = "Why, for the log"},
              },
          .one_of = {"session", "all", "labels"},
          .lane = Lane::kUrgent,
          .handler = LockSessions,
          .at_once = InterruptSessions,
      },
      {
          .command = "unlock",
          .method = "session/unlock",
          .result = ReturnsEither<Empty, BulkResult>,
          .summary = "Lift a lock",
          .examples = {"paddock unlock demo", "paddock unlock --all"},
          // `reason` is taken, and not used, so that a host can send both methods the same
          // parameters.
          .parameters = {kLockedSession,
                         kAllSessions,
                         kSelectedLabels,
                         kDryRun,
                         {.name = "reason", .type = Type::kText, .in = In::kServe}},
          .one_of = {"session", "all", "labels"},
          .lane = Lane::kUrgent,
          .handler = UnlockSessions,
      },
  };
}

}  // namespace paddock::cli
