// What this process knows of sessions, so that most reads need not ask the server.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "events/src/log/store.h"

namespace paddock::postgres {

using SharedEvent = std::shared_ptr<const Event>;

// Both ends are included.
struct SeqRange {
  std::int64_t low = std::numeric_limits<std::int64_t>::min();
  std::int64_t high = kEndOfLog;
};

// Names a selection of a session's events: those with a tag, or else of a type, or else all.
std::string SelectionKey(std::string_view type, std::string_view tag = {});

// What is known of one selection: within the ranges `known` it is exactly `events`.
struct Selection {
  const SeqRange* RangeAround(std::int64_t seq) const;
  std::span<const SharedEvent> Within(SeqRange range) const;

  std::vector<SeqRange> known;      // In order, and apart.
  std::vector<SharedEvent> events;  // In order.
  size_t bytes = 0;
  std::uint64_t changed = 0;  // Higher is later.
};

// A part of one version of a session, of bounded size. All that it says is true of that version.
// Copies are cheap.
class SessionImage {
 public:
  std::shared_ptr<const Selection> Select(std::string_view key) const;
  // Whether it is known to have no event of `type` from `seq` on.
  bool LacksSince(std::string_view type, std::int64_t seq) const;
  size_t bytes() const;

  // Within `range` the selection is exactly `events`. This may make it forget something else.
  void Learn(const std::string& key, SeqRange range, std::span<const SharedEvent> events);
  void Forget(const std::string& key);
  // The next version has this event too.
  void Append(const SharedEvent& event);

  std::int64_t id = 0;  // 0, like the version, if there is no such session.
  std::int64_t version = 0;
  Chain chain;
  // Whether a type, or a tag, that it has no selection for is on no event.
  bool has_every_type = false;
  bool has_every_tag = false;

 private:
  void Trim();

  std::map<std::string, std::shared_ptr<const Selection>, std::less<>> selections_;
  std::uint64_t changes_ = 0;
};
using SharedImage = std::shared_ptr<const SessionImage>;

// The images that were used last. Any may be out of date. Thread-safe.
class ImageCache {
 public:
  SharedImage Find(const std::string& session);
  void Put(const std::string& session, SharedImage image);
  // Puts it unless the image here is of a third version, which is then likely the newest.
  void Offer(const std::string& session, SharedImage image, std::int64_t replaces);

 private:
  struct Entry {
    std::string session;
    SharedImage image;
    size_t bytes = 0;
  };

  void Replace(const std::string& session, SharedImage image);

  std::mutex mutex_;
  std::list<Entry> entries_;  // The last used first.
  std::unordered_map<std::string, std::list<Entry>::iterator> index_;
  size_t bytes_ = 0;
};

}  // namespace paddock::postgres
