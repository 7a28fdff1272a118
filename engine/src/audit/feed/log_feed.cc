#include "engine/src/audit/feed/log_feed.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>

#include "engine/src/audit/feed/cursor.h"
#include "engine/src/model/tags.h"
#include "engine/src/operator/selection.h"
#include "events/src/log/open.h"

namespace paddock {
namespace {

Tags TagsOfLabels(const Labels& labels) {
  Tags tags;
  for (const auto& [key, value] : labels) tags.push_back(LabelTag(key, value));
  return tags;
}

// 0 if the store's chain has no such event.
Result<std::int64_t> MarkOfRecord(const Snapshot& snapshot, std::int64_t seq) {
  const auto event = TRY(SessionView(snapshot, kStoreChain).Last({.from = seq, .to = seq}));
  return event ? MarkOf(event->hash) : 0;
}

// Whether the log still has what the reader has had. An event may go only with its whole chain.
Result<bool> StillHolds(const Snapshot& snapshot, const FeedCursor& cursor) {
  if (cursor.last_chain == 0) return true;
  const std::int64_t record = TRY(MarkOfRecord(snapshot, cursor.records - 1));
  if (record != cursor.record_mark) return false;
  std::optional<bool> same;
  TRY(snapshot.ScanInOrder(cursor.last, {}, [&](const PlacedEvent& found) {
    if (found.place == cursor.last) same = MarkOf(found.event.hash) == cursor.last_mark;
    return false;
  }));
  if (same) return *same;
  const ChainState state = TRY(snapshot.StateOfChain(cursor.last_chain));
  return state == ChainState::kGone;
}

// Reads one page from one snapshot. What the reader is owed comes first, since in its own chain it
// lies before all that is new.
class FeedPager {
 public:
  FeedPager(const Snapshot& snapshot, const FeedQuery& query, FeedCursor cursor)
      : snapshot_(snapshot), query_(query), cursor_(std::move(cursor)) {}

  Result<FeedPage> Read() {
    TRY(CheckCursor());
    const OpenWrites open = TRY(snapshot_.ListOpenWrites());
    open_ = {open.txns.begin(), open.txns.end()};
    open_from_ = open.from;
    for (const auto& [chain, span] : std::map(cursor_.staged)) TRY(ReadPublished(chain, span));
    for (const auto& [txn, position] : std::map(cursor_.open)) TRY(ReadCommitted({txn, position}));
    TRY(ReadNew());
    page_.cursor = cursor_.Text();
    return std::move(page_);
  }

 private:
  Status CheckCursor() {
    const std::int64_t origin = TRY(MarkOfRecord(snapshot_, 0));
    if (cursor_.origin_mark != 0 && cursor_.origin_mark != origin) {
      return Fail(Code::kInvalidArguments,
                  "the cursor is another log's; check --home and --store, or leave the cursor out "
                  "to start from the beginning");
    }
    cursor_.origin_mark = origin;
    const bool holds = TRY(StillHolds(snapshot_, cursor_));
    if (holds) return {};
    return Fail(Code::kInvalidArguments,
                "the cursor is stale: the log no longer has all that came before it, as after a "
                "backup was restored; go on from an earlier cursor, or leave it out to start from "
                "the beginning");
  }

  Status ReadPublished(std::int64_t chain, const FeedCursor::Span& span) {
    if (full()) return {};
    const ChainState state = TRY(snapshot_.StateOfChain(chain));
    if (state == ChainState::kGone) cursor_.staged.erase(chain);
    if (state != ChainState::kNamed) return {};
    return snapshot_.ScanInOrder(span.first, tags_, [&](PlacedEvent& placed) {
      const bool more = placed.place < span.last;
      cursor_.staged[chain].first = placed.place.next();
      if (!more) cursor_.staged.erase(chain);
      if (placed.chain == chain && placed.place <= span.last) Take(placed);
      return more && !full();
    });
  }

  Status ReadCommitted(LogPlace from) {
    if (full() || open_.contains(from.txn) || from.txn >= open_from_) return {};
    TRY(snapshot_.ScanInOrder(from, tags_, [&](PlacedEvent& placed) {
      if (placed.place.txn != from.txn) return false;
      cursor_.open[from.txn] = placed.place.next().position;
      Take(placed);
      return !full();
    }));
    if (!full()) cursor_.open.erase(from.txn);
    return {};
  }

  Status ReadNew() {
    if (full()) return {};
    return snapshot_.ScanInOrder(cursor_.last.next(), tags_, [&](PlacedEvent& placed) {
      if (placed.place.txn >= open_from_) return false;
      for (auto passed = open_.upper_bound(cursor_.last.txn);
           passed != open_.end() && *passed < placed.place.txn; ++passed) {
        cursor_.open[*passed] = 0;
      }
      cursor_.last = placed.place;
      cursor_.last_chain = placed.chain;
      cursor_.last_mark = MarkOf(placed.event.hash);
      Take(placed);
      return !full();
    });
  }

