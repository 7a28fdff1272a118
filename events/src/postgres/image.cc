#include "events/src/postgres/image.h"

#include <algorithm>

#include "events/src/base/strings.h"

namespace paddock::postgres {
namespace {

constexpr size_t kCacheBytes = size_t{64} << 20U;
constexpr size_t kImageBytes = size_t{512} << 10U;
constexpr size_t kOverheadBytes = 256;  // Of an event or a selection, roughly.
constexpr std::ptrdiff_t kTagsPerImage = 24;
constexpr size_t kSelectionsPerImage = 128;
constexpr std::ptrdiff_t kAppendedKept = 8;

bool IsTagKey(std::string_view key) { return key.starts_with('#'); }
std::int64_t SeqOfShared(const SharedEvent& event) { return event->seq; }

void AddRange(std::vector<SeqRange>& ranges, SeqRange added) {
  std::erase_if(ranges, [&](const SeqRange& range) {
    const bool apart = (range.high < added.low && range.high + 1 < added.low) ||
                       (added.high < range.low && added.high + 1 < range.low);
    if (!apart) added = {std::min(added.low, range.low), std::max(added.high, range.high)};
    return !apart;
  });
  ranges.insert(std::ranges::lower_bound(ranges, added.low, {}, &SeqRange::low), added);
}

}  // namespace

std::string SelectionKey(std::string_view type, std::string_view tag) {
  if (!tag.empty()) return Cat('#', tag);
  return type.empty() ? "" : Cat(':', type);
}

const SeqRange* Selection::RangeAround(std::int64_t seq) const {
  const auto range = std::ranges::lower_bound(known, seq, {}, &SeqRange::high);
  return range != known.end() && range->low <= seq ? &*range : nullptr;
}

std::span<const SharedEvent> Selection::Within(SeqRange range) const {
  return {std::ranges::lower_bound(events, range.low, {}, SeqOfShared),
          std::ranges::upper_bound(events, range.high, {}, SeqOfShared)};
}

std::shared_ptr<const Selection> SessionImage::Select(std::string_view key) const {
  if (const auto found = selections_.find(key); found != selections_.end()) return found->second;
  const bool empty = IsTagKey(key) ? has_every_tag : !key.empty() && has_every_type;
  return std::make_shared<Selection>(empty ? Selection{.known = {SeqRange()}} : Selection());
}

bool SessionImage::LacksSince(std::string_view type, std::int64_t seq) const {
  const std::shared_ptr<const Selection> selection = Select(SelectionKey(type));
  const SeqRange* const range = selection->RangeAround(seq);
  return range != nullptr && range->high == kEndOfLog && selection->Within({.low = seq}).empty();
}

size_t SessionImage::bytes() const {
  size_t sum = kOverheadBytes;
  for (const auto& [key, selection] : selections_) {
    sum += kOverheadBytes + key.size() + selection->bytes;
  }
  return sum;
}

void SessionImage::Learn(const std::string& key, SeqRange range,
                         std::span<const SharedEvent> events) {
  Selection next = *Select(key);
  const auto place =
      next.events.erase(std::ranges::lower_bound(next.events, range.low, {}, SeqOfShared),
                        std::ranges::upper_bound(next.events, range.high, {}, SeqOfShared));
  next.events.insert(place, events.begin(), events.end());
  AddRange(next.known, range);
  next.bytes = next.known.size() * sizeof range;
  for (const SharedEvent& event : next.events) next.bytes += kOverheadBytes + event->data.size();
  next.changed = ++changes_;
  selections_[key] = std::make_shared<Selection>(std::move(next));
  Trim();
}

void SessionImage::Forget(const std::string& key) {
  if (IsTagKey(key)) {
    has_every_tag = false;
    selections_.erase(key);
  } else {
    selections_[key] = std::make_shared<Selection>();
  }
}

void SessionImage::Append(const SharedEvent& event) {
  chain.events = event->seq + 1;
  chain.head = event->hash;
  for (const std::string& key : {SelectionKey({}), SelectionKey(event->type)}) {
    const std::shared_ptr<const Selection> before = Select(key);
    const SeqRange* const range = before->RangeAround(event->seq);
    if (range == nullptr) continue;
    // Calls look at the last few of a type, however many there are.
    const std::span<const SharedEvent> tail = before->Within(*range);
    const auto kept = tail.last(std::min<size_t>(tail.size(), kAppendedKept - 1));
    std::vector<SharedEvent> events(kept.begin(), kept.end());
    events.push_back(event);
    if (kept.size() < tail.size()) Forget(key);
    Learn(key, {kept.size() < tail.size() ? kept.front()->seq : range->low, range->high}, events);
  }
}

void SessionImage::Trim() {
  const auto is_tag = [](const auto& entry) { return IsTagKey(entry.first); };
  if (std::ranges::count_if(selections_, is_tag) > kTagsPerImage) {
    const auto age = [&](const auto& entry) {
      return std::pair(!is_tag(entry), entry.second->changed);
    };
    Forget(std::string(std::ranges::min_element(selections_, {}, age)->first));
  }
  if (selections_.size() > kSelectionsPerImage) {
    selections_.clear();
    has_every_type = has_every_tag = false;
  }
  const auto size = [](const auto& entry) { return entry.second->bytes; };
  while (bytes() > kImageBytes) {
    const auto largest = std::ranges::max_element(selections_, {}, size);
    if (largest->second->bytes == 0) break;
    Forget(std::string(largest->first));
  }
}

SharedImage ImageCache::Find(const std::string& session) {
  const std::scoped_lock lock(mutex_);
  const auto found = index_.find(session);
  if (found == index_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->image;
}

void ImageCache::Put(const std::string& session, SharedImage image) {
  const std::scoped_lock lock(mutex_);
  Replace(session, std::move(image));
}

void ImageCache::Offer(const std::string& session, SharedImage image, std::int64_t replaces) {
  const std::scoped_lock lock(mutex_);
  const auto found = index_.find(session);
  if (found == index_.end() || found->second->image->version == replaces) {
    Replace(session, std::move(image));
  }
}

void ImageCache::Replace(const std::string& session, SharedImage image) {
  const auto drop = [this](std::list<Entry>::iterator entry) {
    bytes_ -= entry->bytes;
    index_.erase(entry->session);
    entries_.erase(entry);
  };
  if (const auto found = index_.find(session); found != index_.end()) drop(found->second);
  if (!image || image->id == 0) return;
  const size_t bytes = image->bytes();
  entries_.push_front({session, std::move(image), bytes});
  index_[session] = entries_.begin();
  bytes_ += bytes;
  while (bytes_ > kCacheBytes) drop(std::prev(entries_.end()));
}

}  // namespace paddock::postgres
