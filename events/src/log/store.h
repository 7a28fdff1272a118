// Where sessions' events are kept. Knows nothing of what an event means, and its users know
// nothing of how it keeps them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/event.h>
#include <paddock/result.h>

#include "events/src/log/order.h"

namespace paddock {

class Lease;

// The store's own chain, which records what happens to sessions. It is read and appended to like
// a session, always exists, and is not listed.
inline constexpr std::string_view kStoreChain = "$store";

inline constexpr std::int64_t kEndOfLog = std::numeric_limits<std::int64_t>::max();

// A tag is an index entry for an event, which lets a reader find the event without a scan. Tags
// are not hashed, exported or copied. One that starts with "@" can be looked up across sessions.
using Tags = std::vector<std::string>;

struct TagRow {
  std::string tag;
  std::int64_t seq = 0;

  bool operator==(const TagRow&) const = default;
};

// Selects events of one session. Every selection is served by an index.
struct Query {
  std::string_view type;  // Empty: any.
  std::string_view tag;   // Empty: any.
  std::int64_t from = 0;  // The range of seq, both ends included.
  std::int64_t to = kEndOfLog;
  bool newest_first = false;
};

// Returns whether to go on. It may take the event's strings, and may read from the same snapshot.
using Visitor = std::function<Result<bool>(Event& event)>;

using TagVisitor = std::function<Status(const TagRow& row)>;
using TimeVisitor = std::function<void(std::string_view session, std::int64_t time)>;

struct Chain {
  std::int64_t events = 0;
  std::string head;     // The last hash. Empty if there are no events.
  bool sealed = false;  // It takes no more events.
};

struct EventAddress {
  std::string session;
  std::int64_t seq = 0;
};

// Stands for all that had been committed at some moment. Only its own store can read it.
using Cursor = std::string;

struct SessionChange {
  std::string session;
  std::string type;
  std::int64_t first_seq = 0;
};

// The size of a whole log.
struct LogTotals {
  std::int64_t sessions = 0;
  std::int64_t events = 0;  // Those of the store's own chain too.
  std::int64_t bytes = 0;   // Of its storage, with indexes and unused room.
};

// One consistent state of the store. Valid only within the Read or Write that gave it.
class Snapshot {
 public:
  virtual ~Snapshot() = default;

  // kNotFound if there is no such session. So for each method that names one.
  [[nodiscard]] virtual Result<Chain> Describe(std::string_view session) const = 0;
  [[nodiscard]] virtual Status Scan(std::string_view session, const Query& query,
                                    const Visitor& visit) const = 0;

  // Up to `limit` sessions, oldest first, that came after the session `after` (if not empty) and
  // hold each of the "@" tags.
  [[nodiscard]] virtual Result<std::vector<std::string>> List(std::string_view after = {},
                                                              std::int64_t limit = kEndOfLog,
                                                              const Tags& tags = {}) const = 0;

  // The events of all sessions that have an "@" tag, in the order of their commits.
  [[nodiscard]] virtual Result<std::vector<EventAddress>> Find(std::string_view tag) const = 0;

  [[nodiscard]] virtual Status ScanTags(std::string_view session,
                                        const TagVisitor& visit) const = 0;

  // Every stored event at or after `from`, in the order of their places. `tags` select the sessions
  // that hold each of them. A Writer need not see its own changes in these three.
  [[nodiscard]] virtual Status ScanInOrder(LogPlace from, const Tags& tags,
                                           const PlaceVisitor& visit) const = 0;
  [[nodiscard]] virtual Result<ChainState> StateOfChain(std::int64_t chain) const = 0;
  [[nodiscard]] virtual Result<OpenWrites> ListOpenWrites() const = 0;

  [[nodiscard]] virtual Result<Cursor> CursorHere() const = 0;
  // Which sessions have gained events of which types since `cursor`. It may repeat earlier ones.
  // A cursor that is seen to be another log's, or from a lost future, is kInvalidArguments.
  [[nodiscard]] virtual Result<std::vector<SessionChange>> ChangesSince(
      const Cursor& cursor) const = 0;

  // The session and time of every event, in the order of their commits.
  [[nodiscard]] virtual Status ScanTimes(const TimeVisitor& visit) const = 0;

  // The length of a session's types, data and hashes together.
  [[nodiscard]] virtual Result<std::int64_t> BytesOf(std::string_view session) const = 0;
  // These read only indexes, but look at every session. A Writer need not see its own changes.
  [[nodiscard]] virtual Result<LogTotals> Totals() const = 0;
  [[nodiscard]] virtual Result<std::int64_t> CountOfType(std::string_view type) const = 0;
  [[nodiscard]] virtual Result<std::int64_t> CountTagged(std::string_view tag) const = 0;

  // The store's clock, which stands still within one Read or Write.
  virtual std::int64_t Now() const = 0;
  // Whether the store of this name (Store::presence) is still open, or its lease has yet to run out
  // on the store's clock. Errs towards true, and once false stays false.
  virtual bool IsPresent(std::string_view presence) const = 0;
};

// A session that no reader sees yet.
enum class StagedSession : std::int64_t {};

// A snapshot that sees its own changes. What it read of sessions, and what Find gave, still holds
// when it commits. List, ScanTimes and the cursor promise neither. Changing a session that is
// outside its WriteScope is an error.
class Writer : public Snapshot {
 public:
  // Adds to WriteScope::changes, for a session that the body has only just learnt of. Claim it
  // before reading it.
  [[nodiscard]] virtual Status Claim(std::string_view session) = 0;

