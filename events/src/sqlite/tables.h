#pragma once

#include <map>
#include <string>

#include "events/src/log/store.h"
#include "events/src/sqlite/connection.h"

namespace paddock::sqlite {

// The store's reads and writes as SQL, within a transaction that the caller has begun.
class Tables final : public Writer {
 public:
  // `presence` is noted as the holder of what this stages.
  Tables(Connection& connection, std::string_view file, std::string_view presence)
      : connection_(connection), file_(file), presence_(presence) {}

  Result<Chain> Describe(std::string_view session) const override;
  Status Scan(std::string_view session, const Query& query, const Visitor& visit) const override;
  Result<std::vector<std::string>> List(std::string_view after, std::int64_t limit,
                                        const Tags& tags) const override;
  Result<std::vector<EventAddress>> Find(std::string_view tag) const override;
  Result<std::int64_t> Position() const override;
  Result<std::vector<Change>> ChangesSince(std::int64_t position) const override;
  Status ScanTimes(const TimeVisitor& visit) const override;

  Status Create(std::string_view session) override;
  Result<std::int64_t> Append(std::string_view session, std::string_view type,
                              std::string_view data, const Tags& tags) override;
  Status Untag(std::string_view session, std::string_view tag, std::int64_t seq) override;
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
  Status RequireUnused(std::string_view session) const;
  Rows Select(std::int64_t session, const Query& query) const;
  void Insert(std::int64_t session, std::int64_t seq, std::int64_t time, std::string_view type,
              std::string_view data, std::string_view hash);

  Connection& connection_;
  std::string_view file_;
  std::string_view presence_;
  mutable std::map<std::string, SessionRow, std::less<>> looked_up_;
};

}  // namespace paddock::sqlite
