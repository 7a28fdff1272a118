// What a session has changed in its workspace, and undoing that.
#include <unistd.h>

#include <paddock/json.h>
#include <paddock/text.h>

#include "tools/paddock/cli/invocation.h"
#include "tools/paddock/commands/table.h"
#include "tools/paddock/display/console.h"
#include "tools/paddock/operations/common.h"

namespace paddock::cli {
namespace {

ChangesOptions ChangeQueryFrom(const Arguments& arguments) {
  return {arguments.Integer("from"), arguments.Integer("to"), arguments.String("path")};
}

Result<Output> GiveChanges(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  const WorkspaceChanges changes = TRY(session.Changes(ChangeQueryFrom(arguments)));
  return Output{ToJson(changes)};
}

// Whether UTF-8 `text` has a C0 or C1 control that does more than lay it out.
bool CouldSteerTerminal(std::string_view text) {
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : 0);
    const bool layout =
        byte == '\n' || byte == '\t' || byte == '\f' || (byte == '\r' && next == '\n');
    if ((byte < ' ' && !layout) || byte == 0x7f || (byte == 0xc2 && next < 0xa0)) return true;
  }
  return false;
}

std::string PaintedPatch(const std::string& patch) {
  std::string text;
  bool in_hunk = false;
  for (const std::string_view line :
       Split(std::string_view(patch).substr(0, patch.size() - 1), '\n')) {
    in_hunk = line.starts_with("@@") || (in_hunk && !line.starts_with("diff "));
    const std::string shown = PrintableLines(line);
    if (!in_hunk || line.starts_with('@')) {
      text += Paint(in_hunk ? Style::kCyan : Style::kBold, shown);
    } else if (line.starts_with('+') || line.starts_with('-')) {
      text += Paint(line.starts_with('+') ? Style::kGreen : Style::kRed, shown);
    } else {
      text += shown;
    }
    text += '\n';
  }
  return text;
}

// Whatever is not part of the patch starts with "#", which `git apply` and `patch` pass over.
std::string PatchText(const FileDiff& change, bool terminal, bool raw) {
  std::vector<std::string> remarks;
  if (!change.note.empty()) remarks.push_back(change.note);
  if (change.uncertain) remarks.emplace_back("somebody else may have made a part of this");
  const bool unsafe = !raw && !terminal && CouldSteerTerminal(change.diff);
  if (unsafe) remarks.emplace_back("it has control characters, so only --raw gives it as a patch");
  std::string text;
  if (!remarks.empty())
    text =
        Cat("# ", Printable(Cat(change.kind, ' ', change.path, ": ", Join(remarks, "; "))), '\n');
  if (change.diff.empty()) return text;
  if (!unsafe) return text + (terminal && !raw ? PaintedPatch(change.diff) : change.diff);
  const std::string escaped = PrintableLines(change.diff.substr(0, change.diff.size() - 1));
  return Cat(text, "# ", Join(Split(escaped, '\n'), "\n# "), '\n');
}

Result<int> PrintDiff(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const Engine engine = TRY(invocation.Open(OpenMode::kExisting));
  if (invocation.json()) {
    const Output changes = TRY(GiveChanges(engine, arguments));
    return invocation.Print(changes);
  }
  const Session session = TRY(SessionOf(engine, arguments));
  ChangesOptions query = ChangeQueryFrom(arguments);
  query.max_diff_bytes = std::int64_t{64} << 20U;
  const WorkspaceChanges changes = TRY(session.Changes(query));
  const bool terminal = ::isatty(STDOUT_FILENO) != 0;
  for (const FileDiff& change : changes.changes)
    TRY(PrintOut(PatchText(change, terminal, arguments.Flag("raw"))));
  if (changes.changes.empty() && terminal) TRY(PrintOut("No changes.\n"));
  return 0;
}

