// The host's own way to a session's files.
#include <sys/stat.h>
#include <unistd.h>

#include <limits>

#include <paddock/json.h>
#include <paddock/text.h>

#include "tools/paddock/cli/invocation.h"
#include "tools/paddock/commands/table.h"
#include "tools/paddock/display/table.h"
#include "tools/paddock/display/times.h"
#include "tools/paddock/operations/common.h"

namespace paddock::cli {
namespace {

constexpr std::int64_t kAllBytes = std::numeric_limits<std::int64_t>::max();

std::string EntriesText(const std::vector<FileEntry>& entries) {
  Table table({"KIND", "SIZE", "MODIFIED", "NAME"});
  for (const FileEntry& entry : entries)
    table.Add({Name(entry.kind), Cat(entry.size), FormatTime(entry.mtime), entry.name});
  return entries.empty() ? "No files.\n" : table.Render();
}

Output ShowEntry(FileEntry entry) {
  return Show(std::move(entry), [](const FileEntry& one) { return EntriesText({one}); });
}

FileRange RangeFrom(const Arguments& arguments) {
  return {arguments.Integer("offset").value_or(0), arguments.Integer("length")};
}

WriteMode WriteModeFrom(const Arguments& arguments) {
  return arguments.Flag("append") ? WriteMode::kAppend : WriteMode::kReplace;
}

Result<Output> ReadPiece(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  const FilePiece piece =
      TRY(session.ReadFile(arguments.String("path"), RangeFrom(arguments), arguments.by()));
  return Output{ToJson(piece)};
}

Result<int> GetFile(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const Engine engine = TRY(invocation.Open(OpenMode::kExisting));
  if (invocation.json()) {
    const Output piece = TRY(ReadPiece(engine, arguments));
    return invocation.Print(piece);
  }
  const Session session = TRY(SessionOf(engine, arguments));
  const bool terminal = ::isatty(STDOUT_FILENO) != 0;
  std::int64_t offset = RangeFrom(arguments).offset;
  std::int64_t left = RangeFrom(arguments).length.value_or(kAllBytes);
  while (true) {
    const FilePiece piece = TRY(session.ReadFile(
        arguments.String("path"), {offset, std::min(left, kMaxTransferBytes)}, arguments.by()));
    TRY(terminal ? PrintOut(PrintableLines(piece.data)) : PrintOut(piece.data));
    offset += std::ssize(piece.data);
    // A file that keeps growing is read as far as it went at first.
    left = std::min(left - std::ssize(piece.data), piece.size - offset);
    if (left <= 0 || piece.data.empty()) return 0;
  }
}

Result<Output> WritePiece(const Engine& engine, const Arguments& arguments) {
  const std::optional<std::string> data = FromBase64(arguments.String("data"));
  if (!data)
    return Fail(Code::kInvalidArguments, "\"data\" must be base64, with padding and on one line");
  const Session session = TRY(SessionOf(engine, arguments));
  return session
      .WriteFile(arguments.String("path"), *data, WriteModeFrom(arguments), arguments.by())
      .map(ShowEntry);
}

// Fewer than `bytes` only at the end of stdin.
Result<std::string> NextInput(size_t bytes) {
  std::string data(bytes, '\0');
  size_t done = 0;
  while (done < bytes) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::read(STDIN_FILENO, data.data() + done, bytes - done));
    if (count < 0) return FailErrno(Code::kIoError, "cannot read stdin");
    if (count == 0) break;
    done += count;
  }
  data.resize(done);
  return data;
}

Result<int> PutFile(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const Engine engine = TRY(invocation.Open(OpenMode::kExisting));
  const Session session = TRY(SessionOf(engine, arguments));
  // Stdin may be the very file that is appended to, and would then never end.
  struct stat input{};
  const bool sized = ::fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode) &&
                     input.st_size >= kMaxTransferBytes;
  std::int64_t left = sized ? input.st_size : kAllBytes;
  std::int64_t written = 0;
  const auto explain = [&](Error error) {
    if (written > 0) {
      error.message = Cat(arguments.String("path"), " is incomplete: it was given the first ",
                          written, " bytes. For the next piece, ", error.message);
    }
    return error;
  };
  for (WriteMode mode = WriteModeFrom(arguments);; mode = WriteMode::kAppend) {
    const std::string data = TRY(NextInput(std::min(left, kMaxTransferBytes)).map_error(explain));
    FileEntry entry = TRY(
        session.WriteFile(arguments.String("path"), data, mode, arguments.by()).map_error(explain));
    written += std::ssize(data);
    left -= std::ssize(data);
    if (left == 0 || std::ssize(data) < kMaxTransferBytes)
      return invocation.Print(ShowEntry(std::move(entry)));
  }
}

