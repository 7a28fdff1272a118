#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <tuple>

#include <paddock/session.h>

namespace paddock::cli::mcp {

// The calls that were left waiting for an answer. MCP has no idempotency key, so a call with the
// same session, tool and arguments as one of these is taken for its resend. Thread-safe.
class Repeats {
 public:
  // The id of the waiting call that `call` repeats, or else a fresh one.
  [[nodiscard]] Result<std::string> CallId(const Session& session, const CallRequest& call);

  // Notes that `call` waits on `ask`.
  void Remember(const CallRequest& call, const Ask& ask);
  // Notes that `call` has ended, so that the next one like it is a new call.
  void Forget(const Session& session, const CallRequest& call);

 private:
  // Arguments can be large, so only a hash is kept. The engine refuses a resend whose arguments
  // differ, so a collision cannot run anything.
  using Key = std::tuple<std::string, std::string, std::size_t>;
  struct Waiting {
    std::string call_id;
    std::int64_t expires_at = 0;
  };

  static Key KeyOf(const std::string& session, const CallRequest& call);
  [[nodiscard]] Status Recover(const Session& session);

  std::mutex mutex_;
  std::set<std::string> known_sessions_;
  std::map<Key, Waiting> waiting_;
};

}  // namespace paddock::cli::mcp
