#pragma once

#include <map>
#include <set>
#include <string>

#include "events/src/log/store.h"
#include "events/src/sqlite/connection.h"
#include "events/src/sqlite/presence.h"

namespace paddock::sqlite {

// The store's reads and writes as SQL, within a transaction that the caller has begun.
class Tables final : public Writer {
 public:
  Tables(Connection& connection, std::string_view file, const Presence& presence,
         const WriteScope& scope = {});

  Result<Chain> Describe(std::string_view session) const override;
  Status Scan(std::string_view session, const Query& query, const Visitor& visit) const override;
  Result<std::vector<std::string>> List(std::string_view after, std::int64_t limit,
                                        const Tags& tags) const override;
  Result<std::vector<EventAddress>> Find(std::string_view tag) const override;
  Status ScanTags(std::string_view session, const TagVisitor& visit) const override;
  Status ScanInOrder(LogPlace from, const Tags& tags, const PlaceVisitor& visit) const override;
  Result<ChainState> StateOfChain(std::int64_t chain) const override;
  Result<OpenWrites> ListOpenWrites() const override { return OpenWrites(); }
  Result<Cursor> CursorHere() const override;
  Result<std::vector<SessionChange>> ChangesSince(const Cursor& cursor) const override;
  Status ScanTimes(const TimeVisitor& visit) const override;
  Result<std::int64_t> BytesOf(std::string_view session) const override;
  Result<LogTotals> Totals() const override;
  Result<std::int64_t> CountOfType(std::string_view type) const override;
  Result<std::int64_t> CountTagged(std::string_view tag) const override;
  std::int64_t Now() const override { return now_; }
  bool IsPresent(std::string_view presence) const override { return presence_.IsHeld(presence); }

  Status Claim(std::string_view session) override;
  Status Upgrade() override;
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

 private:
  struct SessionRow {
    std::int64_t id = 0;
    bool sealed = false;
  };

  Result<SessionRow> Lookup(std::string_view session) const;
  Status RequireClaimed(std::string_view session) const;
  Result<SessionRow> LookupToChange(std::string_view session) const;
  Status RequireUnused(std::string_view session) const;
  Rows Select(std::int64_t session, const Query& query) const;
  void Insert(std::int64_t session, std::int64_t seq, std::int64_t time, std::string_view type,
              std::string_view data, std::string_view hash);

  Connection& connection_;
  std::string_view file_;
  const Presence& presence_;
  const std::int64_t now_;
  // SQLite has one writer at a time. The scope is held to all the same, for the stores that do not.
  std::set<std::string, std::less<>> claimed_;
  mutable std::map<std::string, SessionRow, std::less<>> looked_up_;
};

}  // namespace paddock::sqlite
