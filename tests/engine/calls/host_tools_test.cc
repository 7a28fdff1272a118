#include <atomic>

#include "tests/engine/world.h"

namespace paddock {
namespace {

using HostTools = EngineWorld;
using testing::HasSubstr;
using testing::Not;
using Answer = std::function<void(Result<std::string>)>;

TEST_F(HostTools, GetTheResolvedPolicyAndRunOnce) {
  std::atomic<int> runs = 0;
  Must(engine().AddTool({.name = "look", .run = [&](const HostCall& call, const Answer& done) {
                           ++runs;
                           done(Cat(call.confinement.mode, " ", call.arguments));
                         }}));
  const Session session = NewSession("read-only");
  const CallRequest request = WithId("c", ToolCall("look", {{"for", "hay"}}));

  EXPECT_EQ(Call(session, request).text, R"(read-only {"for":"hay"})");
  EXPECT_EQ(Call(session, request).text, R"(read-only {"for":"hay"})");
  EXPECT_EQ(runs, 1);
  EXPECT_THAT(Must(engine().ToolSchemas()), HasSubstr("\"look\""));
}

TEST_F(HostTools, AreGatedByWhetherTheyMutate) {
  std::atomic<int> runs = 0;
  const auto run = [&](const HostCall&, const Answer& done) { done(Cat(++runs)); };
  Must(engine().AddTool({.name = "look", .mutates = false, .run = run}));
  Must(engine().AddTool({.name = "post", .mutates = true, .run = run}));
  const Session session = NewSession("gated-safe");

  EXPECT_THAT(Call(session, ToolCall("post")), Refused(Code::kCommandRefused));
  EXPECT_EQ(Call(session, ToolCall("look")).text, "1");
}

TEST_F(HostTools, ThatThrowHaveFailed) {
  Must(engine().AddTool({.name = "broken", .run = [](const HostCall&, const Answer&) {
                           throw std::runtime_error("no route");
                         }}));

  const CallResult result = Call(NewSession(), ToolCall("broken"));

  EXPECT_EQ(result.status, CallStatus::kFailed);
  EXPECT_THAT(result.text, HasSubstr("no route"));
}

TEST_F(HostTools, AreToldOfACancelAndALateAnswerIsDropped) {
  std::promise<std::pair<HostCall, Answer>> begun;
  Must(engine().AddTool({.name = "slow", .run = [&](const HostCall& call, const Answer& done) {
                           begun.set_value({call, done});
                         }}));
  const Session session = NewSession();
  auto call = Begin(session, ToolCall("slow"));
  const auto [running, done] = begun.get_future().get();

  Must(session.Cancel());

  EXPECT_THAT(Finish(call), EndedAs(CallStatus::kCancelled));
  EXPECT_TRUE(running.stop.stop_requested());
  Restart();
  done("late");
}

TEST_F(HostTools, NeedAFreeAndPlainName) {
  const auto run = [](const HostCall&, const Answer&) {};

  EXPECT_THAT(engine().AddTool({.name = "bash", .run = run}), FailsWith(Code::kAlreadyExists, ""));
  EXPECT_THAT(engine().AddTool({.name = "a b", .run = run}),
              FailsWith(Code::kInvalidArguments, "letters"));
}

TEST_F(HostTools, AndBuiltInOnesAreRefusedOffTheSessionsSurface) {
  config = "surfaces.reviewer = ['read_file']";
  Put(workspace / "a", "text\n");
  const Session session =
      Must(engine().CreateSession({.workspace = workspace, .surface = "reviewer"}));

  EXPECT_THAT(Call(session, Bash("touch b")), Refused(Code::kToolNotExposed));
  EXPECT_FALSE(exists(workspace / "b"));
  EXPECT_THAT(Call(session, ToolCall("read_file", {{"path", "a"}})), Succeeded());
  EXPECT_THAT(Must(engine().ToolSchemas(SchemaFormat::kMcp, "reviewer")), Not(HasSubstr("bash")));
}

}  // namespace
}  // namespace paddock
