#include "tools/paddock/audit/operations.h"

#include "tools/paddock/audit/commands.h"
#include "tools/paddock/audit/copy_log.h"
#include "tools/paddock/audit/feed.h"
#include "tools/paddock/audit/proof.h"
#include "tools/paddock/audit/retention.h"
#include "tools/paddock/audit/streams.h"
#include "tools/paddock/operations/common.h"
#include "tools/paddock/operations/selection.h"

namespace paddock::cli {
namespace {

constexpr Parameter kSignFlag = {.name = "sign",
                                 .type = Type::kPath,
                                 .flag = "sign",
                                 .value = "KEY",
                                 .help = "Sign it with the Ed25519 private key in this PEM file"};

using AuditHandler = Result<Output> (*)(const Audit&, const Arguments&);

template <AuditHandler kHandler>
Result<Output> AsMethod(const Engine& engine, const Arguments& arguments) {
  return kHandler(Audit(engine), arguments);
}

Result<int> RunWithProgress(const Invocation& invocation, OpenMode mode, std::string_view doing,
                            AuditHandler handler) {
  const Engine engine = TRY(invocation.Open(mode));
  ProgressLine progress(doing);
  const Output output = TRY(handler(Audit(engine, progress.Callback()), invocation.arguments));
  progress.Clear();
  return invocation.Print(output);
}

Operation ReplayRow() {
  return {.command = "replay",
          .method = "audit/replay",
          .result = Returns<Replay>,
          .summary = "Show what happened in a session, and on whose authority",
          .details = "Reads only the log, and runs nothing. Times are UTC.",
          .examples = {"paddock replay demo", "paddock replay demo --html report.html",
                       "paddock replay demo --follow"},
          .parameters = {kSession,
                         {.name = "at",
                          .type = Type::kInteger,
                          .flag = "at",
                          .value = "SEQ",
                          .help = "Stop after this event"},
                         {.name = "html",
                          .type = Type::kPath,
                          .flag = "html",
                          .value = "FILE",
                          .help = "Write a self-contained page instead",
                          .in = In::kCli},
                         {.name = "follow",
                          .type = Type::kFlag,
                          .flag = "follow",
                          .letter = 'f',
                          .help = "Go on with new events until interrupted",
                          .in = In::kCli}},
          .lane = Lane::kLong,
          .handler = AsMethod<ReplaySession>,
          .main = RunReplay};
}

Operation CallsRow() {
  return {.command = "audit",
          .method = "audit/calls",
          .result = Returns<std::vector<CallRecord>>,
          .summary = "Search the calls of all sessions",
          .details =
              "A time is a date (2026-11-01), a moment (2026-11-01T09:30+02:00) or an age\n"
              "(30d, 12h). Without a zone it is UTC, and a date means its first moment.",
          .examples = {"paddock audit --widened --since 30d", "paddock audit --approver ops --csv",
                       "paddock audit --against read-only --since 7d"},
          .parameters = {{.name = "since",
                          .type = Type::kTime,
                          .flag = "since",
                          .value = "TIME",
                          .help = "Sent at or after this time"},
                         {.name = "until",
                          .type = Type::kTime,
                          .flag = "until",
                          .value = "TIME",
                          .help = "Sent before this time"},
                         {.name = "labels",
                          .type = Type::kLabels,
                          .flag = "label",
                          .value = "K=V",
                          .help = "In a session with this label"},
                         {.name = "denied",
                          .type = Type::kFlag,
                          .flag = "denied",
                          .help = "The sandbox denied something"},
                         {.name = "widened",
                          .type = Type::kFlag,
                          .flag = "widened",
                          .help = "Could write outside the workspace"},
                         {.name = "approver",
                          .flag = "approver",
                          .value = "NAME",
                          .help = "This person allowed or rejected it"},
                         {.name = "path",
                          .type = Type::kPath,
                          .flag = "path",
                          .value = "PATH",
                          .help = "Named, changed, asked for or was denied this path"},
                         NameFlag("host", "HOST", "Connected to or was denied this host"),
                         SessionFlag("In this session"),
                         NameFlag("against", "PRESET", "Say what each would do under this preset"),
                         {.name = "limit",
                          .type = Type::kInteger,
                          .flag = "limit",
                          .value = "N",
                          .help = "At most this many"},
                         NameFlag("after", "ID:SEQ", "Only those listed after this call"),
                         {.name = "csv",
                          .type = Type::kFlag,
                          .flag = "csv",
                          .help = "Print CSV",
                          .in = In::kCli}},
          .lane = Lane::kLong,
          .handler = AsMethod<ListCalls>,
          .main = RunAudit};
}

Operation VerifyRow() {
  return {.command = "verify",
          .method = "audit/verify",
          .result = Returns<Verdict>,
          .summary = "Check that the log is whole and explains every call",
          .details =
              "Exits with 1 if there is a finding. Only --head or --key shows a cut or\n"
              "rewritten log. With --file it needs no state directory.",
          .examples = {"paddock verify", "paddock verify --head \"$(cat last-checkpoint)\"",
                       "paddock verify --file demo.jsonl --key public.pem"},
          .parameters = {{.name = "session", .value = "ID", .help = "One session instead of all"},
                         {.name = "head",
                          .flag = "head",
                          .value = "HASH",
                          .help = "A checkpoint that the log must still contain"},
                         {.name = "file",
                          .type = Type::kPath,
                          .flag = "file",
                          .value = "FILE",
                          .help = "Check this export instead of the log"},
                         {.name = "key",
                          .type = Type::kPath,
                          .flag = "key",
                          .value = "PUBLIC",
                          .help = "The PEM file of the key that must have signed it"}},
          .lane = Lane::kLong,
          .handler = AsMethod<VerifyLog>,
          .main = RunVerify};
}

Operation CheckpointRow() {
  return {.command = "checkpoint",
          .method = "audit/checkpoint",
          .result = Returns<CheckpointHead>,
          .summary = "Give one hash that vouches for the whole log so far",
          .details = "Keep it where the log's owner cannot change it, for `verify --head`.",
          .examples = {"paddock checkpoint > last-checkpoint",
                       "paddock checkpoint --sign key.pem > last-checkpoint"},
          .parameters = {kSignFlag},
          .lane = Lane::kLong,
          .handler = AsMethod<MakeCheckpoint>};
}

Operation ExportRow() {
  return {.command = "export",
          .summary = "Print a session's events as JSON Lines",
          .examples = {"paddock export demo > demo.jsonl",
                       "paddock export demo --sign key.pem > demo.jsonl"},
          .parameters = {kSession, kSignFlag},
          .main = RunExport};
}

Operation ImportRow() {
  return {
      .command = "import",
      .summary = "Add an export or a DeepSeek Harness log, for reading only",
      .details = "The file is plain or zstd. Either all of it is imported or none.",
      .examples = {"paddock import demo.jsonl", "paddock import session.jsonl.zstd --id review"},
      .parameters = {{.name = "file",
                      .type = Type::kPath,
                      .value = "FILE",
                      .help = "The log, or - for standard input",
                      .required = true},
                     {.name = "id",
                      .flag = "id",
                      .value = "ID",
                      .help = "Its name here, instead of the one in the file"}},
      .main = RunImport};
}

Operation DeleteRow() {
  return {.command = "session delete",
          .method = "session/delete",
          .result = ReturnsEither<Deletion, BulkDeletion>,
          .summary = "Erase a session, its descendants and their scratch files",
          .details = "Their running calls are ended first. Forks stay.",
          .examples = {"paddock session delete demo",
                       "paddock session delete --label tenant=acme --dry-run"},
          .parameters = {kSelectedSession, kSelectedLabels, kDryRun},
          .one_of = {"session", "labels"},
          .lane = Lane::kLong,
          .handler = EraseSelected,
          .main = [](const Invocation& invocation) -> Result<int> {
            if (IsBulk(invocation.arguments)) {
              const Engine engine = TRY(invocation.Open(OpenMode::kExisting));
              const Output output = TRY(EraseSelected(engine, invocation.arguments));
              return invocation.Print(output);
            }
            return RunWithProgress(invocation, OpenMode::kExisting, "Deleting", EraseSession);
          }};
}

Operation PruneRow() {
  return {.command = "session prune",
          .method = "session/prune",
          .result = Returns<Deletion>,
          .summary = "Erase the sessions that have been idle for long",
          .details = "A session stays while it or a descendant is newer or runs a call.",
          .examples = {"paddock session prune --older-than 30d"},
          .parameters = {{.name = "older_than",
                          .type = Type::kTime,
                          .flag = "older-than",
                          .value = "TIME",
                          .help = "An age such as 30d, or a date",
                          .required = true}},
          .lane = Lane::kLong,
          .handler = AsMethod<EraseIdleSessions>,
          .main = [](const Invocation& invocation) {
            return RunWithProgress(invocation, OpenMode::kExisting, "Pruning", EraseIdleSessions);
          }};
}

Operation CompactRow() {
  return {.command = "compact",
          .method = "audit/compact",
          .result = Returns<Compacted>,
          .summary = "Rewrite the log, leaving no copy of deleted text",
          .details = "Writers wait meanwhile. It needs free space for two more copies of the log.",
          .examples = {"paddock compact"},
          .lane = Lane::kLong,
          .handler = AsMethod<CompactLog>,
          .main = [](const Invocation& invocation) {
            return RunWithProgress(invocation, OpenMode::kExisting, "Compacting", CompactLog);
          }};
}

Operation ReindexRow() {
  return {.command = "reindex",
          .method = "audit/reindex",
          .result = Returns<Reindexed>,
          .summary = "Make the log's indexes again from its events",
          .details =
              "For when `verify` reports damage to an index, a trigger or the view. It changes\nno "
              "event, and engines may go on running.",
          .examples = {"paddock reindex"},
          .lane = Lane::kLong,
          .handler = AsMethod<ReindexLog>,
          .main = [](const Invocation& invocation) {
            return RunWithProgress(invocation, OpenMode::kExisting, "Reindexing", ReindexLog);
          }};
}

Operation CopyLogRow() {
  return {.command = "copy-log",
          .summary = "Move the state directory's log to PostgreSQL",
          .details =
              "It refuses while calls run, and leaves the old log for reading only. If it is\n"
              "interrupted, run it again.",
          .examples = {"paddock copy-log --to postgresql://paddock_owner@db.internal/chat"},
          .parameters = {{.name = "to",
                          .type = Type::kText,
                          .flag = "to",
                          .value = "URL",
                          .help = "An empty database",
                          .required = true}},
          .main = RunCopyLog};
}

}  // namespace

Operations AuditOperations() {
  return {ReplayRow(), CallsRow(),  FeedRow(),  VerifyRow(),  CheckpointRow(), ExportRow(),
          ImportRow(), DeleteRow(), PruneRow(), CompactRow(), ReindexRow(),    CopyLogRow()};
}

}  // namespace paddock::cli
