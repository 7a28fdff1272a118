// Making and showing sessions, and their events.
#include <unistd.h>

#include <paddock/json.h>
#include <paddock/operator.h>

#include "events/src/base/codec.h"
#include "events/src/base/paths.h"
#include "tools/paddock/audit/streams.h"
#include "tools/paddock/cli/invocation.h"
#include "tools/paddock/commands/table.h"
#include "tools/paddock/display/console.h"
#include "tools/paddock/display/views.h"
#include "tools/paddock/operations/common.h"

namespace paddock::cli {
namespace {

constexpr std::int64_t kDefaultEventLimit = 100'000;

// A script gets the id alone, for `id=$(paddock session new)`.
std::string NewSessionText(const SessionInfo& made) {
  return isatty(STDOUT_FILENO) != 0 ? SessionText(made) : made.id + "\n";
}

Result<Output> ShowNewSession(const Session& session) {
  SessionInfo info = TRY(session.Info());
  return Show(std::move(info), NewSessionText);
}

std::optional<std::vector<fs::path>> PathsIn(const Arguments& arguments, std::string_view name) {
  const auto given = arguments.Find<std::vector<std::string>>(name);
  if (!given) return std::nullopt;
  return std::vector<fs::path>(given->begin(), given->end());
}

Result<TenantLimits> LimitsIn(const Arguments& arguments) {
  TenantLimits limits;
  for (const auto& [name, digits] : arguments.Get<Labels>("limits")) {
    const TenantLimit limit = TRY(Parse<TenantLimit>(name));
    limits[limit] = std::stoll(digits);
  }
  return limits;
}

Result<Output> NewSession(const Engine& engine, const Arguments& arguments) {
  TenantLimits limits = TRY(LimitsIn(arguments));
  const Session session = TRY(engine.CreateSession(
      {.id = arguments.String("id"),
       .workspace = arguments.String("workspace"),
       .preset = arguments.String("preset"),
       .parent = arguments.String("parent"),
       .surface = arguments.String("surface"),
       .labels = arguments.Get<Labels>("labels"),
       .by = arguments.by(),
       .isolated = arguments.Find<bool>("isolated"),
       .env = arguments.Get<Labels>("env"),
       .read = PathsIn(arguments, "read"),
       .write = PathsIn(arguments, "write"),
       .home = arguments.String("home_dir"),
       .image = arguments.String("image"),
       .limits = std::move(limits),
       .history = arguments.Find<bool>("history"),
       .credentials = arguments.Get<std::vector<std::string>>("credentials")}));
  return ShowNewSession(session);
}

Result<Output> ForkSession(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  const ForkOptions options{arguments.Integer("at"), arguments.String("id"), arguments.by()};
  if (!arguments.Has("workspace")) return session.Fork(options).and_then(ShowNewSession);
  ForkedSession fork = TRY(session.ForkInto(arguments.String("workspace"), options));
  return Show(std::move(fork), [](const ForkedSession& made) {
    for (const fs::path& path : made.not_kept.value_or(std::vector<fs::path>()))
      Complain(Cat("history could not bring ", path));
    return NewSessionText(made.session);
  });
}

Result<Output> MoveSession(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  SessionInfo info = TRY(session.Move({.machine = arguments.String("machine"),
                                       .workspace = arguments.String("workspace"),
                                       .by = arguments.by()}));
  return Show(std::move(info), SessionText);
}

Result<Output> ShowSession(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  SessionInfo info = TRY(session.Info());
  const std::vector<CredentialBinding> credentials = TRY(session.Credentials());
  return Show(std::move(info), [credentials](const SessionInfo& shown) {
    return SessionText(shown) + CredentialLines(credentials);
  });
}

SessionQuery SessionQueryOf(const Arguments& arguments) {
  return {.labels = arguments.Get<Labels>("labels"),
          .after = arguments.String("after"),
          .limit = arguments.Integer("limit")};
}

// Gives `write` a JSON list of the sessions, in pieces.
Status WriteSessionsJson(const Engine& engine, const Arguments& arguments,
                         const Sink<std::string_view>& write) {
  bool any = false;
  TRY(Operator(engine).Sessions(SessionQueryOf(arguments), [&](const SessionInfo& session) {
    return write(Cat(std::exchange(any, true) ? ',' : '[', ToJson(session)));
  }));
  return write(any ? "]" : "[]");
}

Status WriteSessionsText(const Engine& engine, const Arguments& arguments, BufferedOut& out) {
  constexpr size_t kAlignedRows = 1000;
  Table table = SessionsTable();
  size_t rows = 0;
  TRY(Operator(engine).Sessions(SessionQueryOf(arguments), [&](const SessionInfo& session) {
    table.Add(SessionCells(session));
    return ++rows % kAlignedRows == 0 ? out.Write(table.Drain()) : Status();
  }));
  if (rows > 0) return out.Write(table.Drain());
  const SessionQuery query = SessionQueryOf(arguments);
  return out.Write(query.labels.empty() && !arguments.Has("after")
                       ? "No sessions. `paddock session new` makes one.\n"
                       : "No session matches.\n");
}

Result<Output> ListSessions(const Engine& engine, const Arguments& arguments) {
  Output output{.json = ""};
  TRY(WriteSessionsJson(engine, arguments, [&](std::string_view piece) {
    output.json += piece;
    return Status();
  }));
  return output;
}

Result<int> PrintSessions(const Invocation& invocation) {
  const Engine engine = TRY(invocation.Open(OpenMode::kReadOnly));
  BufferedOut out;
  if (invocation.json()) {
    TRY(WriteSessionsJson(engine, invocation.arguments,
                          [&](std::string_view piece) { return out.Write(piece); }));
    TRY(out.Write("\n"));
  } else {
    TRY(WriteSessionsText(engine, invocation.arguments, out));
  }
  TRY(out.Flush());
  return 0;
}

Result<Output> StartTurn(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  const SessionInfo info = TRY(session.StartTurn(arguments.by()));
  return Say(Cat("Started a turn in session ", info.id, '.'), ToJson(info));
}

Result<Output> GiveContext(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  auto text = TRY(session.Context(arguments.Flag("force"), arguments.by()));
  return Output{Encode(GivenContext{text}), [text] {
                  if (!text) PrintErr("Unchanged since it was last given; --force repeats it.\n");
                  return Indent(text.value_or(""), "");
                }};
}

Result<Output> AppendEvents(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  auto events = arguments.Get<std::vector<HostEvent>>("events");
  for (HostEvent& event : events) event.verbatim = arguments.Flag("verbatim");
  const auto seq = TRY(session.Append(events));
  return Output{Encode(Appended{seq})};
}

Result<Output> ListEvents(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  const auto events = TRY(session.Events(arguments.Integer("from").value_or(0),
                                         arguments.Integer("limit").value_or(kDefaultEventLimit)));
  return Output{ToJson(events)};
}

constexpr Parameter kNewId = NameFlag("id", "ID", "The new session's id (default: a fresh one)");

Operation NewSessionOperation() {
  return {
      .command = "session new",
      .method = "session/create",
      .result = Returns<SessionInfo>,
      .summary = "Make a session",
      .details =
          "A child starts with its parent's present policy. It may be narrower, never wider.\n"
          "When stdout is not a terminal, only the id is printed.",
      .examples = {"paddock session new --id demo --preset read-only",
                   "paddock session new -w /srv/app --label tenant=acme",
                   "paddock session new --parent demo",
                   "paddock session new --id acme -w /srv/acme --isolated --limit memory_mb=2048"},
      .parameters =
          {
              kNewId,
              WorkspaceFlag("Its directory (default: the parent's or the current)"),
              NameFlag("preset", "NAME", "Its policy; see `paddock preset list`"),
              NameFlag("parent", "ID", "Make it a child of this session"),
              NameFlag("surface", "NAME", "Limit it to a configured set of tools"),
              LabelsFlag("Label it; may be repeated"),
              {.name = "isolated",
               .type = Type::kFlag,
               .flag = "isolated",
               .help = "Let it read only the system and its own files"},
              {.name = "env",
               .type = Type::kLabels,
               .flag = "env",
               .value = "K=V",
               .help = "Set a variable, which is logged; may be repeated"},
              {.name = "read",
               .type = Type::kNames,
               .flag = "read",
               .value = "PATH",
               .help = "Let it read this too; may be repeated"},
              {.name = "write",
               .type = Type::kNames,
               .flag = "write",
               .value = "PATH",
               .help = "Let it write here too; may be repeated"},
              {.name = "home_dir",
               .type = Type::kPath,
               .flag = "home-dir",
               .value = "DIR",
               .help = "Its HOME, which its children share",
               .alias = "home"},
              {.name = "image",
               .type = Type::kPath,
               .flag = "image",
               .value = "DIR",
               .help = "With --isolated: an unpacked root filesystem to run in"},
              {.name = "limits",
               .type = Type::kCounts,
               .flag = "limit",
               .value = "K=N",
               .help = "running_calls, memory_mb, tasks, cpu_percent or disk_mb"},
              {.name = "history",
               .type = Type::kFlag,
               .flag = "history",
               .help = "Record what its calls change, so that it can be undone"},
              {.name = "credentials",
               .type = Type::kNames,
               .flag = "credential",
               .value = "NAME",
               .help = "Give it this credential of its parent's; may be repeated"},
          },
      .open = OpenMode::kCreate,
      .handler = NewSession,
  };
}

}  // namespace

Operations SessionOperations() {
  return {
      NewSessionOperation(),
      {
          .command = "session fork",
          .method = "session/fork",
          .result = Returns<ForkedSession>,
          .summary = "Make a session with a copy of another's history",
          .details =
              "The fork takes the present policy and grants, whatever the point of the copy.",
          .examples = {"paddock session fork demo --at 5 --id demo-2"},
          .parameters =
              {
                  kSession,
                  {.name = "at",
                   .type = Type::kInteger,
                   .flag = "at",
                   .value = "SEQ",
                   .help = "The last event to copy (default: all)"},
                  kNewId,
                  WorkspaceFlag("Its own workspace. History fills an empty one as of --at"),
              },
          .lane = Lane::kLong,
          .handler = ForkSession,
      },
      {
          .command = "session move",
          .method = "session/move",
          .result = Returns<SessionInfo>,
          .summary = "Give an idle tenant another machine or workspace",
          .details =
              "Its descendants move with it. No file is copied: put the workspace there yourself.",
          .examples = {"paddock session move acme web-2 -w /srv/acme"},
          .parameters =
              {
                  kSession,
                  {.name = "machine",
                   .value = "MACHINE",
                   .help = "The name of its new machine",
                   .required = true},
                  WorkspaceFlag("Its directory there (default: the same path)"),
              },
          .handler = MoveSession,
      },
      {
          .command = "session show",
          .method = "session/get",
          .result = Returns<SessionInfo>,
          .summary = "Show a session's policy, grants and running calls",
          .examples = {"paddock session show demo"},
          .parameters = {kSession},
          .open = OpenMode::kReadOnly,
          .handler = ShowSession,
      },
      {
          .command = "session list",
          .method = "session/list",
          .result = Returns<std::vector<SessionInfo>>,
          .summary = "List sessions, oldest first",
          .examples = {"paddock session list",
                       "paddock session list --label tenant=acme --limit 20"},
          .parameters =
              {
                  LabelsFlag("Only those with this label; may be repeated"),
                  NameFlag("after", "ID", "Only those made after this one"),
                  {.name = "limit",
                   .type = Type::kInteger,
                   .flag = "limit",
                   .value = "N",
                   .help = "At most this many"},
              },
          .lane = Lane::kLong,
          .handler = ListSessions,
          .main = PrintSessions,
      },
  };
}

Operations ConversationOperations() {
  return {
      {
          .command = "session turn",
          .method = "session/turn",
          .result = Returns<SessionInfo>,
          .summary = "Mark the start of a user's turn",
          .details = "Rejections and repeated refusals count only within a turn.",
          .examples = {"paddock session turn demo"},
          .parameters = {kSession},
          .handler = StartTurn,
      },
      {
          .command = "session context",
          .method = "session/context",
          .result = Returns<GivenContext>,
          .summary = "Give the message that tells a model its policy",
          .details = "The message is logged, and is given again only when it has changed.",
          .examples = {"paddock session context demo"},
          .parameters =
              {
                  kSession,
                  {.name = "force",
                   .type = Type::kFlag,
                   .flag = "force",
                   .help = "Give it even if it has not changed"},
              },
          .handler = GiveContext,
      },
      {
          .method = "session/append",
          .result = Returns<Appended>,
          .summary = "Append the host's own events, all or none",
          .parameters = {kSession,
                         {.name = "events", .type = Type::kEvents, .required = true},
                         {.name = "verbatim", .type = Type::kFlag, .help = "Do not mask secrets"}},
          .handler = AppendEvents,
      },
      {
          .method = "session/events",
          .result = Returns<std::vector<Event>>,
          .summary = "Read a session's events",
          .parameters = {kSession,
                         {.name = "from", .type = Type::kInteger},
                         {.name = "limit", .type = Type::kInteger}},
          .lane = Lane::kLong,
          .handler = ListEvents,
      },
  };
}

}  // namespace paddock::cli
