#include "tools/paddock/serve/invocations.h"

#include <nlohmann/json.hpp>

#include "tools/paddock/serve/messages.h"

namespace paddock::cli {
namespace {

constexpr std::string_view kInvocationIdStart = R"("tool/invoke:)";
constexpr std::string_view kValueIdStart = R"("credential/get:)";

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

Result<std::string> ReadValueAnswer(const nlohmann::json& response) {
  const nlohmann::json& value = Member(Member(response, "result"), "value");
  if (value.is_string()) return value.get<std::string>();
  return Fail(Code::kNotFound, "the client gave no value");
}

}  // namespace

void Invocations::Begin(const std::string& tool, const HostCall& call, const Done& done) {
  const auto open = std::make_shared<Open>();
  open->tool = tool;
  open->done = done;
  const std::optional<std::string> id = Add(kInvocationIdStart, open);
  if (!id) return;

  const ToolCancellation named{call.session, call.call_id, tool};
  connection_.SendRequest(*id, "tool/invoke", Encode(HostInvocation{named, call.arguments}));
  open->on_stop.emplace(call.stop, [this, id = *id, params = Encode(named)] {
    // Held to the end, since this function's own state may go with it.
    const std::shared_ptr<Open> stopped = Take(id);
    if (stopped) connection_.NotifyAtOnce("tool/cancelled", params);
  });
}

void Invocations::AskForValue(const CredentialRequest& request, const Done& done) {
  const auto open = std::make_shared<Open>();
  open->done = done;
  const std::optional<std::string> id = Add(kValueIdStart, open);
  if (!id) return;
  connection_.SendRequest(*id, "credential/get",
                          Encode(CredentialQuery{request.session, request.name}));
  open->on_stop.emplace(request.stop, [this, id = *id] { Take(id); });
}

std::optional<std::string> Invocations::Add(std::string_view id_start,
                                            const std::shared_ptr<Open>& open) {
  std::unique_lock lock(mutex_);
  if (!abandoned_) return open_.emplace(Cat(id_start, ++sent_, '"'), open).first->first;
  lock.unlock();
  open->done(HostGone(open->tool));
  return std::nullopt;
}

bool Invocations::Answer(const Message& response) {
  const bool value = response.id.value_or("").starts_with(kValueIdStart);
  return End(response.id, (value ? ReadValueAnswer : ReadToolAnswer)(response.whole));
}

bool Invocations::Answer(const Fault& unreadable) {
  return End(unreadable.id,
             Fail(Code::kIoError, "its host's answer could not be read: ", unreadable.message));
}

bool Invocations::End(const MessageId& id, Result<std::string> answer) {
  if (!id || !(id->starts_with(kInvocationIdStart) || id->starts_with(kValueIdStart))) return false;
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
