#include "engine/src/history/collection.h"

#include <cstring>
#include <map>

#include "engine/src/history/snapshot.h"
#include "events/src/base/io.h"

namespace paddock {
namespace {

// A session beyond these starts afresh, and does not learn what others changed while it was idle.
constexpr size_t kMostIdleSnapshots = 32;

// What a content is worth: nothing, the time of its last use, or one of these two.
constexpr std::int64_t kWorthOfThisTurn = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kWorthOfPresentFile = kWorthOfThisTurn - 1;

class Collector {
 public:
  Collector(LockedStore& store, const CollectionGoal& goal) : store_(store), goal_(goal) {}

  Status Run() {
    std::ignore = store_.Incoming();
    TRY(FindSessions());
    TRY(FindObjects());
    for (const StoredSession& session : sessions_) TRY(Appraise(session));
    for (const auto& [inode, snapshot] : snapshots_) TRY(Appraise(snapshot));
    const std::int64_t cutoff = Condemn();
    for (const StoredSession& session : sessions_) TRY(GiveUp(session, cutoff));
    TRY(DropLatest(/*all=*/cutoff >= kWorthOfPresentFile));
    TRY(VisitStoreDirectory(objects_, [&](const char* name) {
      const StoredObject* const object = Find(PackDigest(name));
      if (object != nullptr && object->condemned) ::unlink((objects_ / name).c_str());
    }));
    store_.Recount(total_);
    return {};
  }

 private:
  struct StoredSession {
    fs::path directory;
    std::int64_t used = 0;  // When it last compared, or kWorthOfPresentFile if it is at work.
  };
  struct StoredSnapshot {
    fs::path file;
    std::int64_t worth = 0;
    std::int64_t cost = 0;
  };
  struct StoredObject {
    std::uint64_t key = 0;
    std::int64_t worth = 0;
    std::uint32_t blocks = 0;
    bool condemned = false;

    std::int64_t cost() const { return CostOnDisk(1) * blocks; }
  };

  static std::uint64_t KeyOf(const DigestBytes& digest) {
    std::uint64_t key = 0;
    std::memcpy(&key, digest.data(), sizeof key);
    return key;
  }

  StoredObject* Find(const DigestBytes& digest) {
    const auto found = std::ranges::lower_bound(all_, KeyOf(digest), {}, &StoredObject::key);
    return found != all_.end() && found->key == KeyOf(digest) ? &*found : nullptr;
  }

  void Raise(const DigestBytes& digest, std::int64_t worth) {
    if (StoredObject* const object = Find(digest)) object->worth = std::max(object->worth, worth);
  }

  Status FindSessions() {
    const std::vector<std::string> names = TRY(ListStoreDirectory(store_.path() / "sessions"));
    for (const std::string& name : names) {
      StoredSession session{store_.path() / "sessions" / name, 1};
      const std::vector<std::string> runs = TRY(ListStoreDirectory(session.directory / "runs"));
      if (struct stat status{}; session.directory == goal_.session || !runs.empty() ||
                                ::stat((session.directory / "next").c_str(), &status) == 0) {
        session.used = kWorthOfPresentFile;
      } else if (::stat((session.directory / "compared").c_str(), &status) == 0) {
        session.used = (status.st_mtim.tv_sec * 1000) + (status.st_mtim.tv_nsec / 1'000'000);
      }
      sessions_.push_back(std::move(session));
    }
    std::ranges::sort(sessions_, std::greater(), &StoredSession::used);
    size_t idle = 0;
    for (const StoredSession& session : sessions_) {
      for (const char* name : {"seen", "next"}) {
        const fs::path file = session.directory / name;
        struct stat status{};
        if (::stat(file.c_str(), &status) != 0 || snapshots_.contains(status.st_ino)) continue;
        if (session.used != kWorthOfPresentFile && ++idle > kMostIdleSnapshots) {
          ::unlink(file.c_str());
          continue;
        }
        snapshots_[status.st_ino] = {file, session.used, CostOnDisk(status.st_size)};
      }
    }
    return {};
  }

  Status FindObjects() {
    TRY(VisitStoreDirectory(objects_, [&](const char* name) {
      struct stat status{};
      ::stat((objects_ / name).c_str(), &status);
      const auto blocks = static_cast<std::uint32_t>(CostOnDisk(status.st_size) / CostOnDisk(1));
      all_.push_back({.key = KeyOf(PackDigest(name)), .blocks = blocks});
    }));
    std::ranges::sort(all_, {}, &StoredObject::key);
    return {};
  }

  // Gives the worth of each of a session's claims in turn, which never falls.
  auto ClaimAppraiser(const StoredSession& session) const {
    return [this, own = session.directory == goal_.session,
            worth = std::int64_t{1}](const ContentClaim& claim) mutable {
      worth = own && claim.seq >= goal_.turn ? kWorthOfThisTurn : std::max(worth, claim.time);
      return worth;
    };
  }

  Status Appraise(const StoredSession& session) {
    auto worth_of = ClaimAppraiser(session);
    return ScanClaims(session.directory, [&](const ContentClaim& claim) {
      Raise(claim.digest, worth_of(claim));
      return true;
    });
  }

  Status Appraise(const StoredSnapshot& snapshot) {
    SnapshotReader reader(snapshot.file);
    for (; !reader.done(); reader.Next()) Raise(reader.sighting().digest, snapshot.worth);
    return reader.status();
  }

