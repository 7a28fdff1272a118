// `notifications/progress`, for the calls whose client gave a token.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "tools/paddock/rpc/connection.h"

namespace paddock::cli::mcp {

// One call's reports: its latest line, at most four times a second. Thread-safe.
class Meter {
 public:
  Meter(RpcConnection& connection, std::string token_json, bool with_messages);

  // Makes the last line of `text` the message, if it has one, and reports it if a report is due.
  void Note(std::string_view text);
  // No report begins after this. It never waits for the client.
  void Silence() { silent_ = true; }
  // No report is sent after this.
  void Finish();

 private:
  RpcConnection& connection_;
  const std::string token_json_;
  const bool with_messages_;
  std::atomic<bool> silent_ = false;
  std::mutex mutex_;
  std::string message_ = "Running";
  std::int64_t reports_ = 0;
  std::chrono::steady_clock::time_point due_;
};

// Has each live Meter report every second, so that a client which extends its timeout on progress
// waits out a quiet command or a slow approver. Thread-safe.
class Heartbeat {
 public:
  void Add(const std::shared_ptr<Meter>& meter);

 private:
  void Run(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<std::weak_ptr<Meter>> meters_;
  std::jthread thread_{[this](const std::stop_token& stop) { Run(stop); }};
};

}  // namespace paddock::cli::mcp
