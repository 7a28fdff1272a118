#include "engine/src/files/revision.h"

#include <unistd.h>

#include "engine/src/files/diff.h"
#include "engine/src/files/edit.h"
#include "events/src/base/io.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

// The largest file whose lines are listed in the diff of its removal.
constexpr size_t kMaxListedRemovalBytes = size_t{1} << 20U;
// Of the old and the new content of all files together.
constexpr size_t kMaxRevisedBytes = size_t{128} << 20U;

Result<std::string> ReadWhole(const Location& place) {
  const Fd file = TRY(OpenToRead(place));
  if (std::cmp_greater(place.status->st_size, kMaxEditedBytes)) {
    return Fail(Code::kLimitReached, Printable(place.path.native()),
                " is larger than the limit of ", kMaxEditedBytes >> 20U, " MiB; use bash for it");
  }
  return ReadAll(file.get(), kMaxEditedBytes);
}

Result<std::string> ReadText(const Location& place) {
  std::string bytes = TRY(ReadWhole(place));
  TRY(CheckNotWide(bytes, place.path));
  TRY(CheckNoNul(bytes, place.path));
  return bytes;
}

Status CheckNotWideFile(const Location& place) {
  const Result<Fd> file = OpenToRead(place);
  std::string start(2, '\0');
  if (!file || ::read(file->get(), start.data(), start.size()) < 0) return {};
  return CheckNotWide(start, place.path);
}

const fs::path* DestinationOf(const FileChange& change) {
  const auto* const update = std::get_if<FileUpdate>(&change.edit);
  return update == nullptr || update->move_to.empty() ? nullptr : &update->move_to;
}

std::string NotShown(const Error& why) {
  return Cat("The old content is not shown: ", why.message.substr(0, why.message.rfind("; ")));
}

}  // namespace

size_t PlacesTouchedBy(const FileChange& change) {
  return DestinationOf(change) == nullptr ? 1 : 2;
}

std::vector<PathIntent> IntentsOf(const FileChanges& changes) {
  using enum PathIntent::Kind;
  std::vector<PathIntent> intents;
  for (const FileChange& change : changes) {
    if (const fs::path* const destination = DestinationOf(change)) {
      intents.insert(intents.end(), {{change.path, kRemove}, {*destination, kCreate}});
    } else if (std::holds_alternative<FileAddition>(change.edit)) {
      intents.push_back({change.path, kCreate});
    } else {
      const bool removes = std::holds_alternative<FileRemoval>(change.edit);
      intents.push_back({change.path, removes ? kRemove : kWrite});
    }
  }
  return intents;
}

Status Revisions::Add(const FileChange& change) {
  const size_t index = OpenNext();
  TRY(std::visit([&](const auto& edit) { return this->Make(index, edit); }, change.edit));
  size_t bytes = 0;
  for (const Revision& file : files_) {
    bytes += (file.before ? file.before->size() : 0) + (file.after ? file.after->size() : 0);
  }
  if (bytes <= kMaxRevisedBytes) return {};
  return Fail(Code::kLimitReached, "the old and new files come to over ", kMaxRevisedBytes >> 20U,
              " MiB; split the patch");
}

void Revisions::AddUnseen(const FileChange& change, const Error& why) {
  Revision file{.place = next_place_++, .before = "", .caveat = NotShown(why)};
  if (const auto* write = std::get_if<FileWrite>(&change.edit)) {
    file.after = write->content;
  } else if (const auto* addition = std::get_if<FileAddition>(&change.edit)) {
    file.after = addition->content;
  } else if (const auto* patch = std::get_if<FilePatch>(&change.edit)) {
    file.before = patch->old_string + "\n";
    file.after = patch->new_string + "\n";
    file.caveat = Cat("From the request alone, which replaces ",
                      patch->replace_all ? "every" : "one", " occurrence: ", why.message);
  } else if (const auto* update = std::get_if<FileUpdate>(&change.edit)) {
    file.after = "";
    for (const Hunk& hunk : update->hunks) {
      for (const std::string& line : hunk.lines) {
        if (!line.starts_with('+')) *file.before += line.substr(1) + "\n";
        if (!line.starts_with('-')) *file.after += line.substr(1) + "\n";
      }
    }
    const std::string move =
        update->move_to.empty()
            ? ""
            : Cat(", which also moves it to ", Printable(places_[next_place_++].path.native()));
    file.caveat = Cat("From the request alone", move, ": ", why.message);
  }
  files_.push_back(std::move(file));
}

