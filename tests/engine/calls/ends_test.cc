// Whatever starts gets exactly one end, however the log fails.
#include "tests/engine/trying_store.h"
#include "tests/engine/world.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Ends : public EngineWorld {
 protected:
  // The statuses of the events of `type`, once there is one.
  static std::vector<std::string> Awaited(const Session& session, std::string_view type) {
    EXPECT_TRUE(Eventually([&] { return !Logged(session, type).empty(); })) << type;
    std::vector<std::string> statuses;
    for (const Json& end : Logged(session, type)) statuses.push_back(end["status"]);
    return statuses;
  }

  static constexpr const char* kHook =
      "[[hooks]]\nwhen = 'before'\ncommand = 'echo ran >>hooked'\n";
};

TEST_F(Ends, AStartWhoseCommitWasAmbiguousRunsNothingAndKeepsNoResendWaiting) {
  const Session session = NewSession();
  const CallRequest command = WithId("c", Bash("touch ran"));
  LoseTheReplyToACommitOf("tool/start");

  EXPECT_THAT(session.Call(command), FailsWith(Code::kStorage, "lost"));
  const Engine other = OpenEngine();
  auto resend = Begin(Must(other.GetSession(session.id())), command);

  EXPECT_THAT(Finish(resend), EndedAs(CallStatus::kInterrupted));
  EXPECT_THAT(Awaited(session, "tool/result"), ElementsAre("interrupted"));
  EXPECT_FALSE(exists(workspace / "ran"));
  EXPECT_THAT(Call(session, Bash("touch ran")), Succeeded());
  EXPECT_TRUE(exists(workspace / "ran"));
}

TEST_F(Ends, AResultWhoseCommitWasAmbiguousIsLoggedOnce) {
  const Session session = NewSession();
  const CallRequest command = WithId("c", Bash("echo ran >>count"));
  LoseTheReplyToACommitOf("tool/result");

  EXPECT_THAT(session.Call(command), FailsWith(Code::kStorage, "ran and ended"));
  EXPECT_TRUE(Call(session, command).replayed);
  Restart();

  EXPECT_THAT(Awaited(Again(session), "tool/result"), ElementsAre("ok"));
  EXPECT_EQ(Get(workspace / "count"), "ran\n");
}

TEST_F(Ends, AJobWhoseStartWasAmbiguousIsClosedAndNeverRuns) {
  const Session session = NewSession();
  LoseTheReplyToACommitOf("job/start");

  EXPECT_THAT(Call(session, Bash("touch ran", {{"background", true}})), Erred(Code::kStorage, ""));

  EXPECT_THAT(Awaited(session, "job/end"), ElementsAre("interrupted"));
  EXPECT_THAT(Must(session.Info()).running, IsEmpty());
  EXPECT_FALSE(exists(workspace / "ran"));
}

TEST_F(Ends, AJobsEndIsLoggedWhenTheLogIsBack) {
  const Session session = NewSession();
  FailCommitsOf("job/end", 2);

  EXPECT_THAT(Call(session, Bash("exit 3", {{"background", true}})), Succeeded());

  EXPECT_THAT(Awaited(session, "job/end"), ElementsAre("failed"));
}

TEST_F(Ends, AHooksEndIsLoggedWhenTheLogIsBack) {
  config = kHook;
  const Session session = NewSession();
  FailCommitsOf("hook/result", 2);

  EXPECT_THAT(session.Call(Bash("touch ran")), FailsWith(Code::kStorage, ""));

  EXPECT_THAT(Awaited(session, "hook/result"), ElementsAre("ok"));
  EXPECT_EQ(Get(workspace / "hooked"), "ran\n");
  EXPECT_FALSE(exists(workspace / "ran"));
}

TEST_F(Ends, TheNextCallClosesAJobThatAnotherEngineLeftOpen) {
  const Session session = NewSession();
  EXPECT_THAT(Call(session, WithId("job", Bash(kHold, {{"background", true}}))), Succeeded());
  AwaitStart();
  FailCommitsOf("job/end", 1000);
  Restart();
  EndStoreFaults();
  ASSERT_THAT(Logged(Again(session), "job/end"), IsEmpty());

  for (int call = 0; call < 2; ++call) EXPECT_THAT(Call(Again(session), Bash("true")), Succeeded());

  EXPECT_THAT(Awaited(Again(session), "job/end"), ElementsAre("interrupted"));
  EXPECT_EQ(Must(Audit(engine()).Rebuild(session.id())).calls.at(0).status,
            CallStatus::kInterrupted);
}

TEST_F(Ends, TheJobOfALivingEngineIsLeftAlone) {
  const Session session = NewSession();
  EXPECT_THAT(Call(session, Bash(kHold, {{"background", true}})), Succeeded());
  const Engine other = OpenEngine();

  EXPECT_THAT(Call(Must(other.GetSession(session.id())), Bash("true")), Succeeded());
  EXPECT_THAT(Call(session, Bash("true")), Succeeded());
  LetGo();

  EXPECT_THAT(Awaited(session, "job/end"), ElementsAre("ok"));
}

}  // namespace
}  // namespace paddock