  // Returns the highest worth of what is to go.
  std::int64_t Condemn() {
    std::int64_t objects = 0;
    for (const StoredObject& object : all_) objects += object.cost();
    std::int64_t cutoff = 0;
    const auto total = [&] {
      std::int64_t sum = objects;
      for (const auto& [inode, one] : snapshots_) {
        if (one.worth > cutoff || one.worth == kWorthOfPresentFile) sum += one.cost;
      }
      return sum;
    };
    // Of equals the largest go first, so that the fewest do.
    std::ranges::sort(all_, {},
                      [](const StoredObject& one) { return std::pair(one.worth, -one.cost()); });
    for (StoredObject& object : all_) {
      const bool earlier = object.worth < kWorthOfPresentFile;
      const bool unclaimed = earlier && object.worth <= cutoff;
      if (!unclaimed && total() <= (earlier ? goal_.wish : goal_.limit)) break;
      cutoff = object.worth;
      object.condemned = true;
      objects -= object.cost();
    }
    std::ranges::sort(all_, {}, &StoredObject::key);
    total_ = total();
    return cutoff;
  }

  Status GiveUp(const StoredSession& session, std::int64_t cutoff) const {
    if (cutoff == 0) return {};
    auto worth_of = ClaimAppraiser(session);
    TRY(DropClaims(session.directory,
                   [&](const ContentClaim& claim) { return worth_of(claim) <= cutoff; }));
    if (session.used <= cutoff && session.used != kWorthOfPresentFile)
      ::unlink((session.directory / "seen").c_str());
    return {};
  }

  // A walk trusts that what such a snapshot calls kept is there.
  Status DropLatest(bool all) const {
    const fs::path latest = store_.path() / "latest";
    return VisitStoreDirectory(latest, [&](const char* name) {
      const fs::path file = latest / name;
      struct stat status{};
      if (all || ::stat(file.c_str(), &status) != 0 || status.st_nlink == 1) ::unlink(file.c_str());
    });
  }

  LockedStore& store_;
  const CollectionGoal& goal_;
  const fs::path objects_ = store_.path() / "objects";
  std::vector<StoredSession> sessions_;
  std::map<ino_t, StoredSnapshot> snapshots_;
  std::vector<StoredObject> all_;
  std::int64_t total_ = 0;
};

Status RemoveFromStore(const fs::path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (error) return Fail(Code::kStorage, "cannot remove ", path, ": ", error.message());
  return {};
}

}  // namespace

Status Collect(LockedStore& store, const CollectionGoal& goal) {
  return Collector(store, goal).Run();
}

Status EraseContents(const fs::path& store, const std::vector<std::string>& sessions) {
  // A session's directory is the last thing to go, and so shows that there is work left.
  const auto there = [](const fs::path& path) { return ::access(path.c_str(), F_OK) == 0; };
  if (!there(store)) return {};
  const std::unique_ptr<LockedStore> locked = TRY(LockedStore::Open(store));
  std::vector<std::string> doomed = TRY(ListStoreDirectory(store / "sessions"));
  const size_t others =
      std::erase_if(doomed, [&](const std::string& name) { return !Contains(sessions, name); });
  if (others == 0) return RemoveFromStore(store);
  if (doomed.empty()) return {};
  for (const std::string& name : doomed) {
    for (const char* part : {"claims", "seen", "next", "runs"})
      TRY(RemoveFromStore(store / "sessions" / name / part));
  }
  TRY(Collect(*locked, {}));
  for (const std::string& name : doomed) TRY(RemoveFromStore(store / "sessions" / name));
  return {};
}

Status RequireSameSession(const SessionView& log, const Header& header) {
  const Chain chain = TRY(log.snapshot().Describe(log.id()));
  const SessionPolicy now = TRY(LoadHeaderAndLock(log));
  const fs::path& scratch = now.header.value.site.scratch;
  const bool moved =
      now.header.value.machine != header.machine || now.workspace() != header.site.workspace;
  if (!chain.sealed && !moved && scratch.filename() == header.site.scratch.filename()) return {};
  return Fail(Code::kNotFound, "the session \"", log.id(), "\" has been deleted or moved");
}

Result<std::unique_ptr<LockedStore>> LockStoreOf(const Log& log, const Settings& settings,
                                                 const Header& header,
                                                 const std::stop_token& stop) {
  const Contents contents(log, settings, header);
  std::unique_ptr<LockedStore> store = TRY(LockedStore::Open(contents.store(), stop));
  // An erasure comes after the deletion is logged, and waits for this lock.
  const Status present = log.Read([&](const Snapshot& snapshot) {
    return RequireSameSession(SessionView(snapshot, header.id), header);
  });
  if (!present) ::rmdir(contents.store().c_str());
  TRY(present);
  TRY(MakePrivateDirectories(contents.own_directory() / "runs"));
  return store;
}

Status InheritContents(const Log& log, const Settings& settings, const Header& source,
                       const Header& fork, std::int64_t at) {
  const Contents theirs(log, settings, source);
  const Contents ours(log, settings, fork);
  if (theirs.KeptFrom() > at) return {};
  const bool shared = theirs.store() == ours.store();
  std::unique_ptr<LockedStore> other;
  if (!shared) other = TRY(LockStoreOf(log, settings, source));
  const std::unique_ptr<LockedStore> store = TRY(LockStoreOf(log, settings, fork));
  if (ours.KeptFrom() != kEndOfLog) return {};  // It has begun, and claims are in order.
  std::vector<ContentClaim> claims;
  TRY(ScanClaims(theirs.own_directory(), [&](const ContentClaim& claim) {
    if (claim.seq <= at) claims.push_back(claim);
    return claim.seq <= at;
  }));
  for (const ContentClaim& claim : claims)
    TRY(store->CopyObject(theirs.store() / "objects" / UnpackDigest(claim.digest)));
  TRY(store->Flush());
  return AddClaims(ours.own_directory(), claims);
}

}  // namespace paddock