std::string Revisions::Diff() const {
  std::vector<std::string> diffs;
  for (const Revision& file : files_) {
    std::string_view before = file.before ? *file.before : std::string_view();
    std::string_view after = file.after ? *file.after : std::string_view();
    std::vector<std::string> caveats;
    if (!file.caveat.empty()) caveats.push_back(file.caveat);
    if (file.unread) caveats.push_back(NotShown(*file.unread));
    if (!file.after && before.size() > kMaxListedRemovalBytes) {
      caveats.push_back(NotShown({.message = "it is larger than 1 MiB"}));
      before = {};
    }
    if (file.like != file.place && file.like && Contains(after, '\0')) {
      caveats.emplace_back("Its content is binary, and stays as it was.");
      after = {};
    }
    diffs.push_back(Cat(caveats.empty() ? "" : Cat("# ", Join(caveats, " "), "\n"),  //
                        "--- ", file.before ? NameOf(file) : "/dev/null", "\n",      //
                        "+++ ", file.after ? NameOf(file) : "/dev/null", "\n",       //
                        ToUtf8(DiffHunks(before, after))));
  }
  return Join(diffs, "\n");
}

size_t Revisions::OpenNext() {
  const Location& place = places_[next_place_++];
  for (size_t i = 0; i < files_.size(); ++i) {
    if (places_[files_[i].place].path == place.path) return i;
  }
  Revision& file = files_.emplace_back(Revision{.place = next_place_ - 1});
  if (place.status) {
    if (S_ISREG(place.status->st_mode)) file.like = file.place;
    Result<std::string> text = ReadText(place);
    if (!text) file.unread = text.error();
    file.after = file.before = std::move(text).value_or("");
  }
  return files_.size() - 1;
}

std::string Revisions::NameOf(const Revision& file) const {
  return Printable(places_[file.place].path.native());
}

Status Revisions::CheckText(const Revision& file) const {
  if (!file.after) return Fail(Code::kNotFound, NameOf(file), " does not exist");
  return file.unread && !file.wholesale ? tl::unexpected(*file.unread) : Status();
}

Status Revisions::CheckAbsent(const Revision& file) const {
  if (!file.after) return {};
  return Fail(Code::kAlreadyExists, NameOf(file),
              " exists already; update it, or delete it earlier in the patch");
}

Status Revisions::Make(size_t index, const FileWrite& write) {
  Revision& file = files_[index];
  // Any other file can be replaced, text or not.
  if (file.unread) TRY(CheckNotWideFile(places_[file.place]));
  auto [bytes, remark] = TRY(Rewritten(file.after.value_or(""), write.content));
  summary_.push_back(Cat(file.after ? "Overwrote " : "Created ", NameOf(file), " (",
                         Counted(bytes.size(), "byte"), remark.empty() ? "" : "; ", remark, ")."));
  file.after = std::move(bytes);
  file.wholesale = true;
  return {};
}

Status Revisions::Make(size_t index, const FilePatch& patch) {
  Revision& file = files_[index];
  TRY(CheckText(file));
  auto [bytes, remark] = TRY(Patched(*file.after, patch));
  summary_.push_back(Cat("Patched ", NameOf(file), ": ", remark, "."));
  file.after = std::move(bytes);
  return {};
}

Status Revisions::Make(size_t index, const FileRemoval& /*removal*/) {
  Revision& file = files_[index];
  if (!file.after) return CheckText(file);
  summary_.push_back(file.like || !file.before
                         ? Cat("Deleted ", NameOf(file), ".")
                         : Cat("Deleted the link ", NameOf(file), "; its target is untouched."));
  file.after.reset();
  file.wholesale = true;
  return {};
}

Status Revisions::Make(size_t index, const FileAddition& addition) {
  Revision& file = files_[index];
  TRY(CheckAbsent(file));
  summary_.push_back(
      Cat("Created ", NameOf(file), " (", Counted(addition.content.size(), "byte"), ")."));
  file.after = addition.content;
  file.wholesale = true;
  return {};
}

Status Revisions::Make(size_t index, const FileUpdate& update) {
  Revision& file = files_[index];
  if (update.hunks.empty()) {
    // What is only moved need not be text.
    if (!file.after) return CheckText(file);
    if (!CheckText(file)) file.after = TRY(ReadWhole(places_[file.place]));
    return Move(index, "");
  }
  TRY(CheckText(file));
  Result<Edited> edited = WithHunks(*file.after, update.hunks);
  if (!edited) return Fail(edited.error().code, NameOf(file), ": ", edited.error().message);
  file.after = std::move(edited->bytes);
  if (!update.move_to.empty()) return Move(index, ": " + edited->remark);
  summary_.push_back(Cat("Patched ", NameOf(file), ": ", edited->remark, "."));
  return {};
}

Status Revisions::Move(size_t index, std::string_view remark) {
  std::optional<std::string> content = std::exchange(files_[index].after, std::nullopt);
  const size_t to = OpenNext();
  Revision& destination = files_[to];
  TRY(CheckAbsent(destination));
  destination.after = std::move(content);
  destination.like = files_[index].like;
  summary_.push_back(
      Cat("Moved ", NameOf(files_[index]), " to ", NameOf(destination), remark, "."));
  return {};
}

}  // namespace paddock