std::string RestorationText(const Restoration& done, bool dry_run, bool stopped) {
  std::string text;
  const auto list = [&](std::string_view label, const std::vector<std::filesystem::path>& paths) {
    for (const std::filesystem::path& path : paths) {
      const auto reason = done.reasons.find(path.native());
      text += Cat(label, Printable(path.native()),
                  reason == done.reasons.end() ? "" : ": " + Printable(reason->second), '\n');
    }
  };
  list(dry_run ? "to restore  " : "restored    ", done.restored);
  list("conflict    ", done.conflicts);
  list("not kept    ", done.not_kept);
  list("left        ", done.left);
  list("failed      ", done.failed);
  if (stopped) {
    text += "Nothing was changed. --skip-conflicts restores the rest, and leaves the conflicts.\n";
  } else if (text.empty()) {
    text = Cat("There is nothing to undo after #", done.to, ".\n");
  } else {
    text += Cat(dry_run ? "Would put " : "Put ", Count(done.restored.size(), "path"),
                " back as of #", done.to, ".\n");
  }
  if (done.head_moved)
    text += "Git's HEAD has moved since then, and an undo does not move it back.\n";
  return text;
}

Result<Output> Undo(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  const RestoreOptions options{arguments.Integer("to"), arguments.Flag("dry_run"),
                               arguments.Flag("skip_conflicts"), arguments.by()};
  Restoration done = TRY(session.Restore(options));
  const bool stopped = !done.conflicts.empty() && !options.skip_conflicts && done.restored.empty();
  const bool failed = !done.failed.empty();
  Output output = Show(std::move(done), [=](const Restoration& shown) {
    return RestorationText(shown, options.dry_run, stopped);
  });
  output.exit_status = stopped || failed ? 1 : 0;
  return output;
}

constexpr Parameter SeqFlag(std::string_view name, std::string_view help) {
  return {.name = name, .type = Type::kInteger, .flag = name, .value = "SEQ", .help = help};
}

}  // namespace

Operations HistoryOperations() {
  return {
      {
          .command = "diff",
          .method = "workspace/changes",
          .result = Returns<WorkspaceChanges>,
          .summary = "Show what a session with history has changed",
          .details =
              "Prints the net change as a patch for `git apply` or `patch -p1`. What a patch\n"
              "cannot hold is named on a line that starts with \"#\". No secret is masked.",
          .examples = {"paddock diff demo", "paddock diff demo --from 12 --path src"},
          .parameters = {kSession,
                         SeqFlag("from",
                                 "The changes after this event (default: the session's start)"),
                         SeqFlag("to", "Up to this event (default: the last)"),
                         {.name = "path",
                          .type = Type::kPath,
                          .flag = "path",
                          .value = "PATH",
                          .help = "Only this path in the workspace, and those beneath it"},
                         {.name = "raw",
                          .type = Type::kFlag,
                          .flag = "raw",
                          .help = "Do not escape control characters",
                          .in = In::kCli}},
          .lane = Lane::kFiles,
          .handler = GiveChanges,
          .main = PrintDiff,
      },
      {
          .command = "undo",
          .method = "workspace/restore",
          .result = Returns<Restoration>,
          .summary = "Reverse a session's changes to its workspace",
          .details =
              "The session needs history. Earlier undos are reversed too, so --to also redoes.\n"
              "If somebody else has changed one of the paths, nothing is changed and the exit\n"
              "status is 1. It is also 1 if a path could not be written.",
          .examples = {"paddock undo demo", "paddock undo demo --to 12 --dry-run"},
          .parameters =
              {kSession,
               SeqFlag("to",
                       "Back to this event (default: the last turn's start, or the session's)"),
               {.name = "dry_run",
                .type = Type::kFlag,
                .flag = "dry-run",
                .help = "Only say what would happen"},
               {.name = "skip_conflicts",
                .type = Type::kFlag,
                .flag = "skip-conflicts",
                .help = "Restore the other paths despite conflicts"}},
          .lane = Lane::kFiles,
          .handler = Undo,
      },
  };
}

}  // namespace paddock::cli
