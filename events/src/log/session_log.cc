#include "events/src/log/session_log.h"

#include "events/src/base/json.h"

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

Status StoredSession::Scan(const Query& query, const Visitor& visit) const {
  Query bounded = query;
  bounded.to = std::min(query.to, last_);
  return snapshot_.Scan(id_, bounded, visit);
}

Result<std::int64_t> Transaction::Append(std::string_view type, const Json& data,
                                         const Tags& tags) {
  return writer_.Append(id(), type, Dump(data), tags);
}

Result<std::int64_t> Transaction::AppendBy(const Actor& actor, std::string_view type, Json data,
                                           const Tags& tags) {
  data["by"] = actor.by;
  data["uid"] = actor.uid;
  if (!actor.source.empty()) data["source"] = actor.source;
  return Append(type, data, tags);
}

Status Transaction::Untag(std::string_view tag, std::int64_t seq) {
  return writer_.Untag(id(), tag, seq);
}

}  // namespace paddock
