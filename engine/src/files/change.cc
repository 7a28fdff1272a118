#include "engine/src/files/diff.h"
#include "engine/src/files/files.h"
#include "engine/src/files/look_alike.h"
#include "engine/src/files/revision.h"
#include "engine/src/files/text.h"
#include "engine/src/files/version.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

std::vector<fs::path> PathsOf(const std::vector<Location>& places) {
  std::vector<fs::path> paths(places.size());
  std::ranges::transform(places, paths.begin(), &Location::path);
  return paths;
}

std::vector<Location> LocateAll(const std::vector<PathIntent>& intents, const View& view) {
  std::vector<Location> places;
  places.reserve(intents.size());
  for (const PathIntent& intent : intents)
    places.push_back(Locate(intent.path, intent.last_link(), view));
  return places;
}

Status Revise(Revisions& revisions, const FileChange& change, const Fence& fence) {
  return revisions.Add(change).map_error(
      [&](const Error& error) { return WithLookAlike(error, fence, change.path); });
}

// Whether what is at `place` can be looked at and, being a file or nothing, could be changed.
Status CheckInSight(const Fence& fence, const PathIntent& intent, const Location& place) {
  const Result<Location> found = fence.Find(intent.path, intent.last_link());
  const bool absent = !found && found.error().code == Code::kNotFound && place.error == 0;
  if (!found) return absent ? Status() : tl::unexpected(found.error());
  if (S_ISLNK(found->status->st_mode)) return {};
  return OpenToRead(*found).map([](Fd) {});
}

// The diff of `changes`, whether or not the policy allows them. Of a path that the file tools may
// not read, this tells nothing.
Result<std::string> Rehearse(const FileChanges& changes, const Fence& fence) {
  const std::vector<PathIntent> intents = IntentsOf(changes);
  const std::vector<Location> places = LocateAll(intents, fence.view());
  Revisions revisions(places);
  for (const FileChange& change : changes) {
    const size_t first = revisions.next_place();
    Status visible;
    for (size_t i = first; i < first + PlacesTouchedBy(change) && visible; ++i) {
      visible = CheckInSight(fence, intents[i], places[i]);
    }
    if (visible) {
      TRY(Revise(revisions, change, fence));
    } else if (Contains(std::array{Code::kNotReadable, Code::kIoError}, visible.error().code)) {
      revisions.AddUnseen(change, visible.error());
    } else {
      TRY(visible);
    }
  }
  return revisions.Diff();
}

// What the overwriting of `file` took from it: the diff, or if that is too long its lost lines.
std::string LossOf(const Revision& file, size_t room) {
  std::string hunks = ToUtf8(DiffHunks(*file.before, file.after.value_or("")));
  if (hunks.size() <= room) return hunks;
  std::string lost;
  for (std::string_view rest = hunks; !rest.empty() && lost.size() <= 4 * room;) {
    const std::string_view line = TakeLine(rest);
    if (line.starts_with('-')) lost += line;
  }
  return lost;
}

// Notes what the model now knows of the file, and shows it what it overwrote without knowing.
Status CompareWithSeen(const Revision& file, const fs::path& path, const FileContext& context,
                       FileReport& report) {
  Freshness freshness = Freshness::kUnseen;
  if (file.before && context.freshness) {
    freshness = TRY(context.freshness({path, DigestOfContent(*file.before)}));
  }
  // A patch leaves the rest of the file as unknown as it was.
  if (file.wholesale || freshness == Freshness::kSame) {
    report.seen.push_back({path, DigestOfContent(file.after.value_or(""))});
  }
  const bool nothing_lost = !file.unread && file.before == file.after;
  if (!file.wholesale || freshness != Freshness::kChanged || nothing_lost) return {};
  const std::string name = Printable(path.native());
  AddNote(report,
          Cat(name, " had changed since you last read it, and that change is now lost. ",
              file.unread ? "It was not text."
                          : "The lines that were overwritten are above, each after a \"-\"; "
                            "put back any that should stay."));
  if (file.unread) return {};
  const size_t room = context.output_chars - std::min(context.output_chars, report.content.size());
  const std::string loss = Cat("--- ", name, "\n", LossOf(file, room / 2));
  const std::string_view shown = MaskableHead(loss, room);
  report.content += shown;
  if (shown.size() < loss.size()) {
    report.truncated = true;
    AddNote(report, "They are too many to show in full.");
  }
  return {};
}

// What a write has done to the file at `place` beside changing its content.
void NoteSideEffects(const Location& place, const Location* like, const View& view,
                     FileReport& report) {
  const std::string name = Printable(place.path.native());
  struct stat old{};
  if (place.status && place.status->st_nlink > 1 && ::fstat(place.entry.get(), &old) == 0 &&
      old.st_nlink < place.status->st_nlink) {
    AddNote(report, Cat("The other hard links of ", name, " keep the old content."));
  }
  const auto owner = [](const struct stat& file) { return Cat(file.st_uid, ":", file.st_gid); };
  const std::optional<struct stat> now = Locate(place.path, LastLink::kKeep, view).status;
  if (like != nullptr && now && owner(*now) != owner(*like->status)) {
    AddNote(report, Cat("The owner of ", name, " changed from ", owner(*like->status), " to ",
                        owner(*now), ", since this user cannot give a file away; tell the user."));
  }
}

