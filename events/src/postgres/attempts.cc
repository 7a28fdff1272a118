#include "events/src/postgres/attempts.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "events/src/base/fail.h"
#include "events/src/postgres/values.h"

namespace paddock::postgres {
namespace {

// A body runs this often without locks, then as often under the locks that it has needed so far,
// and then alone, where nothing can overtake it.
constexpr int kTriesOfEachKind = 2;
// A reader's caller may be slow to take what it is given. The snapshot holds up only the vacuum.
constexpr Millis kReaderIdleLimit{600'000};

PoolLane LaneOf(const WriteScope& scope) {
  return scope.priority == Priority::kStop ? PoolLane::kStop : PoolLane::kShort;
}

}  // namespace

// This process's writes to one session take turns, since all but one would only run again. Nothing
// else rests on that, so the wait is bounded, and for a stop it is short.
class Attempts::Turn {
 public:
  Turn(Attempts& owner, const WriteScope& scope) : owner_(owner), sessions_(scope.changes) {
    const auto taken = [&](const std::string& one) { return owner.being_written_.contains(one); };
    std::unique_lock lock(owner.mutex_);
    owner.turn_ended_.wait_for(lock, scope.priority == Priority::kStop ? Millis(200) : Millis(5000),
                               [&] { return std::ranges::none_of(sessions_, taken); });
    owner.being_written_.insert(sessions_.begin(), sessions_.end());
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    const std::scoped_lock lock(owner_.mutex_);
    for (const std::string& one : sessions_) {
      owner_.being_written_.erase(owner_.being_written_.find(one));
    }
    owner_.turn_ended_.notify_all();
  }

 private:
  Attempts& owner_;
  const std::vector<std::string>& sessions_;
};

Status Attempts::Read(const std::function<Status(const Snapshot&)>& body) {
  ServerTransaction snapshot(server_,
                             {.lane = PoolLane::kLongRead, .idle_limit = kReaderIdleLimit});
  const ImageReader reader({server_, usual_tags_}, snapshot);
  const Status status = body(reader);
  return reader.health() ? status : reader.health();
}

Status Attempts::Peek(const std::function<Status(const Snapshot&)>& body) {
  ImageReader reader({server_, usual_tags_}, cache_, PoolLane::kShort);
  for (int tries = 0; tries <= kTriesOfEachKind; ++tries, reader.Restart(nullptr)) {
    Status status = body(reader);
    TRY(reader.Confirm());
    if (!reader.conflicted()) return status;
  }
  return Read(body);
}

Status Attempts::Write(const WriteScope& scope, const std::function<Status(Writer&)>& body) {
  const Turn turn(*this, scope);
  const PoolLane lane = LaneOf(scope);
  ImageReader reader({server_, usual_tags_}, cache_, lane);
  std::vector<std::string> expected = scope.changes;
  expected.insert(expected.end(), scope.relies_on.begin(), scope.relies_on.end());
  reader.Expect(std::move(expected));
  LockSet needed;
  for (const std::string& session : scope.changes) {
    if (IsText(session)) needed.Add({.changed = {session}});
  }
  for (int tries = 0; tries < 4 * kTriesOfEachKind; ++tries) {
    std::optional<ServerTransaction> locked;
    const bool stale = tries > 0 && !reader.conflicted();  // The commit found it out.
    if (tries >= kTriesOfEachKind && leases_ != nullptr) {
      needed.alone = needed.alone || tries >= 2 * kTriesOfEachKind;
      locked.emplace(server_, TransactionOptions{lane, true, kStatementLimit, idle_limit_});
      TRY(locked->Run({needed.Take()}));
    }
    reader.Restart(locked ? &*locked : nullptr);
    if (stale || locked) TRY(reader.Refresh());

    Draft draft(reader, scope);
    Status status = body(draft);
    status ? TouchDoubtful(scope, draft) : draft.DropChanges();
    TRY(reader.health());
    const LockSet locks = draft.Locks();
    // To take more locks out of their order would risk a deadlock.
    const bool held = !locked || needed.Covers(locks);
    needed.Add(locks);
    if (reader.conflicted() || !held) continue;

    if (leases_ == nullptr || (draft.size() == 0 && reader.finds().empty())) {
      TRY(reader.Confirm());
      if (reader.conflicted()) continue;
      return draft.size() == 0 ? status : server_.NotWritable();
    }
    const bool done = TRY(locked ? Commit(scope, draft, needed.alone, &*locked)
                                 : Commit(scope, draft, locks.alone, nullptr));
    if (done) return status;
  }
  return Fail(Code::kStorage, "the log ", server_.shown(),
              " kept changing under a write; try again");
}

Result<bool> Attempts::Commit(const WriteScope& scope, const Draft& draft, bool alone,
                              ServerTransaction* locked) {
  std::shared_ptr<const Lease> stager;
  if (draft.Stages()) stager = TRY(leases_->Take());
  const std::int64_t version = RandomKey();
  const auto send = [&](ServerTransaction& transaction) {
    std::vector<SqlStatement> statements;
    statements.push_back(draft.Commit(scope.lease ? scope.lease->name() : "",
                                      stager ? stager->name() : "", version, alone));
    return transaction.Commit(std::move(statements));
  };
  const TransactionOptions options{LaneOf(scope), true, kStatementLimit + Millis(draft.size() / 5),
                                   idle_limit_};
  ServerTransaction own(server_, options);
  ServerTransaction& first = locked != nullptr ? *locked : own;
  Result<TripResults> results = send(first);
  // The server knows a write that it has already made, so sending it again is reading back.
  if (first.unanswered()) {
    ServerTransaction second(server_, options);
    results = send(second);
  }
  const std::string_view verdict = results ? results->front().Text(0, 0) : "";
  if (verdict == "conflict") return false;
  if (verdict == "fenced") {
    leases_->End(*scope.lease);
    return Fail(Code::kStorage, "this engine's lease on the log ", server_.shown(),
                " ran out, so the write was refused; try again");
  }
  if (results) draft.Remember(cache_, version);

  const LockSet locks = draft.Locks();
  const std::scoped_lock lock(mutex_);
  for (const std::string& session : locks.changed) {
    if (results) {
      doubtful_.erase(session);
    } else if (first.unanswered()) {
      doubtful_.insert(session);
    }
  }
  return results.map([](const TripResults&) { return true; });
}

// So a write that finds no trace of a failed commit also makes sure that none will appear.
void Attempts::TouchDoubtful(const WriteScope& scope, Draft& draft) {
  for (const std::string& session : scope.changes) {
    std::unique_lock lock(mutex_);
    if (!doubtful_.contains(session)) continue;
    lock.unlock();
    std::ignore = draft.Touch(session);  // It may not exist.
  }
}

}  // namespace paddock::postgres
