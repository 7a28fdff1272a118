// Reads of one session. Those across sessions are in reader_across.cc.
#include "events/src/postgres/reader.h"

#include <algorithm>
#include <utility>

#include "events/src/base/fail.h"
#include "events/src/base/utf8.h"
#include "events/src/postgres/values.h"

namespace paddock::postgres {
namespace {

constexpr size_t kCheckedOnEachTrip = 16;
constexpr size_t kLoadedAtOnce = 64;
constexpr size_t kSnapshotBytes = size_t{16} << 20U;
constexpr size_t kPageBytes = size_t{1} << 20U;
constexpr int kMostPageRows = 4096;

SharedEvent EventFrom(const ResultRows& rows, int row, int first) {
  return std::make_shared<const Event>(rows.Integer(row, first), rows.Integer(row, first + 1),
                                       std::string(rows.Text(row, first + 2)),
                                       std::string(rows.Text(row, first + 3)),
                                       std::string(rows.Text(row, first + 4)));
}

// Reads one session's rows of paddock.outline, from `row` on, and moves `row` past them.
SharedImage ImageFrom(const ResultRows& rows, int& row) {
  enum Column { kName, kPart, kSeq, kTime, kType, kData, kHash, kBefore };
  auto image = std::make_shared<SessionImage>();
  image->id = rows.Integer(row, kTime);
  image->version = rows.Integer(row, kData);
  image->chain = {rows.Integer(row, kSeq), std::string(rows.Text(row, kHash)),
                  rows.Text(row, kType) == "sealed"};
  bool every_type = false;
  for (++row; row < rows.size() && rows.Text(row, kPart) != "session"; ++row) {
    const std::string_view part = rows.Text(row, kPart);
    const std::string_view name = rows.Text(row, kType);
    if (part == "types") {
      every_type = true;
    } else if (part == "tag") {
      image->Learn(SelectionKey({}, name), {}, {});
    } else if (rows.IsNull(row, kData)) {
      image->Learn(SelectionKey(name), {.low = rows.Integer(row, kSeq) + 1}, {});
    } else if (!name.empty()) {
      const SharedEvent last = EventFrom(rows, row, kSeq);
      const SeqRange range =
          rows.IsNull(row, kBefore) ? SeqRange() : SeqRange{.low = rows.Integer(row, kBefore) + 1};
      image->Learn(SelectionKey(name), range, {&last, 1});
    }
  }
  image->has_every_type = every_type;
  return image;
}

tl::unexpected<Error> Overtaken() {
  return Fail(Code::kStorage, "another writer changed the log meanwhile");
}

}  // namespace

bool SeenSession::HoldsIn(const SessionImage& newer) const {
  const auto unchanged = [&](const std::string& type) {
    return newer.LacksSince(type, image->chain.events);
  };
  return !used || (!whole && newer.id == image->id && newer.chain.events >= image->chain.events &&
                   std::ranges::all_of(types, unchanged));
}

tl::unexpected<Error> ImageReader::NoSuchSession(std::string_view session) const {
  return Fail(Code::kNotFound, "no session \"", FirstChars(session, 200), "\" in ",
              source_.server.shown(), "; `paddock session list` shows those there are");
}

Result<TripResults> ImageReader::Trip(std::vector<SqlStatement> statements,
                                      std::vector<std::string> about) const {
  TRY(health_);
  if (conflicted_) return Overtaken();
  std::set<std::string> names(about.begin(), about.end());
  if (cache_ == nullptr) {
    std::erase_if(names, [&](const std::string& name) { return seen_.contains(name); });
  } else if (seen_.size() <= kCheckedOnEachTrip) {
    for (const auto& [name, known] : seen_) names.insert(name);
  }
  // It comes last, so that it vouches for the others even where each has a snapshot of its own.
  if (!names.empty()) {
    std::vector<std::int64_t> versions;
    for (const std::string& name : names) {
      const auto known = seen_.find(name);
      versions.push_back(known == seen_.end() ? -1 : known->second.image->version);
    }
    statements.push_back({"SELECT * FROM paddock.outline($1, $2, $3)",
                          {ArrayOf(names), ArrayOf(versions), ArrayOf(source_.usual_tags)}});
  }
  Result<TripResults> results =
      held_ != nullptr
          ? held_->Run(std::move(statements))
          : ServerTransaction(source_.server, {.lane = lane_}).Commit(std::move(statements));
  if (!results) health_ = tl::unexpected(results.error());
  if (!results || names.empty()) {
    confirmed_ = seen_.empty();
    return results;
  }
  const ResultRows& outlines = results->back();
  for (int row = 0; row < outlines.size();) {
    const std::string name(outlines.Text(row, 0));
    Adopt(name, ImageFrom(outlines, row));
  }
  confirmed_ = names.size() == seen_.size();
  if (conflicted_) return Overtaken();
  return results;
}

Result<ResultRows> ImageReader::Ask(SqlStatement statement) const {
  const TripResults results = TRY(Trip({std::move(statement)}));
  return results.front();
}

void ImageReader::Adopt(const std::string& session, SharedImage image) const {
  SeenSession& known = seen_[session];
  if (known.image && !known.HoldsIn(*image)) conflicted_ = true;
  if (cache_ != nullptr) cache_->Offer(session, image, known.image ? known.image->version : 0);
  loaded_bytes_ += image->bytes();
  known.image = std::move(image);
}

void ImageReader::Expect(std::vector<std::string> sessions) const {
  expected_ = std::move(sessions);
  next_expected_ = 0;
}

Result<SeenSession*> ImageReader::Load(std::string_view session) const {
  TRY(health_);
  if (conflicted_) return Overtaken();
  // What comes from a snapshot can be dropped at any time, and read again.
  if (cache_ == nullptr && loaded_bytes_ > kSnapshotBytes) {
    seen_.clear();
    loaded_bytes_ = 0;
  }
  if (const auto known = seen_.find(session); known != seen_.end()) return &known->second;
  if (!IsText(session)) return NoSuchSession(session);
  const std::string name(session);
  if (source_.server.log_id().empty()) {
    auto none = std::make_shared<SessionImage>();
    none->id = session == kStoreChain ? 1 : 0;
    return &(seen_[name] = {std::move(none)});
  }
  const auto cached = [&](const std::string& one) {
    SharedImage image = cache_ != nullptr ? cache_->Find(one) : nullptr;
    if (!image) return false;
    seen_[one].image = std::move(image);
    confirmed_ = false;
    return true;
  };
  if (cached(name)) return &seen_[name];

  std::vector<std::string> names = {name};
  if (!expected_.empty() && expected_.front() == name) next_expected_ = 0;
  const auto window = [&] {
    const std::span rest = std::span(expected_).subspan(next_expected_);
    return rest.first(std::min(rest.size(), kLoadedAtOnce));
  };
  if (const auto at = std::ranges::find(window(), name); at != window().end()) {
    next_expected_ += at - window().begin() + 1;
    for (const std::string& one : window()) {
      if (IsText(one) && !seen_.contains(one) && !cached(one)) names.push_back(one);
    }
    next_expected_ += window().size();
  }
  TRY(Trip({}, std::move(names)));
  return &seen_.at(name);
}

Result<SeenSession*> ImageReader::LoadExisting(std::string_view session) const {
  SeenSession* const known = TRY(Load(session));
  known->used = true;
  if (known->image->id == 0) return NoSuchSession(session);
  return known;
}

Result<SharedImage> ImageReader::Whole(std::string_view session) const {
  SeenSession* const known = TRY(LoadExisting(session));
  known->whole = true;
  return known->image;
}

Result<Chain> ImageReader::Describe(std::string_view session) const {
  return Whole(session).map([](const SharedImage& image) { return image->chain; });
}

Status ImageReader::Scan(std::string_view session, const Query& query, const Visitor& visit) const {
  SeenSession* const known = TRY(LoadExisting(session));
  if (!IsText(query.type)) return {};
  const bool reaches_end = query.to >= known->image->chain.events;
  if (!query.tag.empty() || (reaches_end && query.type.empty())) {
    known->whole = true;
  } else if (reaches_end) {
    known->types.emplace(query.type);
  }
  if (query.from >= known->image->chain.events) return {};
  const std::string name(session);
  const auto next = [&](SeqRange range, int rows) { return NextPage(name, query, range, rows); };
  return Walk(query, next, visit);
}

Status ImageReader::ScanStaged(std::int64_t id, const Query& query, const Visitor& visit) const {
  if (!IsText(query.type)) return {};
  const auto next = [&](SeqRange range, int rows) { return FetchPage(id, query, range, rows, {}); };
  return Walk(query, next, visit);
}

Status ImageReader::Walk(const Query& query, const PageSource& next, const Visitor& visit) {
  // A scan from the newest mostly wants one event, and one from the oldest all of them.
  int rows = query.newest_first ? 4 : 256;
  Event copy;
  for (SeqRange rest{query.from, query.to}; rest.low <= rest.high;) {
    Page page = TRY(next(rest, rows));
    if (query.newest_first) std::ranges::reverse(page.events);
    for (const SharedEvent& event : page.events) {
      if (!query.type.empty() && event->type != query.type) continue;
      copy = *event;
      const bool more = TRY(visit(copy));
      if (!more) return {};
    }
    if (page.range.low == rest.low && page.range.high == rest.high) break;
    query.newest_first ? rest.high = page.range.low - 1 : rest.low = page.range.high + 1;
    rows = std::min(rows * 8, kMostPageRows);
  }
  return {};
}

Result<ImageReader::Page> ImageReader::NextPage(const std::string& session, const Query& query,
                                                SeqRange range, int most_rows) const {
  const std::string key = SelectionKey(query.type, query.tag);
  const SeenSession* const before = TRY(LoadExisting(session));
  const std::shared_ptr<const Selection> selection = before->image->Select(key);
  if (const SeqRange* known = selection->RangeAround(query.newest_first ? range.high : range.low)) {
    range = {std::max(range.low, known->low), std::min(range.high, known->high)};
    const std::span<const SharedEvent> events = selection->Within(range);
    return Page{range, {events.begin(), events.end()}};
  }
  Page page = TRY(FetchPage(before->image->id, query, range, most_rows, {session}));
  auto image = std::make_shared<SessionImage>(*seen_.at(session).image);
  image->Learn(key, page.range, page.events);
  if (cache_ != nullptr) cache_->Offer(session, image, image->version);
  loaded_bytes_ += image->Select(key)->bytes;
  seen_.at(session).image = std::move(image);
  return page;
}

Result<ImageReader::Page> ImageReader::FetchPage(std::int64_t id, const Query& query,
                                                 SeqRange range, int most_rows,
                                                 std::vector<std::string> about) const {
  const TripResults results = TRY(
      Trip({{"SELECT seq, time, type, data, hash FROM paddock.page($1, $2, $3, $4, $5, $6, $7, $8)",
             {Cat(id), Cat(query.type), TagKey(query.tag), Cat(range.low), Cat(range.high),
              query.newest_first ? "t" : "f", Cat(most_rows), Cat(kPageBytes)}}},
           std::move(about)));
  const ResultRows& rows = results.front();
  Page page{range};
  size_t bytes = 0;
  for (int row = 0; row < rows.size(); ++row) {
    bytes += page.events.emplace_back(EventFrom(rows, row, 0))->data.size();
  }
  if (rows.size() == most_rows || bytes >= kPageBytes) {
    (query.newest_first ? page.range.low : page.range.high) = page.events.back()->seq;
  }
  if (query.newest_first) std::ranges::reverse(page.events);
  return page;
}

Status ImageReader::Confirm() {
  TRY(health_);
  return confirmed_ || conflicted_ ? Status() : Refresh();
}

Status ImageReader::Refresh() {
  std::vector<std::string> names;
  names.reserve(seen_.size());
  for (const auto& [name, known] : seen_) names.push_back(name);
  const Result<TripResults> results = Trip({}, std::move(names));
  return results || conflicted_ ? health_ : tl::unexpected(results.error());
}

void ImageReader::Restart(ServerTransaction* held) {
  held_ = held;
  for (auto& [name, known] : seen_) known = {std::move(known.image)};
  conflicted_ = false;
  next_expected_ = 0;
  finds_.clear();
  present_.clear();
  cursor_.reset();
  now_.reset();
}

std::int64_t ImageReader::Now() const {
  if (!now_) now_ = source_.server.Now();
  return *now_;
}

}  // namespace paddock::postgres
