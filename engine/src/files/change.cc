#include "engine/src/files/diff.h"
#include "engine/src/files/edit.h"
#include "engine/src/files/files.h"
#include "engine/src/files/text.h"
#include "events/src/base/io.h"
#include "events/src/base/utf8.h"
#include "events/src/mask/cuts.h"
#include "sandbox/src/fence/fence.h"
#include "sandbox/src/policy/access.h"

namespace paddock {
namespace {

// The largest file whose lines are listed in the diff of its removal.
constexpr size_t kMaxListedRemovalBytes = size_t{1} << 20U;

// A change worked out against a file's present content.
struct Revision {
  std::optional<std::string> before;  // Absent for a new file.
  std::optional<Edited> after;        // Absent for a removal.
  std::string caveat;                 // What the diff leaves out, and why.
};

bool IsRemoval(const FileChange& change) {
  return std::holds_alternative<FileRemoval>(change.edit);
}

Result<std::string> ReadText(const Location& place, size_t max_bytes) {
  const Fd file = TRY(OpenToRead(place));
  if (std::cmp_greater(place.status->st_size, max_bytes)) {
    return Fail(Code::kLimitReached, Printable(place.path.native()),
                " is larger than the limit of ", max_bytes >> 20U, " MiB; use bash for it");
  }
  std::string bytes = TRY(ReadAll(file.get(), max_bytes));
  TRY(CheckNotWide(bytes, place.path));
  TRY(CheckNoNul(bytes, place.path));
  return bytes;
}

std::string OldContentCaveat(const Error& error) {
  return Cat("The old content is not shown: ", error.message.substr(0, error.message.rfind("; ")));
}

Result<Revision> Revise(const FileChange& change, const Location& place) {
  Revision revision;
  if (const auto* patch = std::get_if<FilePatch>(&change.edit)) {
    revision.before = TRY(ReadText(place, kMaxEditedBytes));
    revision.after = TRY(Patched(*revision.before, *patch));
    return revision;
  }
  // Any file can be replaced or removed, text or not.
  if (place.status) {
    auto text = ReadText(place, IsRemoval(change) ? kMaxListedRemovalBytes : kMaxEditedBytes);
    if (!text) revision.caveat = OldContentCaveat(text.error());
    revision.before = std::move(text).value_or("");
  }
  if (const auto* write = std::get_if<FileWrite>(&change.edit)) {
    if (write->content.size() > kMaxEditedBytes) {
      return Fail(Code::kLimitReached, "content is larger than ", kMaxEditedBytes >> 20U, " MiB");
    }
    revision.after = Rewritten(revision.before.value_or(""), write->content);
  }
  return revision;
}

// What can be said of `change` without the file.
Revision ReviseBlind(const FileChange& change, const Error& why) {
  Revision revision{.before = "", .caveat = OldContentCaveat(why)};
  if (const auto* write = std::get_if<FileWrite>(&change.edit)) {
    revision.after = Edited{write->content};
  } else if (const auto* patch = std::get_if<FilePatch>(&change.edit)) {
    revision.before = patch->old_string + "\n";
    revision.after = Edited{patch->new_string + "\n"};
    revision.caveat = Cat("From the request alone, which replaces ",
                          patch->replace_all ? "every" : "one", " occurrence: ", why.message);
  }
  return revision;
}

std::string UnifiedDiff(const fs::path& path, const Revision& revision) {
  const std::string name = Printable(path.native());
  const std::string_view before = revision.before ? *revision.before : std::string_view();
  const std::string_view after = revision.after ? revision.after->bytes : std::string_view();
  return Cat(revision.caveat.empty() ? "" : Cat("# ", revision.caveat, "\n"),  //
             "--- ", revision.before ? name : "/dev/null", "\n",               //
             "+++ ", revision.after ? name : "/dev/null", "\n",                //
             ToUtf8(DiffHunks(before, after)));
}

std::string DescribeDone(const FileChange& change, const Location& place,
                         const Revision& revision) {
  const std::string name = Printable(place.path.native());
  if (!revision.after) {
    const bool link = place.status && S_ISLNK(place.status->st_mode);
    return link ? Cat("Deleted the link ", name, "; its target is untouched.")
                : Cat("Deleted ", name, ".");
  }
  const auto& [bytes, remark] = *revision.after;
  if (std::holds_alternative<FilePatch>(change.edit))
    return Cat("Patched ", name, ": ", remark, ".");
  return Cat(revision.before ? "Overwrote " : "Created ", name, " (", Counted(bytes.size(), "byte"),
             remark.empty() ? "" : "; ", remark, ").");
}

// Whether the file at `place` has other names, and those no longer lead to what `place` names.
bool PartedFromHardLinks(const Location& place) {
  struct stat now{};
  return place.status && place.status->st_nlink > 1 && ::fstat(place.entry.get(), &now) == 0 &&
         now.st_nlink < place.status->st_nlink;
}

LastLink LastLinkOf(const FileChange& change) {
  return IsRemoval(change) ? LastLink::kKeep : LastLink::kFollow;
}

// What would fail under any policy is no denial, so that nobody is asked to allow it. Of a path
// that the file tools may not read, this tells nothing.
Status CheckPossible(const FileChange& change, const Fence& fence) {
  const Result<Location> place = fence.Find(change.path, LastLinkOf(change));
  if (place) return S_ISDIR(place->status->st_mode) ? OpenToRead(*place).map([](Fd) {}) : Status();
  const Code code = place.error().code;
  const bool needs_file = !std::holds_alternative<FileWrite>(change.edit);
  const bool futile = code == Code::kNotText || (code == Code::kNotFound && needs_file);
  return futile ? tl::unexpected(place.error()) : Status();
}

Result<FileReport> ChangeBehindFence(const FileChange& change, const FileContext& context) {
  const Fence fence = TRY(Fence::Create(context.confinement, context.state));
  const auto intent = IsRemoval(change) ? Fence::Intent::kRemove : Fence::Intent::kWrite;
  const auto answer = TRY(fence.Request(change.path, intent));
  if (const auto* denial = std::get_if<Denial>(&answer)) {
    TRY(CheckPossible(change, fence));
    return FileReport{.code = Code::kFsSandboxDenied,
                      .notes = Cat("cannot ", denial->op, " ", Printable(denial->path.native())),
                      .denials = {*denial}};
  }
  const auto& permit = std::get<Permit>(answer);
  const Location& place = permit.place();
  if (!change.approved_target.empty() && place.path != change.approved_target) {
    return Fail(Code::kRootChanged,
                "the path no longer leads to the file that was approved; make a new call");
  }
  const Revision revision = TRY(Revise(change, place));
  if (context.stop.stop_requested()) return Fail(Code::kIoError, "cancelled; nothing was changed");
  TRY(revision.after ? permit.Write(revision.after->bytes) : permit.Remove());

  FileReport report{.notes = DescribeDone(change, place, revision), .changed = {place.path}};
  if (revision.after && PartedFromHardLinks(place)) {
    AddNote(report, "Its other hard links keep the old content.");
  }
  const std::string diff = UnifiedDiff(place.path, revision);
  const std::string_view kept = MaskableHead(diff, context.output_chars);
  report.diff = Cat(kept, kept.size() < diff.size() ? "\n# The diff is cut here.\n" : "");
  return report;
}

}  // namespace

fs::path TargetOf(const FileChange& change) { return Locate(change.path, LastLinkOf(change)).path; }

FileReport ApplyChange(const FileChange& change, const FileContext& context) {
  return ToReport(ChangeBehindFence(change, context));
}

std::string PreviewChange(const FileChange& change, const FileContext& context) {
  const LastLink last_link = LastLinkOf(change);
  const Location target = Locate(change.path, last_link);
  const auto revision = [&]() -> Result<Revision> {
    const Fence fence = TRY(Fence::Create(context.confinement, context.state));
    // There is nothing to read, and only of a hidden path is that a secret.
    const bool absent = !target.status && target.error == 0 &&
                        AccessAt(fence.confinement(), target.path) != Access::kHidden;
    if (absent && !IsRemoval(change)) return Revise(change, target);
    const Location place = TRY(fence.Find(change.path, last_link));
    return Revise(change, place);
  }();
  return UnifiedDiff(target.path, revision ? *revision : ReviseBlind(change, revision.error()));
}

}  // namespace paddock
