#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include <paddock/engine.h>

#include "events/src/base/fair_queue.h"
#include "tools/paddock/operations/arguments.h"
#include "tools/paddock/rpc/connection.h"
#include "tools/paddock/serve/invocations.h"

namespace paddock::cli {

struct Request {
  MessageId id;
  Arguments arguments;
};

// What the client of `serve` has under way: its calls, tools and subscriptions. Thread-safe. Each
// method replies for itself unless it fails. Close the engine before destroying this.
class Client {
 public:
  Client(const Engine& engine, RpcConnection& connection)
      : engine_(engine), connection_(connection) {}

  // Returns at once, and replies when the call has ended.
  [[nodiscard]] Status Call(const Request& request);
  [[nodiscard]] Status Prepare(const Request& request);

  // Adds a tool whose calls go to the client.
  [[nodiscard]] Status Register(const Request& request);
  Invocations& invocations() { return invocations_; }

  // Calls `then`, now or on another thread, once the session's calls have all been accepted.
  void AfterItsCalls(const std::string& session, std::function<void()> then);

  // Replaces an earlier subscription to the same session. The reply comes before its events.
  [[nodiscard]] Status Subscribe(const Request& request);

  // No event of the session follows the reply.
  [[nodiscard]] Status Unsubscribe(const Request& request);

 private:
  // Calls past these are refused rather than left unread: the answers that would end the open ones
  // may be next in the input.
  static constexpr std::size_t kMaxOpenCalls = 4096;
  static constexpr std::size_t kMaxOpenCallBytes = std::size_t{128} << 20U;

  // Events are sent only while it is open, and under its mutex.
  struct Valve {
    std::mutex mutex;
    bool open = true;
  };
  struct Feed {
    std::shared_ptr<Valve> valve;
    Subscription subscription;
  };

  struct Unaccepted {
    std::size_t calls = 0;
    std::vector<std::function<void()>> waiters;
  };

  // Gives `send` the session, the CallRequest and the callback that replies.
  Status Send(const Request& request, OnAsk by_default, const auto& send);
  void NotifyOfOutput(const std::string& session, CallRequest& call);
  // Returns CallRequest::on_accepted for one more call.
  std::function<void()> Expect(const std::string& session);
  void ReplaceFeed(const std::string& session, Feed feed);

  const Engine& engine_;
  RpcConnection& connection_;
  Invocations invocations_{connection_};
  std::atomic<std::size_t> tool_bytes_ = 0;
  CallRoom room_{kMaxOpenCalls, kMaxOpenCallBytes};
  std::mutex unaccepted_mutex_;
  std::map<std::string, Unaccepted> unaccepted_;  // By session.
  std::mutex feeds_mutex_;
  std::map<std::string, Feed> feeds_;  // By session.
};

}  // namespace paddock::cli
