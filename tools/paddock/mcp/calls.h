#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include <paddock/engine.h>

#include "tools/paddock/mcp/progress.h"
#include "tools/paddock/mcp/repeats.h"
#include "tools/paddock/mcp/results.h"
#include "tools/paddock/mcp/sessions.h"
#include "tools/paddock/mcp/wire.h"
#include "tools/paddock/rpc/connection.h"

namespace paddock::cli::mcp {

// Takes each `tools/call` from its request to its response, through any ask. The public methods
// are for the reading thread, and the engine must be closed before this is destroyed.
class Calls {
 public:
  Calls(const Engine& engine, RpcConnection& connection, const SessionOptions& options,
        Terminal terminal);

  // `request` has an id.
  void Start(const Peer& peer, const Message& request);
  // Ends the call of a request, which then gets no response.
  void Cancel(const std::string& request_id);
  // Takes the client's response to an `elicitation/create`.
  void Answer(const Message& response);

 private:
  struct Flight;  // A request that has not been answered yet.
  struct Question {
    std::string ask_id;
    bool grantable = false;
    std::string approver;
  };

  [[nodiscard]] Status Route(Flight& flight, const std::string& handle);
  [[nodiscard]] Status RouteRetry(Flight& flight, const std::string& handle, const json& params);
  void Send(const std::shared_ptr<Flight>& flight);
  void Elicit(Flight& flight, const Ask& ask);
  void OnResult(const std::shared_ptr<Flight>& flight, Result<CallResult> result);
  void Respond(const Flight& flight, const CallResult& result);
  [[nodiscard]] Status Decide(const std::string& ask_id, Outcome outcome, const std::string& by);

  const Engine& engine_;
  RpcConnection& connection_;
  const std::string by_;
  const Terminal terminal_;
  Sessions sessions_;
  Repeats repeats_;
  Heartbeat heartbeat_;

  std::mutex mutex_;  // Never held while waiting for the client.
  // Both by the id of the JSON-RPC request, as JSON text.
  std::map<std::string, std::shared_ptr<Flight>> flights_;
  std::map<std::string, Question> questions_;
};

}  // namespace paddock::cli::mcp
