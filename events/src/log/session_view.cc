#include "events/src/log/session_view.h"

#include "events/src/base/fail.h"

namespace paddock {

Result<std::optional<Event>> SessionView::Last(Query query) const {
  std::optional<Event> last;
  query.newest_first = true;
  TRY(Scan(query, [&](Event& event) {
    last = std::move(event);
    return false;
  }));
  return last;
}

Result<std::vector<Event>> SessionView::All(const Query& query) const {
  std::vector<Event> events;
  TRY(Scan(query, [&](Event& event) {
    events.push_back(std::move(event));
    return true;
  }));
  return events;
}

Result<Event> SessionView::At(std::int64_t seq) const {
  std::optional<Event> event = TRY(Last({.from = seq, .to = seq}));
  if (event) return *std::move(event);
  return Fail(Code::kCorruptLog, "event ", seq, " is missing; run `paddock verify`");
}

Status SessionView::Scan(const Query& query, const Visitor& visit) const {
  Query bounded = query;
  bounded.to = std::min(query.to, last_);
  return snapshot_.Scan(id_, bounded, visit);
}

}  // namespace paddock
