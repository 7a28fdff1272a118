#include "engine/src/runtime/event_pager.h"

#include "events/src/base/fail.h"

namespace paddock {

Result<std::int64_t> LastSeq(const Snapshot& snapshot, const std::string& session,
                             std::optional<std::int64_t> at) {
  const Chain chain = TRY(snapshot.Describe(session));
  if (at && (*at < 0 || *at >= chain.events)) {
    return Fail(Code::kInvalidArguments, "the session \"", session, "\" has no event ", *at,
                "; choose one from 0 to ", chain.events - 1);
  }
  return at.value_or(chain.events - 1);
}

Result<std::vector<Event>> EventPager::NextPage(std::int64_t last) {
  constexpr size_t kPageBytes = size_t{1} << 20U;
  std::vector<Event> page;
  size_t bytes = 0;
  // The last event is read again, to tell this session from a new one with the same id.
  bool same = next_ == 0;
  const auto keep = [&](Event& event) {
    if (!same) return same = event.hash == head_;
    bytes += sizeof event + event.data.size();
    page.push_back(std::move(event));
    return bytes < kPageBytes;
  };
  TRY(log_.Read([&](const Snapshot& snapshot) {
    return snapshot.Scan(session_, {.from = same ? 0 : next_ - 1, .to = last}, keep);
  }));
  if (!same) return Fail(Code::kNotFound, "the session \"", session_, "\" has been deleted");
  return page;
}

Status EventPager::Advance(std::int64_t last, const Sink<Event>& visit) {
  while (next_ <= last) {
    const std::vector<Event> page = TRY(NextPage(last));
    if (page.empty()) break;
    for (const Event& event : page) TRY(visit(event));
    next_ = page.back().seq + 1;
    head_ = page.back().hash;
  }
  return {};
}

Status VisitEvents(const Log& log, const std::string& session, std::optional<std::int64_t> at,
                   const Progress& progress, const Sink<Event>& visit) {
  std::int64_t last = 0;
  TRY(log.Read([&](const Snapshot& snapshot) -> Status {
    last = TRY(LastSeq(snapshot, session, at));
    return {};
  }));
  ProgressMeter meter(progress);
  meter.Expect(last + 1);
  return EventPager(log, session).Advance(last, [&](const Event& event) {
    meter.Advance();
    return visit(event);
  });
}

}  // namespace paddock