Result<Output> ListDirectory(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  std::vector<FileEntry> entries = TRY(
      session.ListFiles(arguments.Find<std::string>("path").value_or("."),
                        {arguments.String("after"), arguments.Integer("limit")}, arguments.by()));
  return Show(std::move(entries), EntriesText);
}

Result<Output> StatPath(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  return session.StatFile(arguments.String("path"), arguments.by()).map(ShowEntry);
}

Result<Output> DeletePath(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  TRY(session.DeleteFile(arguments.String("path"), arguments.by()));
  return Say(Cat("Deleted ", arguments.String("path")));
}

constexpr Parameter kSessionPath = {.name = "path",
                                    .value = "PATH",
                                    .help = "As the session's tools would take it",
                                    .required = true};

constexpr Parameter AmountFlag(std::string_view name, std::string_view help) {
  return {.name = name, .type = Type::kInteger, .flag = name, .value = "N", .help = help};
}

}  // namespace

Operations FileOperations() {
  return {
      {
          .command = "files get",
          .method = "files/read",
          .result = Returns<FilePiece>,
          .summary = "Read a session's file",
          .details =
              "Copies it to stdout. It reaches only the workspace and the scratch directory,\n"
              "and follows no link out of them. With --json it gives at most 8 MiB, in base64.",
          .examples = {"paddock files get demo out/plot.png >plot.png"},
          .parameters = {kSession, kSessionPath, AmountFlag("offset", "Start at this byte"),
                         AmountFlag("length", "Read at most this many bytes")},
          .lane = Lane::kFiles,
          .handler = ReadPiece,
          .main = GetFile,
      },
      {
          .command = "files put",
          .method = "files/write",
          .result = Returns<FileEntry>,
          .summary = "Write a session's file",
          .details =
              "Copies stdin to it. It makes missing directories, and works under read-only too.\n"
              "More than 8 MiB goes in pieces, so a call that runs meanwhile may see only the\n"
              "first of them.",
          .examples = {"paddock files put demo in/sales.csv <sales.csv"},
          .parameters = {kSession,
                         kSessionPath,
                         {.name = "data",
                          .type = Type::kText,
                          .help = "At most 8 MiB, in base64",
                          .required = true,
                          .in = In::kServe},
                         {.name = "append",
                          .type = Type::kFlag,
                          .flag = "append",
                          .help = "Add to the file instead of replacing it"}},
          .lane = Lane::kFiles,
          .handler = WritePiece,
          .main = PutFile,
      },
      {
          .command = "files ls",
          .method = "files/list",
          .result = Returns<std::vector<FileEntry>>,
          .summary = "List a directory of a session",
          .examples = {"paddock files ls demo out"},
          .parameters = {kSession,
                         {.name = "path",
                          .value = "PATH",
                          .help = "The directory (default: the workspace)"},
                         NameFlag("after", "NAME", "Only the names that come after this one"),
                         AmountFlag("limit", "At most this many")},
          .lane = Lane::kFiles,
          .handler = ListDirectory,
      },
      {
          .command = "files stat",
          .method = "files/stat",
          .result = Returns<FileEntry>,
          .summary = "Show the kind, size and time of a session's file",
          .examples = {"paddock files stat demo out/plot.png"},
          .parameters = {kSession, kSessionPath},
          .lane = Lane::kFiles,
          .handler = StatPath,
      },
      {
          .command = "files rm",
          .method = "files/delete",
          .summary = "Delete a session's file, link or empty directory",
          .examples = {"paddock files rm demo in/sales.csv"},
          .parameters = {kSession, kSessionPath},
          .lane = Lane::kFiles,
          .handler = DeletePath,
      },
  };
}

}  // namespace paddock::cli