  // Brings the store to the newest format, after which release 1.0 can no longer write to it.
  [[nodiscard]] virtual Status Upgrade() = 0;

  // An empty session, or kAlreadyExists.
  [[nodiscard]] virtual Status Create(std::string_view session) = 0;
  // Gives the event its seq, time and hash, and returns the seq. `data` is canonical JSON. A sealed
  // session is kSessionLocked.
  [[nodiscard]] virtual Result<std::int64_t> Append(std::string_view session, std::string_view type,
                                                    std::string_view data) = 0;
  // Neither minds if there is nothing to do.
  [[nodiscard]] virtual Status Tag(std::string_view session, const TagRow& row) = 0;
  [[nodiscard]] virtual Status Untag(std::string_view session, const TagRow& row) = 0;

  // A long history is copied in many short writes, so that other writers get their turn, and
  // appears all at once. Copy takes events as they are, in the order of seq.
  [[nodiscard]] virtual Result<StagedSession> Stage() = 0;
  [[nodiscard]] virtual Status Copy(StagedSession staged, const Event& event) = 0;
  [[nodiscard]] virtual Status Publish(StagedSession staged, std::string_view session,
                                       bool sealed) = 0;

  // These put a session out of sight at once, and leave the rest to Store::Purge.
  [[nodiscard]] virtual Status Discard(StagedSession staged) = 0;
  [[nodiscard]] virtual Status Delete(std::string_view session) = 0;
};

// kStop is for a write that ends something: a cancel, a lock, a deletion, or the end of a call.
// The store keeps room for those when it has none for others.
enum class Priority { kNormal, kStop };

// The sessions that a write depends on. A store may run writes at once whose scopes allow it.
struct WriteScope {
  std::vector<std::string> changes;
  std::vector<std::string> relies_on;  // It only reads these.
  Priority priority = Priority::kNormal;
  // Set for a write that starts or ends something which runs under this lease. Unless the server
  // finds the lease still present when it commits, the write fails and the lease is ended.
  std::shared_ptr<const Lease> lease;
};

// What would let a command reach a store's server, or log in to it.
struct ServerAccess {
  std::vector<std::uint16_t> ports;
  std::vector<std::filesystem::path> files;  // Sockets, password and service files, client keys.
};

// What a purge has left of the sessions that it erased, in storage that no query reaches.
enum class Remains {
  kNothing,
  kStrayCopies,  // Perhaps some pieces, which only Compact removes.
  kText,         // It could not finish for now. A later Purge goes on.
};

// Thread-safe, and safe to share with other processes. Failures are kStorage or kCorruptLog.
class Store {
 public:
  virtual ~Store() = default;

  // Neither waits for writers nor holds them up.
  [[nodiscard]] virtual Status Read(const std::function<Status(const Snapshot&)>& body) = 0;

  // A short Read, which spares a server most round trips. `body` may first be run on what this
  // process remembers, so only its last run counts. List, Find and the cursor may be older than
  // what it reads after them. Nothing that is to check the log may use it.
  [[nodiscard]] virtual Status Peek(const std::function<Status(const Snapshot&)>& body) {
    return Read(body);
  }

  // Runs `body`, perhaps on another caller's thread, and after a conflict perhaps again from the
  // start. Only its last run counts, so it must leave nothing changed that the next would see. Its
  // changes are durable when Write succeeds. If `body` fails none is kept; if the commit fails they
  // may or may not have been. `body` must not call Write.
  //
  // So kStorage after `body` has succeeded is an unknown outcome. A store that loses the reply to a
  // commit reads back, and runs `body` again only once it knows that nothing was kept. If it cannot
  // find out it fails, and that commit must then not land after a later successful Write of this
  // store with the same session in `changes`, even one that appends nothing.
  [[nodiscard]] virtual Status Write(const WriteScope& scope,
                                     const std::function<Status(Writer&)>& body) = 0;

  // Erases deleted sessions, and staged ones whose process is gone, and gives the space back.
  // Works in short writes, and needs no free space.
  [[nodiscard]] virtual Result<Remains> Purge() = 0;

  // Purges, and rewrites the storage so that nothing remains. Writers wait meanwhile. Returns the
  // new size in bytes.
  [[nodiscard]] virtual Result<std::int64_t> Compact() = 0;

  // What is wrong with the storage itself, such as a damaged page or a missing trigger.
  [[nodiscard]] virtual Result<std::vector<std::string>> CheckStorage() = 0;
  // Mends as much of that as can be made again from the events, bar the tags. Returns whether
  // there was any.
  [[nodiscard]] virtual Result<bool> RepairStorage() = 0;

  // Fails if the log has been copied to a server, and so takes no more writes. Writes nothing.
  [[nodiscard]] virtual Status CheckNotMoved() { return {}; }

  // Whether the log was removed or replaced under this store, after which every use fails.
  virtual bool lost() const = 0;

  // A name for this open store, which is present until it closes or its process dies. With leases
  // it is the name of the last one, or empty before the first. It never waits.
  virtual std::string presence() const = 0;

  // A live lease, which the store renews from now on. If the last has ended it asks the server for
  // one under a new name. Null for a store whose presence cannot run out.
  [[nodiscard]] virtual Result<std::shared_ptr<const Lease>> TakeLease() { return nullptr; }

  // The engine is closing. From now on a server that has been silent for a second is given up on,
  // by the uses that already wait for it and by all later ones.
  virtual void Hurry() {}

  virtual ServerAccess access() const { return {}; }

  // A secret that is the same for all who open this store, and is in no event.
  virtual const std::string& salt() const = 0;
};

}  // namespace paddock
