#include "tests/engine/world.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Hooks : public EngineWorld {
 protected:
  void AddHook(std::string_view when, std::string_view command, std::string_view more = "") {
    config += Cat("[[hooks]]\nwhen = '", when, "'\ntools = ['bash']\ncommand = '''", command,
                  "'''\n", more, "\n");
  }
};

TEST_F(Hooks, RunAroundTheCallWithItsJsonAndAreLoggedFirst) {
  AddHook("before", "cat >before.json; echo before >>order");
  AddHook("after", "cat >after.json; echo after >>order");
  const Session session = NewSession();
  const std::int64_t from = NextSeq(session);

  EXPECT_THAT(Call(session, Bash("echo call >>order")), Succeeded());
  EXPECT_THAT(TypesFrom(session, from),
              ElementsAre("policy/config", "tool/call", "hook/start", "hook/result", "tool/start",
                          "tool/result", "hook/start", "hook/result"));
  Call(session, ToolCall("read_file", {{"path", "order"}}));

  EXPECT_EQ(Get(workspace / "order"), "before\ncall\nafter\n");
  EXPECT_EQ(Json::parse(Get(workspace / "before.json"))["arguments"]["command"],
            "echo call >>order");
  EXPECT_EQ(Json::parse(Get(workspace / "after.json"))["result"]["status"], "ok");
}

TEST_F(Hooks, AFailingBeforeHookRefusesTheCall) {
  AddHook("before", "if grep -q forbidden; then echo not today; exit 1; fi");
  const Session session = NewSession();

  const CallResult refused = Call(session, Bash("touch forbidden"));

  EXPECT_THAT(refused, Refused(Code::kHookRefused));
  EXPECT_THAT(refused.text, HasSubstr("not today"));
  EXPECT_FALSE(exists(workspace / "forbidden"));
  EXPECT_THAT(Call(session, Bash("touch fine")), Succeeded());
}

TEST_F(Hooks, ABeforeHookThatTimesOutRefusesTheCall) {
  AddHook("before", "sleep 60", "timeout_s = 1");

  EXPECT_THAT(Call(NewSession(), Bash("touch a")), Refused(Code::kHookRefused));
  EXPECT_FALSE(exists(workspace / "a"));
}

TEST_F(Hooks, DoNotDisguiseABrokenSandbox) {
  config = "[sandbox]\nbackends = ['bwrap']\nbwrap = '/nonexistent/bwrap'\n";
  AddHook("before", "true");
  const Session session = NewSession();

  EXPECT_THAT(Call(session, Bash("true")), Erred(Code::kSandboxUnavailable, "hook"));
  EXPECT_THAT(Call(session, ToolCall("write_file", {{"path", "a"}, {"content", ""}})),
              Refused(Code::kEditUnverifiable));
}

TEST_F(Hooks, DoNotShareACallsApproval) {
  AddHook("after", "touch hooked ../outside/hooked");
  const Session session = NewSession();
  AnswerEvery(&Reply::Allow);
  Call(session, Bash("touch ../outside/called"));

  const CallResult result =
      Call(session, Retry("touch ../outside/called", {{"write_paths", {outside}}}));

  EXPECT_THAT(result, Succeeded());
  EXPECT_THAT(result.text, HasSubstr("after hook failed"));
  EXPECT_TRUE(exists(workspace / "hooked"));
  EXPECT_TRUE(exists(outside / "called"));
  EXPECT_FALSE(exists(outside / "hooked"));
}

TEST_F(Hooks, EndWithALockAndTheirCallDoesNotRun) {
  AddHook("before", kHold);
  const Session session = NewSession();
  auto call = Begin(session, Bash("touch a"));
  AwaitStart();

  Must(session.Lock());

  EXPECT_THAT(Finish(call), EndedAs(CallStatus::kCancelled));
  EXPECT_FALSE(exists(workspace / "a"));
}

}  // namespace
}  // namespace paddock
