// The store's reads, served from images where it can and from the server where it must.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "events/src/postgres/image.h"
#include "events/src/postgres/server.h"

namespace paddock::postgres {

// Where the reads of one store go.
struct ReadSource {
  LogServer& server;
  const Tags& usual_tags;  // StoreOptions::usual_tags.
};

// A session, and how much of it a body has relied on.
struct SeenSession {
  bool HoldsIn(const SessionImage& newer) const;

  SharedImage image;
  bool used = false;            // Its existence, and the events that it had.
  std::set<std::string> types;  // Also that it has no more events of these types.
  bool whole = false;           // Also that it has not changed at all.
};

// Not thread-safe. It works in one of two ways:
// - Within a snapshot on the server, it reads only from that.
// - With a cache, it starts from images that may be out of date, and each of its round trips
//   replaces those. If that overturns something that the body has read, it has a conflict: reads
//   fail until Restart. Only Confirm or a commit shows that what was read is true.
class ImageReader final : public Snapshot {
 public:
  ImageReader(ReadSource source, ServerTransaction& snapshot) : source_(source), held_(&snapshot) {}
  ImageReader(ReadSource source, ImageCache& cache, PoolLane lane)
      : source_(source), cache_(&cache), lane_(lane) {}

  Result<Chain> Describe(std::string_view session) const override;
  Status Scan(std::string_view session, const Query& query, const Visitor& visit) const override;
  Result<std::vector<std::string>> List(std::string_view after, std::int64_t limit,
                                        const Tags& tags) const override;
  Result<std::vector<EventAddress>> Find(std::string_view tag) const override;
  Status ScanTags(std::string_view session, const TagVisitor& visit) const override;
  Status ScanInOrder(LogPlace from, const Tags& tags, const PlaceVisitor& visit) const override;
  Result<ChainState> StateOfChain(std::int64_t chain) const override;
  Result<OpenWrites> ListOpenWrites() const override;
  Result<Cursor> CursorHere() const override;
  Result<std::vector<SessionChange>> ChangesSince(const Cursor& cursor) const override;
  Status ScanTimes(const TimeVisitor& visit) const override;
  Result<std::int64_t> BytesOf(std::string_view session) const override;
  Result<LogTotals> Totals() const override;
  Result<std::int64_t> CountOfType(std::string_view type) const override;
  Result<std::int64_t> CountTagged(std::string_view tag) const override;
  std::int64_t Now() const override;
  bool IsPresent(std::string_view presence) const override;

  // The session, on all of which the body now relies.
  [[nodiscard]] Result<SharedImage> Whole(std::string_view session) const;
  // For a session that has no name yet, and so no image.
  [[nodiscard]] Status ScanStaged(std::int64_t id, const Query& query, const Visitor& visit) const;
  [[nodiscard]] Status ScanTagsOf(std::int64_t id, const TagVisitor& visit) const;
  tl::unexpected<Error> NoSuchSession(std::string_view session) const;
  // These are likely to be read, in this order, so one round trip may load many.
  void Expect(std::vector<std::string> sessions) const;

  // Has the server confirm what was read, unless the last round trip has.
  [[nodiscard]] Status Confirm();
  // For another run of the body. Its round trips go through `held`, if there is one.
  void Restart(ServerTransaction* held);
  // Brings every image up to date.
  [[nodiscard]] Status Refresh();

  bool conflicted() const { return conflicted_; }
  // A failed round trip, which the body may have overlooked.
  const Status& health() const { return health_; }
  const std::map<std::string, SeenSession, std::less<>>& seen() const { return seen_; }
  // What Find gave, as paddock.write checks it.
  const std::map<std::string, std::string>& finds() const { return finds_; }

 private:
  struct Page {
    SeqRange range;
    std::vector<SharedEvent> events;  // In the order of seq.
  };
  // Gives the part of `range` that is nearest to the end at which the query starts.
  using PageSource = std::function<Result<Page>(SeqRange range, int most_rows)>;

  Result<SeenSession*> Load(std::string_view session) const;
  Result<SeenSession*> LoadExisting(std::string_view session) const;
  Result<Page> NextPage(const std::string& session, const Query& query, SeqRange range,
                        int most_rows) const;
  Result<Page> FetchPage(std::int64_t id, const Query& query, SeqRange range, int most_rows,
                         std::vector<std::string> about) const;
  static Status Walk(const Query& query, const PageSource& next, const Visitor& visit);
  // One round trip, which also loads or checks the sessions `about`, and if they are few all
  // others.
  Result<TripResults> Trip(std::vector<SqlStatement> statements,
                           std::vector<std::string> about = {}) const;
  Result<ResultRows> Ask(SqlStatement statement) const;
  void Adopt(const std::string& session, SharedImage image) const;

  const ReadSource source_;
  ImageCache* const cache_ = nullptr;
  const PoolLane lane_ = PoolLane::kShort;
  ServerTransaction* held_ = nullptr;

  mutable std::map<std::string, SeenSession, std::less<>> seen_;
  mutable size_t loaded_bytes_ = 0;
  mutable std::vector<std::string> expected_;
  mutable size_t next_expected_ = 0;
  mutable bool confirmed_ = true;  // The last round trip checked every image.
  mutable bool conflicted_ = false;
  mutable Status health_;
  mutable std::map<std::string, std::string> finds_;
  mutable std::map<std::string, bool, std::less<>> present_;
  mutable std::optional<Cursor> cursor_;
  mutable std::optional<std::int64_t> now_;
};

}  // namespace paddock::postgres
