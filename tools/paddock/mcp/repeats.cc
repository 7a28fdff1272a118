#include "tools/paddock/mcp/repeats.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"
#include "tools/paddock/display/times.h"
#include "tools/paddock/mcp/wire.h"

namespace paddock::cli::mcp {

Repeats::Key Repeats::KeyOf(const std::string& session, const CallRequest& call) {
  return {session, call.tool, std::hash<std::string>()(call.arguments)};
}

Result<std::string> Repeats::CallId(const Session& session, const CallRequest& call) {
  const std::scoped_lock lock(mutex_);
  if (!known_sessions_.contains(session.id())) {
    TRY(Recover(session));
    known_sessions_.insert(session.id());
  }
  std::erase_if(waiting_,
                [now = NowMs()](const auto& entry) { return entry.second.expires_at <= now; });
  const auto found = waiting_.find(KeyOf(session.id(), call));
  return found == waiting_.end() ? RandomHex(kSecretNameBytes) : found->second.call_id;
}

void Repeats::Remember(const CallRequest& call, const Ask& ask) {
  const std::scoped_lock lock(mutex_);
  waiting_[KeyOf(ask.session, call)] = {call.call_id, ask.expires_at};
}

void Repeats::Forget(const Session& session, const CallRequest& call) {
  const std::scoped_lock lock(mutex_);
  const auto found = waiting_.find(KeyOf(session.id(), call));
  if (found != waiting_.end() && found->second.call_id == call.call_id) waiting_.erase(found);
}

// Finds what an earlier server left waiting. The log has arguments with their secrets masked, so
// the repeat of a call that held one is not recognised, and asks afresh.
Status Repeats::Recover(const Session& session) {
  constexpr std::int64_t kRecentEvents = 1000;
  const SessionInfo info = TRY(session.Info());
  const std::vector<Event> events =
      TRY(session.Events(std::max<std::int64_t>(0, info.events - kRecentEvents), kRecentEvents));
  for (const Event& event : events) {
    const bool asked = event.type == "approval/asked";
    if (!asked && event.type != "tool/start" && event.type != "tool/result") continue;
    const json data = json::parse(event.data, nullptr, /*allow_exceptions=*/false);
    const std::string call_id = Text(data, "call_id");
    if (const json& expires_at = Member(data, "expires_at"); asked && expires_at.is_number()) {
      const CallRequest call{.tool = Text(data, "tool"),
                             .arguments = Dump(Member(data, "arguments"))};
      waiting_[KeyOf(session.id(), call)] = {call_id, expires_at.get<std::int64_t>()};
    } else {
      std::erase_if(waiting_, [&](const auto& entry) { return entry.second.call_id == call_id; });
    }
  }
  return {};
}

}  // namespace paddock::cli::mcp