Status CommitRevisions(const Permit& permit, const Revisions& revisions) {
  std::vector<Permit::Change> changes;
  for (const Revision& file : revisions.files()) {
    if (file.before || file.after) changes.push_back({file.place, file.after, file.like});
  }
  // With the removals last, not even a crash loses a file that is being moved.
  std::ranges::stable_partition(changes, [](const auto& one) { return one.bytes.has_value(); });
  return permit.Commit(changes);
}

std::int64_t GrowthOf(const Revisions& revisions, const std::vector<Location>& places) {
  std::int64_t growth = 0;
  for (const Revision& file : revisions.files()) {
    if (file.after) growth += std::ssize(*file.after);
    growth -= FreedByRemoving(places[file.place]);
  }
  return growth;
}

Result<FileReport> ChangeAsPermitted(const FileChanges& changes, const Permit& permit,
                                     const Fence& fence, const FileContext& context) {
  const std::vector<Location>& places = permit.places();
  Revisions revisions(places);
  for (const FileChange& change : changes) TRY(Revise(revisions, change, fence));

  FileReport report{.notes = Join(revisions.summary(), "\n")};
  for (const Revision& file : revisions.files()) {
    const Location& place = places[file.place];
    report.changed.push_back(place.path);
    TRY(CompareWithSeen(file, place.path, context, report));
    const std::optional<fs::path> twin = FindLookAlike(fence, place);
    if (twin && !Contains(PathsOf(places), *twin)) {
      AddNote(report, Cat("A file with almost the same name exists too: ", SpeltOut(*twin), "."));
    }
  }
  TRY(context.room.Admit(GrowthOf(revisions, places)));
  if (context.announce && !context.stop.stop_requested())
    std::ranges::for_each(report.changed, context.announce);
  if (context.stop.stop_requested()) return Fail(Code::kIoError, "cancelled; nothing was changed");
  TRY(CommitRevisions(permit, revisions));

  for (const Revision& file : revisions.files()) {
    if (!file.after) continue;
    NoteSideEffects(places[file.place], file.like ? &places[*file.like] : nullptr, fence.view(),
                    report);
  }
  const std::string diff = revisions.Diff();
  const std::string_view kept = MaskableHead(diff, context.output_chars);
  report.diff = Cat(kept, kept.size() < diff.size() ? "\n# The diff is cut here.\n" : "");
  return report;
}

Result<FileReport> ChangeBehindFence(const FileChanges& changes, const FileContext& context,
                                     const std::vector<fs::path>& approved_targets) {
  const Fence fence = TRY(Fence::Create(context.confinement, context.state));
  const auto answer = fence.Request(IntentsOf(changes));
  const Permit* const permit = answer ? std::get_if<Permit>(&*answer) : nullptr;
  if (permit != nullptr) {
    if (!approved_targets.empty() && PathsOf(permit->places()) != approved_targets) {
      return Fail(Code::kRootChanged,
                  "the path no longer leads to the file that was approved; make a new call");
    }
    return ChangeAsPermitted(changes, *permit, fence, context);
  }
  if (!answer && answer.error().code != Code::kNotFound) return tl::unexpected(answer.error());
  // What would fail under any policy is no denial, so that nobody is asked to allow it. This also
  // finds the look-alike of a missing file.
  TRY(Rehearse(changes, fence));
  if (!answer) return tl::unexpected(answer.error());
  const auto& denials = std::get<std::vector<Denial>>(*answer);
  return FileReport{.code = Code::kFsSandboxDenied,
                    .notes = Cat("cannot ", denials[0].op, " ", Printable(denials[0].path.native()),
                                 changes.size() > 1 ? ", so no file was changed" : ""),
                    .denials = denials};
}

}  // namespace

std::vector<fs::path> TargetsOf(const FileChanges& changes, const Confinement& confinement) {
  return PathsOf(LocateAll(IntentsOf(changes), ViewOf(confinement)));
}

FileReport ApplyChanges(const FileChanges& changes, const FileContext& context,
                        const std::vector<fs::path>& approved_targets) {
  FileReport report = ToReport(ChangeBehindFence(changes, context, approved_targets));
  using enum Code;
  const bool misfit =
      Contains(std::array{kNoMatch, kNotText, kNotFound, kAlreadyExists}, report.code);
  if (misfit && changes.size() > 1) report.notes += "\nNo file was changed.";
  return report;
}

Result<std::string> PreviewChanges(const FileChanges& changes, const FileContext& context) {
  const Fence fence = TRY(Fence::Create(context.confinement, context.state));
  return Rehearse(changes, fence);
}

}  // namespace paddock
