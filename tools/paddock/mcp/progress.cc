#include "tools/paddock/mcp/progress.h"

#include <utility>

#include <paddock/text.h>

#include "events/src/base/codec.h"
#include "tools/paddock/display/console.h"

namespace paddock::cli::mcp {
namespace {

constexpr std::chrono::milliseconds kBetweenReports{250};
constexpr std::chrono::seconds kBetweenBeats{1};
constexpr std::size_t kMessageColumns = 200;

std::string_view LastLine(std::string_view text) {
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  return text.substr(text.find_last_of("\r\n") + 1);
}

}  // namespace

Meter::Meter(RpcConnection& connection, std::string token_json, bool with_messages)
    : connection_(connection), token_json_(std::move(token_json)), with_messages_(with_messages) {}

void Meter::Note(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  // A character has at most four bytes, so Shorten drops any that this cut has split.
  const std::string_view line = LastLine(text).substr(0, 4 * kMessageColumns);
  if (!line.empty()) message_ = line;
  const auto now = std::chrono::steady_clock::now();
  if (silent_ || now < due_) return;
  due_ = now + kBetweenReports;
  JsonMembers report = {{"progressToken", token_json_}, {"progress", std::to_string(++reports_)}};
  if (with_messages_)
    report.emplace_back("message", Quoted(Shorten(Printable(message_), kMessageColumns)));
  connection_.Notify("notifications/progress", JsonObject(std::move(report)));
}

void Meter::Finish() {
  const std::scoped_lock lock(mutex_);
  Silence();
}

void Heartbeat::Add(const std::shared_ptr<Meter>& meter) {
  const std::scoped_lock lock(mutex_);
  meters_.push_back(meter);
  changed_.notify_one();
}

void Heartbeat::Run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !meters_.empty(); })) {
    changed_.wait_for(lock, stop, kBetweenBeats, [] { return false; });
    if (stop.stop_requested()) return;
    std::erase_if(meters_, [](const auto& meter) { return meter.expired(); });
    const auto meters = meters_;
    lock.unlock();  // A report may wait for the client.
    for (const auto& weak : meters) {
      if (const auto meter = weak.lock()) meter->Note({});
    }
    lock.lock();
  }
}

}  // namespace paddock::cli::mcp
