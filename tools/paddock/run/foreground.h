#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string_view>

#include <paddock/engine.h>

#include "tools/paddock/base/waiting.h"
#include "tools/paddock/cli/invocation.h"
#include "tools/paddock/run/echo.h"
#include "tools/paddock/run/prompt.h"

namespace paddock::cli {

// The one call of `run` or `call`: its output, its prompt, the signals that cancel it, its report.
class ForegroundCall {
 public:
  // `command` is "run" or "call".
  ForegroundCall(const Invocation& invocation, std::string_view command, Engine engine);

  // Sends the call and sees it to its end. With `prompt`, an ask is put to the terminal. Returns
  // the exit status.
  [[nodiscard]] Result<int> Run(const Session& session, CallRequest request, bool prompt);

 private:
  void Attach(CallRequest& request, bool prompt);
  Result<CallResult> Await(const Session& session, const std::string& call_id);
  Status Report(const CallResult& result);

  const Invocation& invocation_;
  const std::string_view command_;
  Echo echo_;
  Prompt prompt_;
  Wakeup wakeup_;
  std::atomic<bool> output_unwanted_ = false;
  std::mutex mutex_;
  std::optional<Result<CallResult>> result_;
  Engine engine_;  // Last, so that its callbacks have ended before the rest is destroyed.
};

}  // namespace paddock::cli
