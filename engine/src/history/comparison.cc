#include "engine/src/history/comparison.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include <charconv>

#include "engine/src/history/changes.h"
#include "engine/src/history/walk.h"
#include "events/src/base/crypto.h"
#include "events/src/base/io.h"

namespace paddock {
namespace {

// What one write logs. Both keep an event far below the size that an export can hold.
constexpr size_t kChangesPerWrite = 1000;
constexpr size_t kPathBytesPerWrite = 256 << 10;

LogMoment LoadMoment(const fs::path& file) {
  const std::string text = ReadFile(file, 1 << 20).value_or("");
  const std::vector<std::string_view> lines = Split(text, '\n');
  LogMoment moment;
  if (lines.size() < 3) return moment;
  std::from_chars(lines[0].data(), lines[0].data() + lines[0].size(), moment.time);
  moment.cursor = lines[1];
  return moment;
}

// Without it more changes are in doubt, and no more. It is not truncated, which ext4 would answer
// with a flush.
void SaveMoment(const fs::path& file, const LogMoment& moment) {
  const Fd open(::open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  std::ignore = WriteAll(open.get(), Cat(moment.time, '\n', moment.cursor, '\n'));
}

// When that was, by the clock that stamps files. It is 0 if it is not known.
std::int64_t MomentSavedAt(const fs::path& file) {
  struct stat status{};
  return ::stat(file.c_str(), &status) == 0 ? Sighting::Of(status).mtime_ns : 0;
}

// Git's own data is no part of the work, and so is not missed.
bool IsWorthNaming(const PathDifference& directory) {
  const bool git = directory.path == ".git" || directory.path.ends_with("/.git");
  return !git && directory.after.why != Omission::kHidden;
}

// Changes on their way to the log, with an event for each author.
class ChangeBatch {
 public:
  void Add(const ChangeAuthor& author, Transition change) {
    auto event = std::ranges::find(events_, author, &record::SessionChanged::author);
    if (event == events_.end()) event = events_.insert(event, {.author = author});
    ++changes_;
    bytes_ += change.path.size();
    event->changes.push_back(std::move(change));
  }

  bool full() const { return changes_ >= kChangesPerWrite || bytes_ >= kPathBytesPerWrite; }

  std::vector<record::SessionChanged> Take(const SnapshotHead& snapshot, std::int64_t through) {
    for (record::SessionChanged& event : events_) {
      event.snapshot = UnpackDigest(snapshot.id);
      event.through = through;
    }
    changes_ = bytes_ = 0;
    return std::exchange(events_, {});
  }

 private:
  std::vector<record::SessionChanged> events_;
  size_t changes_ = 0;
  size_t bytes_ = 0;
};

}  // namespace

Comparison::Comparison(Log& log, const Settings& settings, const Header& header, Room room,
                       std::stop_token stop)
    : log_(log),
      settings_(settings),
      header_(header),
      room_(std::move(room)),
      stop_(std::move(stop)),
      contents_(log, settings, header) {}

Status Comparison::Open() {
  store_ = TRY(LockStoreOf(log_, settings_, header_, stop_));
  const SnapshotReader next(next_);
  std::int64_t logged = 0;
  TRY(log_.Read([&](const Snapshot& snapshot) -> Status {
    TRY(ReadSession(snapshot));
    if (!next.exists()) return {};
    const auto newest = [&](const Event& event) -> Result<bool> {
      const auto changed = TRY(ReadRecord<record::SessionChanged>(event));
      if (changed.snapshot == UnpackDigest(next.head().id)) logged = changed.through;
      return changed.snapshot.empty();
    };
    return snapshot.Scan(header_.id, {.type = record::SessionChanged::kType, .newest_first = true},
                         newest);
  }));
  return next.exists() ? LogDifferences({}, logged) : next.status();
}

Status Comparison::ReadSession(const Snapshot& snapshot) {
  const SessionView log(snapshot, header_.id);
  policy_ = TRY(settings_.PolicyOf(log));
  Cursor cursor = TRY(snapshot.CursorHere());
  opened_ = {snapshot.Now(), std::move(cursor)};
  std::int64_t turns = 0;
  return log.Scan({.type = record::TurnStart::kType, .newest_first = true}, [&](const Event& turn) {
    if (++turns == 1) turn_ = turn.seq;
    if (turns == config_.turns) horizon_ = turn.seq;
    return turns < config_.turns;
  });
}

Status Comparison::Run(const JournalledRun* ended) {
  const WorkspaceReader reader(log_, settings_, policy_, stop_);
  const DigestBytes rules = PackDigest(reader.RulesDigest());
  const fs::path latest = store_->path() / "latest" / UnpackDigest(rules);
  // Only a run that was over before the walk has had all of its changes seen.
  std::vector<fs::path> ending;
  bool partial = ended != nullptr && !ended->blind && ended->attempts.only_by_name() &&
                 SnapshotReader(seen_).head().rules == rules;
  {
    const std::vector<JournalledRun> runs = TRY(ReadJournals(runs_, reader.workspace()));
    partial = partial && std::ranges::none_of(runs, &JournalledRun::blind);
    for (const JournalledRun& run : runs) {
      if ((run.over && !partial) || (ended != nullptr && run.file == ended->file))
        ending.push_back(run.file);
    }
  }
  const AttemptedPaths* const only = partial ? &ended->attempts : nullptr;
  TRY(Walk(reader, latest, only));
  const auto changed = [&] {
    return SnapshotReader(seen_).head().id != SnapshotReader(latest).head().id;
  };
  if (changed() || !ending.empty()) {
    TRY(store_->Link(latest, next_));
    if (const std::int64_t before = store_->usage(); wanted_ > 0) {
      TRY(MakeRoom(wanted_));
      if (store_->usage() < before) {
        TRY(Walk(reader, latest, only));
        TRY(store_->Link(latest, next_));
      }
    }
    TRY(LogDifferences(ending, 0));
  }
  for (const fs::path& journal : ending) ::unlink(journal.c_str());
  if (!partial) SaveMoment(compared_, opened_);
  return {};
}

Status Comparison::Walk(const WorkspaceReader& reader, const fs::path& latest,
                        const AttemptedPaths* only) {
  SnapshotReader previous(latest);
  SnapshotWriter next(*store_, previous);
  const auto fits = [this](std::int64_t size) { return CostOnDisk(size + 64) <= RoomLeft(); };
  const Status walked = WalkWorkspace(
      {reader, std::bind_front(&Comparison::Keep, this), fits, only, stop_}, previous, next);
  if (!previous.status()) ::unlink(latest.c_str());
  if (!stop_.stop_requested()) TRY(store_->Flush());
  TRY(walked);
  return next.Finish({.workspace = PackDigest(Sha256({reader.workspace().native()})),
                      .rules = PackDigest(reader.RulesDigest())},
                     latest);
}

std::int64_t Comparison::Budget() {
  if (!budget_)
    budget_ = std::clamp<std::int64_t>(room_().value_or(kEndOfLog), 0, config_.max_mb << 20);
  return *budget_;
}

std::int64_t Comparison::RoomLeft() {
  if (!disk_ceiling_) {
    struct statvfs disk{};
    ::statvfs(store_->path().c_str(), &disk);
    const auto free = static_cast<std::int64_t>(disk.f_bavail * disk.f_frsize);
    disk_ceiling_ = store_->usage() + free - (config_.min_free_mb << 20);
  }
  return std::min(Budget(), *disk_ceiling_) - store_->usage();
}

std::optional<Omission> Comparison::Keep(const std::string& digest, std::int64_t size,
                                         const ContentSource& source) {
  if (store_->Has(digest)) return std::nullopt;
  const std::optional<Omission> omission = store_->Put(log_, digest, size, source, RoomLeft());
  // A disk that others have filled is no reason to give up what is kept.
  if (omission == Omission::kNoRoom && Budget() <= *disk_ceiling_ && size <= Budget())
    wanted_ += CostOnDisk(size + 64);
  return omission;
}

// A tree that can never fit must not push all of the past out.
Status Comparison::MakeRoom(std::int64_t bytes) {
  disk_ceiling_.reset();
  return Collect(*store_, {.wish = Budget() - std::min(bytes, Budget() / 2),
                           .limit = Budget(),
                           .session = contents_.own_directory(),
                           .turn = turn_});
}

Status Comparison::Trim() {
  const bool lapsed = contents_.KeptFrom() < horizon_;
  if (lapsed) {
    TRY(DropClaims(contents_.own_directory(),
                   [&](const ContentClaim& claim) { return claim.seq < horizon_; }));
  }
  return lapsed || store_->GrownMuch() || store_->usage() > Budget() ? MakeRoom(0) : Status();
}

PathState Comparison::StateToLog(const Sighting& sighting) const {
  PathState state = sighting.State();
  // It may have been collected since it was seen, or have found room.
  if (!state.digest.empty())
    state.not_kept = store_->Has(state.digest) ? std::nullopt : std::optional(Omission::kNoRoom);
  return state;
}

Status Comparison::LogDifferences(const std::vector<fs::path>& ending, std::int64_t logged) {
  SnapshotReader seen(seen_);
  SnapshotReader next(next_);
  TRY(seen.status());
  // These are read after the walk, so each change that it saw has been announced by now.
  const std::vector<JournalledRun> runs = TRY(ReadJournals(runs_, policy_.site().workspace));
  if (seen.head().workspace != next.head().workspace) {  // History begins here, or begins again.
    const PathState whole{.kind = PathKind::kDirectory, .not_kept = Omission::kUnreadable};
    for (const JournalledRun& run : runs) {
      if (run.blind || !run.attempts.empty())
        TRY(LogBatch({record::SessionChanged{run.author, {{".", whole, whole}}}}));
    }
    TRY(store_->Move(next_, seen_));
    return SyncStoreDirectory(contents_.own_directory());
  }
  std::optional<Neighbours> neighbours;
  if (runs.empty()) neighbours.emplace(AttemptedPaths(policy_.site().workspace));
  const std::int64_t compared_ns = MomentSavedAt(compared_);
  ChangeBatch batch;
  std::int64_t through = 0;
  TRY(CompareSnapshots(seen, next, [&](const PathDifference& found) -> Status {
    if (!found.unseen && ++through <= logged) return {};
    Transition change{found.path.empty() ? "." : std::string(found.path), StateToLog(found.before),
                      StateToLog(found.after)};
    if (found.unseen) {
      for (const JournalledRun& run : runs) {
        if (Contains(ending, run.file) && run.attempts.ReachesInto(found.path) &&
            IsWorthNaming(found)) {
          batch.Add(run.author, change);
        }
      }
    } else {
      if (!neighbours)
        neighbours = TRY(FindNeighbours(log_, settings_, policy_, LoadMoment(compared_)));
      const ChangeAuthor author = AuthorOf(found, runs, *neighbours);
      // Only the renaming of a directory gives a file a new path and leaves its ctime alone.
      const bool carried = !change.after.digest.empty() && found.time_ns < compared_ns;
      if (author.owner != ChangeOwner::kSession || carried) change.time = found.time_ns / 1'000'000;
      batch.Add(author, std::move(change));
    }
    if (!batch.full()) return {};
    if (stop_.stop_requested()) return Fail(Code::kEngineClosed, "it was stopped");
    TRY(LogBatch(batch.Take(next.head(), through)));
    YieldToOtherWriters();
    return {};
  }));
  TRY(LogBatch(batch.Take(next.head(), through)));
  return store_->Move(next_, seen_);
}

Status Comparison::LogBatch(std::vector<record::SessionChanged> batch) {
  if (batch.empty()) return {};
  const ContentClaim now = TRY(log_.Read([&](const Snapshot& snapshot) -> Result<ContentClaim> {
    const Chain chain = TRY(snapshot.Describe(header_.id));
    return ContentClaim{chain.events, snapshot.Now()};
  }));
  std::vector<ContentClaim> claims;
  const auto claim = [&](const std::string& digest) {
    claims.push_back({now.seq, now.time, PackDigest(digest)});
  };
  for (record::SessionChanged& changed : batch) {
    for (const Transition& change : changed.changes) {
      for (const PathState* state : {&change.before, &change.after}) {
        if (!state->digest.empty() && !state->not_kept) claim(state->digest);
      }
    }
    const std::string names = RedactPaths(changed, settings_.config().log_content);
    if (names.empty()) continue;
    // Without these nothing else that was kept could be used, so no budget refuses them.
    changed.names = ContentDigest(log_, Sha256({names}));
    const auto source = [&](const ByteSink& sink) { return sink(names); };
    if (store_->Put(log_, changed.names, std::ssize(names), source, kEndOfLog))
      return Fail(Code::kStorage, "there is no room on the disk of ", store_->path());
    claim(changed.names);
  }
  TRY(store_->Flush());
  TRY(AddClaims(contents_.own_directory(), claims));
  TRY(SyncStoreDirectory(contents_.own_directory()));
  return log_.Change(header_.id, [&](Transaction& transaction) -> Status {
    TRY(RequireSameSession(transaction, header_));
    for (const record::SessionChanged& changed : batch) TRY(transaction.Append(changed));
    return {};
  });
}

}  // namespace paddock
