#include "tests/engine/world.h"

#include "tests/engine/trying_store.h"

namespace paddock {

CallRequest ToolCall(std::string tool, const Json& arguments) {
  return {.tool = std::move(tool), .arguments = Dump(arguments)};
}

CallRequest Bash(const std::string& command, Json more) {
  more["command"] = command;
  return ToolCall("bash", more);
}

CallRequest Retry(const std::string& command, Json request) {
  request["justification"] = "The work needs it.";
  return Bash(command, std::move(request));
}

CallRequest WithId(std::string call_id, CallRequest request, OnAsk on_ask) {
  request.call_id = std::move(call_id);
  request.on_ask = on_ask;
  return request;
}

CallResult Call(const Session& session, CallRequest request) {
  return Must(session.Call(std::move(request)));
}

std::future<Result<CallResult>> Begin(const Session& session, CallRequest request) {
  const auto promise = std::make_shared<std::promise<Result<CallResult>>>();
  auto future = promise->get_future();
  session.Call(std::move(request),
               [promise](Result<CallResult> result) { promise->set_value(std::move(result)); });
  return future;
}

CallResult Finish(std::future<Result<CallResult>>& call) {
  if (call.wait_for(std::chrono::seconds(60)) != std::future_status::ready) {
    throw std::runtime_error("the call did not end");
  }
  return Must(call.get());
}

std::vector<std::string> TypesFrom(const Session& session, std::int64_t from) {
  std::vector<std::string> types;
  for (const Event& event : Must(session.Events(from, 100'000))) types.push_back(event.type);
  return types;
}

std::vector<Json> Logged(const Session& session, std::string_view type) {
  std::vector<Json> found;
  for (const Event& event : Must(session.Events(0, 100'000))) {
    if (event.type == type) found.push_back(Must(ParseJson(event.data)));
  }
  return found;
}

std::int64_t NextSeq(const Session& session) { return Must(session.Info()).events; }

void EngineWorld::TearDown() {
  EndStoreFaults();
  Restart();
  const Engine reader =
      Must(Engine::Open({.home = state, .mode = OpenMode::kReadOnly, .store = database.url()}));
  const Verdict verdict = Must(Audit(reader).Verify());
  EXPECT_TRUE(verdict.ok) << ToJson(verdict);
}

Engine& EngineWorld::engine() {
  if (!engine_) engine_ = OpenEngine();
  return *engine_;
}

Engine EngineWorld::OpenEngine() const {
  return Must(Engine::Open({.home = state, .config_text = config, .store = database.url()}));
}

Session EngineWorld::NewSession(const std::string& preset) {
  return Must(engine().CreateSession({.workspace = workspace, .preset = preset}));
}

void EngineWorld::AnswerEvery(void (Reply::*answer)(std::string) const) {
  engine().AddAnswerer([answer](const Ask&, const Reply& reply) { (reply.*answer)("reviewer"); });
}

Ask EngineWorld::WaitingAsk() {
  std::vector<Ask> asks;
  if (Eventually([&] { return !(asks = Must(engine().ListAsks())).empty(); })) return asks.back();
  throw std::runtime_error("no ask came");
}

void EngineWorld::AwaitStart() const {
  if (!Eventually([&] { return exists(workspace / "started"); })) {
    throw std::runtime_error("the command did not start");
  }
}

}  // namespace paddock
