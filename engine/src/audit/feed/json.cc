#include <paddock/audit.h>
#include <paddock/json.h>

#include "events/src/base/codec.h"

namespace paddock {
namespace {

// Without its closing brace. Data that was tampered with could otherwise pass for further events.
std::string FeedEventMembers(const FeedEvent& fed) {
  const Event& event = fed.event;
  const bool sound = Fields().Read(event.data);
  const std::string json =
      sound ? ToJson(event) : ToJson(Event{event.seq, event.time, event.type, "{}", event.hash});
  return Cat(R"({"session":)", Quoted(fed.session), ',',
             std::string_view(json).substr(1, json.size() - 2),
             sound ? "" : R"(,"malformed":)" + Quoted(event.data));
}

}  // namespace

std::string ToJson(const FeedEvent& event) {
  return Cat(FeedEventMembers(event), R"(,"cursor":)", Quoted(event.cursor), '}');
}

std::string ToJson(const FeedPage& page) {
  std::string json = R"({"events":[)";
  for (const FeedEvent& event : page.events)
    json.append(&event == page.events.data() ? "" : ",").append(FeedEventMembers(event)) += '}';
  return json.append(R"(],"cursor":)").append(Quoted(page.cursor)) += '}';
}

}  // namespace paddock