  // The cursor has been moved past it.
  void Take(PlacedEvent& placed) {
    if (placed.state == ChainState::kStaged) {
      const auto owed = cursor_.staged.try_emplace(placed.chain, placed.place, placed.place).first;
      owed->second.last = placed.place;
    }
    if (placed.chain == kStoreChainId) {
      cursor_.records = placed.event.seq + 1;
      cursor_.record_mark = MarkOf(placed.event.hash);
    }
    if (placed.session.empty()) return;
    constexpr size_t kBytesAroundData = 256;
    bytes_ += placed.event.data.size() + kBytesAroundData;
    page_.events.push_back({std::move(placed.session), std::move(placed.event), cursor_.Text()});
  }

  bool full() const {
    constexpr size_t kMostPageBytes = size_t{4} << 20U;
    return std::ssize(page_.events) >= query_.limit || bytes_ >= kMostPageBytes;
  }

  const Snapshot& snapshot_;
  const FeedQuery& query_;
  const Tags tags_ = TagsOfLabels(query_.labels);
  FeedCursor cursor_;
  std::set<std::int64_t> open_;
  std::int64_t open_from_ = 0;
  FeedPage page_;
  size_t bytes_ = 0;
};

Result<FeedPage> ReadFeedPage(const Log& log, const FeedQuery& query) {
  if (query.limit < 1) return Fail(Code::kInvalidArguments, "`limit` counts from 1");
  const FeedCursor cursor = TRY(query.cursor ? FeedCursor::Parse(*query.cursor) : FeedCursor());
  return log.Read(
      [&](const Snapshot& snapshot) { return FeedPager(snapshot, query, cursor).Read(); });
}

void PauseFeed(const std::stop_token& stop, int milliseconds) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::milliseconds(milliseconds),
                                         [] { return false; });
}

Result<bool> HasAnyEvent(const Log& log) {
  const FeedPage first = TRY(ReadFeedPage(log, {.limit = 1}));
  return !first.events.empty();
}

// A store that found no log never sees the one that is made later, so this may open another.
Result<std::shared_ptr<const Log>> AwaitFirstEvent(const Log& log, const fs::path& directory,
                                                   const std::string& url,
                                                   const std::stop_token& stop) {
  EngineOptions options;
  options.log = [&log](Severity severity, std::string_view message) {
    log.Warn(severity, std::string(message));
  };
  std::shared_ptr<const Log> found;
  while (!stop.stop_requested()) {
    const bool sees_it = TRY(HasAnyEvent(log));
    if (sees_it) break;
    if (found) return found;
    PauseFeed(stop, 250);
    std::shared_ptr<Store> store = TRY(
        OpenStore(directory, {.create = false, .read_only = true, .log = options.log, .url = url}));
    found = std::make_shared<Log>(std::move(store), Diagnostics(options));
    const bool made = TRY(HasAnyEvent(*found));
    if (!made) found.reset();
  }
  return log.shared_from_this();
}

}  // namespace

Result<FeedPage> ReadFeed(const Log& log, const FeedQuery& query) {
  FeedPage page = TRY(ReadFeedPage(log, query));
  if (!page.events.empty() || query.labels.empty()) return page;
  // A mistyped label would otherwise move the cursor past everything, without a word.
  TRY(log.Read(
      [&](const Snapshot& snapshot) { return SessionsLabelled(snapshot, query.labels, 1); }));
  return page;
}

Status FollowFeed(const Log& log, const fs::path& directory, const std::string& url,
                  FeedQuery query, const std::stop_token& stop, const Sink<FeedPage>& sink) {
  // The labels are checked once, since their sessions may be deleted and others made.
  Result<FeedPage> page = TRY(ReadFeed(log, query));
  const std::shared_ptr<const Log> source = TRY(AwaitFirstEvent(log, directory, url, stop));
  for (bool store_down = false; !stop.stop_requested(); page = ReadFeedPage(*source, query)) {
    TRY(log.store());  // Closing the engine ends this, whichever store it reads.
    if (page) {
      query.cursor = page->cursor;
      if (page->events.empty()) PauseFeed(stop, 100);
      if (!page->events.empty()) TRY(sink(*page));
    } else {
      if (page.error().code != Code::kStorage || source->lost())
        return tl::unexpected(page.error());
      if (!store_down)
        log.Warn(Severity::kWarning, Cat("waiting for the log: ", page.error().message));
      PauseFeed(stop, 500);
    }
    store_down = !page;
  }
  return {};
}

}  // namespace paddock
