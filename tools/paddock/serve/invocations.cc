#include "tools/paddock/serve/invocations.h"

#include <nlohmann/json.hpp>

#include "tools/paddock/serve/messages.h"

namespace paddock::cli {
namespace {

constexpr std::string_view kInvocationIdStart = R"("tool/invoke:)";

Result<std::string> HostGone(std::string_view tool) {
  return Fail(Code::kIoError, tool, " failed: its host went away. Check what it got done.");
}

Result<std::string> ReadToolAnswer(const nlohmann::json& response) {
  const nlohmann::json& text = Member(Member(response, "result"), "text");
  if (text.is_string()) return text.get<std::string>();
  const nlohmann::json& message = Member(Member(response, "error"), "message");
  if (message.is_string()) return Fail(Code::kIoError, message.get<std::string>());
  return Fail(Code::kIoError,
              R"(its host answered with neither a result's "text" nor an error's "message")");
}

}  // namespace

void Invocations::Begin(const std::string& tool, const HostCall& call, const Done& done) {
  const auto open = std::make_shared<Open>();
  open->tool = tool;
  open->done = done;
  std::unique_lock lock(mutex_);
  if (abandoned_) {
    lock.unlock();
    return done(HostGone(tool));
  }
  const std::string id = Cat(kInvocationIdStart, ++sent_, '"');
  open_.emplace(id, open);
  lock.unlock();

  const ToolCancellation named{call.session, call.call_id, tool};
  connection_.SendRequest(id, "tool/invoke", Encode(HostInvocation{named, call.arguments}));
  open->on_stop.emplace(call.stop, [this, id, params = Encode(named)] {
    // Held to the end, since this function's own state may go with it.
    const std::shared_ptr<Open> stopped = Take(id);
    if (stopped) connection_.NotifyAtOnce("tool/cancelled", params);
  });
}

bool Invocations::Answer(const Message& response) {
  return End(response.id, ReadToolAnswer(response.whole));
}

bool Invocations::Answer(const Fault& unreadable) {
  return End(unreadable.id,
             Fail(Code::kIoError, "its host's answer could not be read: ", unreadable.message));
}

bool Invocations::End(const MessageId& id, Result<std::string> answer) {
  if (!id || !id->starts_with(kInvocationIdStart)) return false;
  const std::shared_ptr<Open> open = Take(*id);
  if (!open) return true;
  if (!answer) answer.error().message.insert(0, open->tool + " failed: ");
  open->done(std::move(answer));
  return true;
}

void Invocations::Abandon() {
  std::unique_lock lock(mutex_);
  abandoned_ = true;
  const auto left = std::exchange(open_, {});
  lock.unlock();
  for (const auto& [id, open] : left) open->done(HostGone(open->tool));
}

std::shared_ptr<Invocations::Open> Invocations::Take(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  auto node = open_.extract(id);
  return node ? std::move(node.mapped()) : nullptr;
}

}  // namespace paddock::cli
