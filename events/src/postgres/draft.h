// A write's changes, kept in memory until one statement commits them.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>

#include "events/src/postgres/reader.h"

namespace paddock::postgres {

// What a write has to hold, as for paddock.lock.
struct LockSet {
  void Add(const LockSet& more);
  bool Covers(const LockSet& other) const;
  SqlStatement Take() const;

  std::set<std::string> changed;
  std::set<std::string> seen;
  bool alone = false;
};

// One run of a write's body. It reads through `reader`, with its own changes laid over that.
class Draft final : public Writer {
 public:
  Draft(const ImageReader& reader, const WriteScope& scope)
      : reader_(reader), claimed_(scope.changes.begin(), scope.changes.end()) {}

  Result<Chain> Describe(std::string_view session) const override;
  Status Scan(std::string_view session, const Query& query, const Visitor& visit) const override;
  Result<std::vector<std::string>> List(std::string_view after, std::int64_t limit,
                                        const Tags& tags) const override {
    return reader_.List(after, limit, tags);
  }
  Result<std::vector<EventAddress>> Find(std::string_view tag) const override;
  Status ScanTags(std::string_view session, const TagVisitor& visit) const override;
  Status ScanInOrder(LogPlace from, const Tags& tags, const PlaceVisitor& visit) const override {
    return reader_.ScanInOrder(from, tags, visit);
  }
  Result<ChainState> StateOfChain(std::int64_t chain) const override {
    return reader_.StateOfChain(chain);
  }
  Result<OpenWrites> ListOpenWrites() const override { return reader_.ListOpenWrites(); }
  Result<Cursor> CursorHere() const override { return reader_.CursorHere(); }
  Result<std::vector<SessionChange>> ChangesSince(const Cursor& cursor) const override {
    return reader_.ChangesSince(cursor);
  }
  Status ScanTimes(const TimeVisitor& visit) const override { return reader_.ScanTimes(visit); }
  Result<std::int64_t> BytesOf(std::string_view session) const override {
    return reader_.BytesOf(session);
  }
  Result<LogTotals> Totals() const override { return reader_.Totals(); }
  Result<std::int64_t> CountOfType(std::string_view type) const override {
    return reader_.CountOfType(type);
  }
  Result<std::int64_t> CountTagged(std::string_view tag) const override {
    return reader_.CountTagged(tag);
  }
  std::int64_t Now() const override { return reader_.Now(); }
  bool IsPresent(std::string_view presence) const override { return reader_.IsPresent(presence); }

  Status Claim(std::string_view session) override;
  Status Upgrade() override { return {}; }  // No release that ignores features can open this store.
  Status Create(std::string_view session) override;
  Result<std::int64_t> Append(std::string_view session, std::string_view type,
                              std::string_view data) override;
  Status Tag(std::string_view session, const TagRow& row) override;
  Status Untag(std::string_view session, const TagRow& row) override;
  Result<StagedSession> Stage() override;
  Status Copy(StagedSession staged, const Event& event) override;
  Status Publish(StagedSession staged, std::string_view session, bool sealed) override;
  Status Discard(StagedSession staged) override;
  Status Delete(std::string_view session) override;

  // Gives the session a new version, which fails every commit that was made for the old one.
  [[nodiscard]] Status Touch(std::string_view session);
  void DropChanges();

  // The sessions that it changes, staged ones included, and the rows that it adds or removes.
  size_t size() const;
  LockSet Locks() const;
  // Whether it leaves a session staged, or publishes one that was.
  bool Stages() const;
  // The call of paddock.write.
  SqlStatement Commit(std::string_view fence, std::string_view stager, std::int64_t version,
                      bool alone) const;
  // After that has succeeded.
  void Remember(ImageCache& cache, std::int64_t version) const;

 private:
  struct Change {
    enum class Was { kAbsent, kStaged, kNamed };

    SharedEvent Own(std::int64_t seq) const;
    std::string_view Becomes() const;

    std::int64_t id = 0;
    Was was = Was::kAbsent;
    std::string name;  // Empty while it is staged.
    bool deleted = false;
    Chain chain;
    std::vector<SharedEvent> events;
    std::map<std::pair<std::string, std::int64_t>, bool> tags;  // Whether it is added or removed.
  };

  // Null if this write has not changed it.
  Result<const Change*> Changed(std::string_view session) const;
  Result<Change*> ToChange(std::string_view session);
  Change& ToStage(StagedSession staged);
  Status RequireClaimed(std::string_view session) const;
  Status RequireUnused(std::string_view session) const;
  Status ScanStored(const Change& change, const Query& query, const Visitor& visit) const;
  // The events that the query selects and that ScanStored does not know of.
  Result<std::vector<SharedEvent>> Added(const Change& change, const Query& query) const;

  const ImageReader& reader_;
  std::set<std::string, std::less<>> claimed_;
  std::deque<Change> changes_;
  std::map<std::string, Change*, std::less<>> named_;
};

}  // namespace paddock::postgres
