#include "engine/src/sessions/feed.h"

#include <atomic>

#include "engine/src/model/redact.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

constexpr size_t kMostEventsPerAppend = 100'000;
constexpr size_t kMostBytesPerRead = size_t{32} << 20U;

Status CheckHostType(std::string_view type) {
  constexpr auto kOurs =
      std::to_array<std::string_view>({"session", "permission", "sandbox", "approval", "tool",
                                       "turn", "policy", "job", "hook", "store"});
  const auto visible = [](char c) { return c > ' ' && c <= '~'; };
  if (type.empty() || type.size() > 128 || !std::ranges::all_of(type, visible)) {
    return Fail(Code::kInvalidArguments, "\"", FirstChars(type, 140),
                "\" cannot be an event's type; use 1 to 128 visible ASCII characters, like "
                "\"chat/message\"");
  }
  if (Contains(kOurs, AsciiLower(type.substr(0, type.find('/'))))) {
    return Fail(Code::kInvalidArguments, "the type \"", type, "\" is in a namespace that is ",
                "Paddock's own (", Join(kOurs), "); choose another, like \"chat/\"");
  }
  return {};
}

Result<std::string> CanonicalData(const HostEvent& event) {
  TRY(CheckHostType(event.type));
  return HostDataToLog(event);
}

// Holds only its place in the log, so a slow reader costs no memory.
class Subscriber : public std::enable_shared_from_this<Subscriber> {
 public:
  Subscriber(const Log& log, Executor strand, std::string session, std::int64_t next,
             std::function<void(const Event&)> on_event)
      : log_(log),
        strand_(std::move(strand)),
        session_(std::move(session)),
        next_(next),
        on_event_(std::move(on_event)) {}

  Watch Start(Watcher& watcher) {
    // What the host holds is the watch, which holds the subscriber.
    Watch watch =
        watcher.Add({.session = session_, .from = next_, .wake = [self = shared_from_this()] {
                       self->Wake();
                     }});
    held_ = watch;
    awake_ = false;
    Wake();
    return watch;
  }

 private:
  void Wake() {
    if (!awake_.exchange(true)) strand_(std::bind_front(&Subscriber::Deliver, shared_from_this()));
  }

  void Deliver() {
    constexpr std::int64_t kBatch = 256;
    awake_ = false;
    const Result<std::vector<Event>> events = ReadEvents(log_, session_, next_, kBatch);
    if (!events || events->empty() || held_.expired()) return;
    Wake();  // For the next batch, and for the rest of this one should the host throw.
    for (const Event& event : *events) {
      if (held_.expired()) return;
      next_ = event.seq + 1;
      on_event_(event);
    }
  }

  const Log& log_;
  const Executor strand_;
  const std::string session_;
  std::int64_t next_;
  const std::function<void(const Event&)> on_event_;
  std::weak_ptr<void> held_;
  std::atomic<bool> awake_ = true;  // Until Start is ready.
};

}  // namespace

Result<std::int64_t> AppendHostEvents(Log& log, const std::string& session,
                                      const std::vector<HostEvent>& events) {
  if (events.empty() || events.size() > kMostEventsPerAppend) {
    return Fail(Code::kInvalidArguments, "append from 1 to ", kMostEventsPerAppend,
                " events at a time");
  }
  std::vector<std::string> data;
  for (const HostEvent& event : events) {
    std::string canonical = TRY(CanonicalData(event));
    data.push_back(std::move(canonical));
  }
  return log.Write({{session}}, [&](Writer& writer) -> Result<std::int64_t> {
    std::int64_t seq = 0;
    for (size_t i = 0; i < events.size(); ++i) {
      seq = TRY(writer.Append(session, events[i].type, data[i]));
    }
    return seq;
  });
}

Result<std::vector<Event>> ReadEvents(const Log& log, const std::string& session, std::int64_t from,
                                      std::int64_t limit) {
  if (from < 0 || limit < 1) {
    return Fail(Code::kInvalidArguments, "`from` counts from 0, and `limit` from 1");
  }
  std::vector<Event> events;
  size_t bytes = 0;
  TRY(log.Read([&](const Snapshot& snapshot) {
    return snapshot.Scan(session, {.from = from}, [&](Event& event) {
      bytes += event.data.size();
      events.push_back(std::move(event));
      return std::ssize(events) < limit && bytes < kMostBytesPerRead;
    });
  }));
  return events;
}

Result<Watch> Subscribe(Log& log, Executor strand, const std::string& session,
                        std::function<void(const Event&)> on_event,
                        std::optional<std::int64_t> from) {
  if (!on_event || from.value_or(0) < 0) {
    return Fail(Code::kInvalidArguments,
                "a subscription needs a callback, and `from` counts from 0");
  }
  const Chain chain = TRY(log.Peek([&](const Snapshot& now) { return now.Describe(session); }));
  return std::make_shared<Subscriber>(log, std::move(strand), session, from.value_or(chain.events),
                                      std::move(on_event))
      ->Start(log.watcher());
}

}  // namespace paddock
