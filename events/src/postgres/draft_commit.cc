// A draft as the server takes it, and as the cache then has it.
#include <algorithm>
#include <array>

#include "events/src/base/crypto.h"
#include "events/src/postgres/draft.h"
#include "events/src/postgres/values.h"

namespace paddock::postgres {

void LockSet::Add(const LockSet& more) {
  // The server has room for only so many locks.
  constexpr size_t kMostLocks = 48;
  changed.insert(more.changed.begin(), more.changed.end());
  seen.insert(more.seen.begin(), more.seen.end());
  seen.insert(changed.begin(), changed.end());
  alone =
      alone || more.alone || changed.contains(std::string(kStoreChain)) || seen.size() > kMostLocks;
}

bool LockSet::Covers(const LockSet& other) const {
  return alone || (!other.alone && std::ranges::includes(changed, other.changed) &&
                   std::ranges::includes(seen, other.seen));
}

SqlStatement LockSet::Take() const {
  return {"SELECT paddock.lock($1, $2, $3)", {ArrayOf(changed), ArrayOf(seen), alone ? "t" : "f"}};
}

std::string_view Draft::Change::Becomes() const {
  if (deleted) return "deleted";
  if (name.empty()) return "staged";
  return chain.sealed ? "sealed" : "open";
}

size_t Draft::size() const {
  size_t rows = changes_.size();
  for (const Change& change : changes_) rows += change.events.size() + change.tags.size();
  return rows;
}

bool Draft::Stages() const {
  return std::ranges::any_of(changes_, [](const Change& change) {
    return !change.deleted && (change.name.empty() || change.was == Change::Was::kStaged);
  });
}

LockSet Draft::Locks() const {
  LockSet named;
  for (const auto& [name, change] : named_) named.changed.insert(name);
  for (const auto& [name, known] : reader_.seen()) {
    if (known.used) named.seen.insert(name);
  }
  LockSet locks;
  locks.Add(named);
  return locks;
}

SqlStatement Draft::Commit(std::string_view fence, std::string_view stager, std::int64_t version,
                           bool alone) const {
  constexpr std::array kWas = {"absent", "staged", "named"};
  std::vector<std::string> seen;
  for (const auto& [name, known] : reader_.seen()) {
    if (!known.used) continue;
    const SessionImage& image = *known.image;
    seen.push_back(RowOf(name, image.version, image.id, image.chain.events, image.chain.head,
                         known.whole ? "" : ArrayOf(known.types)));
  }
  std::vector<std::string> finds;
  for (const auto& [tag, digest] : reader_.finds()) finds.push_back(RowOf(tag, digest));
  std::vector<std::string> changes;
  std::vector<std::string> events;
  std::vector<std::string> tags;
  for (const Change& change : changes_) {
    changes.push_back(RowOf(change.id, change.name, kWas.at(static_cast<size_t>(change.was)),
                            change.Becomes(),
                            change.events.empty() ? "" : Cat(change.events.front()->seq)));
    for (const SharedEvent& event : change.events) {
      events.push_back(
          RowOf(change.id, event->seq, event->time, event->type, event->data, event->hash));
    }
    for (const auto& [row, kept] : change.tags) {
      const std::string key = TagKey(row.first);
      tags.push_back(RowOf(change.id, key, row.second, key == row.first ? "" : Base64(row.first),
                           kept ? "t" : "f"));
    }
  }
  return {"SELECT paddock.write($1, $2, $3, $4, $5, $6, $7, $8, $9)",
          {Cat(fence), Cat(stager), Cat(version), alone ? "t" : "f", ArrayOf(seen), ArrayOf(finds),
           ArrayOf(changes), ArrayOf(events), ArrayOf(tags)}};
}

void Draft::Remember(ImageCache& cache, std::int64_t version) const {
  constexpr size_t kMostRows = 64;  // Beyond this it is quicker to load the image again.
  for (const auto& [name, change] : named_) {
    if (change->deleted || change->was == Change::Was::kStaged ||
        change->events.size() + change->tags.size() > kMostRows) {
      cache.Put(name, nullptr);
      continue;
    }
    auto image = std::make_shared<SessionImage>();
    if (change->was == Change::Was::kNamed) {
      *image = *reader_.seen().at(name).image;
    } else {
      image->has_every_type = image->has_every_tag = true;
    }
    for (const SharedEvent& event : change->events) image->Append(event);
    for (const auto& [row, kept] : change->tags) {
      const auto& [tag, seq] = row;
      const std::string key = SelectionKey({}, tag);
      if (image->Select(key)->RangeAround(seq) == nullptr) continue;
      const SharedEvent event = change->Own(seq);
      kept && !event ? image->Forget(key) : image->Learn(key, {seq, seq}, {&event, kept ? 1U : 0U});
    }
    image->id = change->id;
    image->version = version;
    image->chain = change->chain;
    cache.Put(name, std::move(image));
  }
}

}  // namespace paddock::postgres
