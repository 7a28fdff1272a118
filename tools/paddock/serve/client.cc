#include "tools/paddock/serve/client.h"

#include <paddock/json.h>

#include "events/src/base/codec.h"
#include "tools/paddock/operations/common.h"
#include "tools/paddock/serve/messages.h"

namespace paddock::cli {
namespace {

constexpr size_t kMaxToolBytes = size_t{16} << 20U;
constexpr size_t kBytesPerTool = 4096;

}  // namespace

Status Client::Send(const Request& request, OnAsk by_default, const auto& send) {
  const Arguments& arguments = request.arguments;
  const auto on_ask = TRY(arguments.Choice<OnAsk>("on_ask"));
  const Session session = TRY(SessionOf(engine_, arguments));
  CallRequest call = {.tool = arguments.String("tool"),
                      .arguments = arguments.Find<std::string>("arguments").value_or("{}"),
                      .call_id = CallIdFrom(arguments),
                      .on_ask = on_ask.value_or(by_default),
                      .by = arguments.by(),
                      .traceparent = arguments.String("traceparent")};
  const size_t bytes = call.tool.size() + call.arguments.size() + call.call_id.size() +
                       call.by.size() + request.id.value_or("").size();
  const auto room = std::make_shared<std::shared_ptr<void>>(room_.Take(session.tenant(), bytes));
  if (!*room) {
    return Fail(
        Code::kLimitReached, "a server holds at most ", kMaxOpenCalls, " calls of a tenant, with ",
        kMaxOpenCallBytes >> 20U,
        " MiB of arguments, and fewer when it is busy; send this one again when others have ",
        R"(ended, or use on_ask "defer" so that asks hold nothing)");
  }
  call.on_approval = [this](const Ask& ask) {
    connection_.Notify(ask.outcome ? "approval/decided" : "approval/asked", ToJson(ask));
  };
  call.on_job_end = [this](const CallResult& end) { connection_.Notify("job/ended", ToJson(end)); };
  if (arguments.Flag("stream")) NotifyOfOutput(session.id(), call);
  call.on_accepted = Expect(session.id());
  send(session, std::move(call), [this, id = request.id, room](const auto& result) {
    room->reset();  // Before the reply, on which the client may send another.
    result ? connection_.Reply(id, ToJson(*result)) : connection_.ReplyError(id, result.error());
  });
  return {};
}

Status Client::Call(const Request& request) {
  return Send(request, OnAsk::kWait,
              [](const Session& session, CallRequest call, const auto& reply) {
                session.Call(std::move(call), reply);
              });
}

Status Client::Prepare(const Request& request) {
  return Send(request, OnAsk::kDefer,
              [](const Session& session, CallRequest call, const auto& reply) {
                session.Prepare(std::move(call), reply);
              });
}

void Client::NotifyOfOutput(const std::string& session, CallRequest& call) {
  const auto notify = [this, session, call_id = call.call_id](
                          const std::optional<std::string>& job_id, Stream stream,
                          std::string_view text) {
    connection_.Notify("tool/output", Encode(ToolOutput{session, call_id, job_id, stream, text}));
  };
  call.on_output = std::bind_front(notify, std::nullopt);
  call.on_job_output = notify;
}

Status Client::Register(const Request& request) {
  const Arguments& arguments = request.arguments;
  const auto approval = TRY(arguments.Choice<ToolApproval>("approval"));
  HostTool tool = {
      .name = arguments.String("name"),
      .description = arguments.String("description"),
      .input_schema = arguments.String("input_schema"),
      .mutates = arguments.Find<bool>("mutates").value_or(true),
      .run = std::bind_front(&Invocations::Begin, &invocations_, arguments.String("name")),
      .approval = approval.value_or(ToolApproval::kGate)};
  const size_t bytes = tool.description.size() + tool.input_schema.size() + kBytesPerTool;
  if (tool_bytes_ + bytes > kMaxToolBytes) {
    return Fail(Code::kLimitReached, "a server holds at most ", kMaxToolBytes >> 20U,
                " MiB of tools, each counted as its texts and ", kBytesPerTool,
                " bytes; register fewer or shorter ones");
  }
  TRY(engine_.AddTool(std::move(tool)));
  tool_bytes_ += bytes;
  connection_.Reply(request.id, "{}");
  return {};
}

std::function<void()> Client::Expect(const std::string& session) {
  const std::scoped_lock counting(unaccepted_mutex_);
  const auto entry = unaccepted_.try_emplace(session).first;
  ++entry->second.calls;
  return [this, entry] {
    std::unique_lock lock(unaccepted_mutex_);
    if (--entry->second.calls > 0) return;
    const auto last = unaccepted_.extract(entry);
    lock.unlock();
    for (const auto& waiter : last.mapped().waiters) waiter();
  };
}

void Client::AfterItsCalls(const std::string& session, std::function<void()> then) {
  std::unique_lock lock(unaccepted_mutex_);
  const auto found = unaccepted_.find(session);
  if (found != unaccepted_.end()) return found->second.waiters.push_back(std::move(then));
  lock.unlock();
  then();
}

Status Client::Subscribe(const Request& request) {
  const Session session = TRY(SessionOf(engine_, request.arguments));
  const auto valve = std::make_shared<Valve>();
  const auto on_event = [this, valve, id = Quoted(session.id())](const Event& event) {
    const std::scoped_lock lock(valve->mutex);
    if (!valve->open) return;
    connection_.Notify("session/event", JsonObject({{"session", id}, {"event", ToJson(event)}}));
  };
  const std::scoped_lock until_replied(valve->mutex);
  Subscription subscription = TRY(session.Subscribe(on_event, request.arguments.Integer("from")));
  ReplaceFeed(session.id(), {valve, std::move(subscription)});
  connection_.Reply(request.id, "{}");
  return {};
}

Status Client::Unsubscribe(const Request& request) {
  ReplaceFeed(request.arguments.String("session"), {});
  connection_.Reply(request.id, "{}");
  return {};
}

void Client::ReplaceFeed(const std::string& session, Feed feed) {
  Feed old;
  {
    const std::scoped_lock lock(feeds_mutex_);
    if (auto node = feeds_.extract(session)) old = std::move(node.mapped());
    if (feed.valve) feeds_.emplace(session, std::move(feed));
  }
  if (!old.valve) return;
  const std::scoped_lock lock(old.valve->mutex);
  old.valve->open = false;
}

}  // namespace paddock::cli
