#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include <paddock/engine.h>

#include "tools/paddock/rpc/connection.h"

namespace paddock::cli {

// The requests that the client of `serve` has yet to answer: calls of its own tools, and questions
// for values. Thread-safe. Close the engine before destroying this.
class Invocations {
 public:
  using Done = std::function<void(Result<std::string>)>;

  explicit Invocations(RpcConnection& connection) : connection_(connection) {}

  // HostTool::run. Sends tool/invoke, and tool/cancelled if the call is stopped before its answer.
  void Begin(const std::string& tool, const HostCall& call, const Done& done);
  // EngineOptions::credentials. Sends credential/get.
  void AskForValue(const CredentialRequest& request, const Done& done);

  // Each returns whether the line has the id of an invocation. If that is over, it is dropped.
  bool Answer(const Message& response);
  bool Answer(const Fault& unreadable);

  // The client can no longer answer. Fails those that are open, and any later ones.
  void Abandon();

 private:
  struct Open {
    std::string tool;  // Empty for a value.
    Done done;
    std::optional<std::stop_callback<std::function<void()>>> on_stop;
  };

  // Returns the request's id, or else fails it.
  std::optional<std::string> Add(std::string_view id_start, const std::shared_ptr<Open>& open);
  bool End(const MessageId& id, Result<std::string> answer);
  // Null if it is over. Let go of it outside the mutex, since that waits for its `on_stop`.
  std::shared_ptr<Open> Take(const std::string& id);

  RpcConnection& connection_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Open>> open_;  // By their ids, as JSON.
  std::int64_t sent_ = 0;
  bool abandoned_ = false;
};

}  // namespace paddock::cli
