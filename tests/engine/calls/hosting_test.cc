// Prepared calls, tools that always ask, reasons, and a job's callbacks.
#include <atomic>
#include <thread>

#include "tests/engine/world.h"

namespace paddock {
namespace {

using testing::HasSubstr;

class Hosting : public EngineWorld {
 protected:
  void AddMailer(const Engine& to, ToolApproval approval) {
    Must(to.AddTool({.name = "mail",
                     .run = [this](const HostCall&, const auto& done) { done(Cat(++mails)); },
                     .approval = approval}));
  }

  std::atomic<int> mails = 0;
  const CallRequest mail = WithId("c", ToolCall("mail", {{"to", "a"}}), OnAsk::kDefer);
};

TEST_F(Hosting, APreparedCallsHooksCountOnlyUntilTheApprovalTimeout) {
  for (const auto& [timeout_s, hook_runs] : {std::pair(3600, 1U), std::pair(1, 2U)}) {
    config = Cat("[approval]\ntimeout_s = ", timeout_s,
                 "\n[[hooks]]\nwhen = 'before'\ncommand = 'true'");
    Restart();
    const Session session = NewSession();
    const CallRequest request = WithId("c", Bash("true"));
    ASSERT_TRUE(Must(session.Prepare(request)).ready);
    if (timeout_s == 1) std::this_thread::sleep_for(std::chrono::milliseconds(1100));

    EXPECT_THAT(Call(session, request), Succeeded());
    EXPECT_EQ(Logged(session, "hook/start").size(), hook_runs);
  }
}

TEST_F(Hosting, PreparingNeedsACallId) {
  const Session session = NewSession();
  EXPECT_THAT(Must(session.Prepare(Bash("true"))).result.value(),
              Erred(Code::kInvalidArguments, "call_id"));
  EXPECT_THAT(Logged(session, "tool/call"), testing::IsEmpty());
}

TEST_F(Hosting, PreparingDoesNotWaitForACallThatRuns) {
  const Session session = NewSession();
  auto call = Begin(session, WithId("c", Bash(kHold)));
  AwaitStart();
  EXPECT_TRUE(Must(session.Prepare(WithId("c", Bash(kHold)))).ready);
  LetGo();
  EXPECT_THAT(Finish(call), Succeeded());
}

TEST_F(Hosting, AnEngineWhoseToolDoesNotAskCannotSkipTheAsk) {
  AddMailer(engine(), ToolApproval::kAlways);
  const Session session = NewSession();
  const Ask ask = Must(session.Prepare(mail)).result.value().approval.value();
  const Engine lax = OpenEngine();
  AddMailer(lax, ToolApproval::kGate);
  const Session there = Must(lax.GetSession(session.id()));

  EXPECT_THAT(Call(there, mail), EndedAs(CallStatus::kPending));
  EXPECT_EQ(mails, 0);
  Must(lax.Decide(ask.id, Outcome::kAllowedOnce));
  EXPECT_THAT(Call(there, mail), Succeeded());
  EXPECT_EQ(mails, 1);
}

TEST_F(Hosting, TheGateAndTheToolAskOnceTogether) {
  AddMailer(engine(), ToolApproval::kAlways);
  AnswerEvery(&Reply::Allow);
  const Session session = NewSession("gated-ask");

  EXPECT_THAT(Call(session, ToolCall("mail")), Succeeded());
  EXPECT_EQ(Logged(session, "approval/asked").size(), 1U);
}

TEST_F(Hosting, AnAnswerersLongReasonIsCutAndItsAnswerStands) {
  AddMailer(engine(), ToolApproval::kAlways);
  engine().AddAnswerer([](const Ask&, Reply reply) {
    reply.Reject("ops", "Not on a Friday." + std::string(5000, '!'));
  });
  const CallResult result = Call(NewSession(), ToolCall("mail"));

  EXPECT_THAT(result, Refused(Code::kApprovalRejected));
  EXPECT_THAT(result.text, HasSubstr("Not on a Friday."));
  EXPECT_EQ(mails, 0);
}

TEST_F(Hosting, AJobsOutputAndEndComeAfterItsCallsResult) {
  std::string heard;
  std::promise<void> ended;
  CallRequest request = Bash("printf one; printf ' two'", {{"background", true}});
  request.on_job_output = [&](const std::string&, Stream, std::string_view text) { heard += text; };
  request.on_job_end = [&](const CallResult& end) {
    heard += Cat(", ", end.status);
    ended.set_value();
  };
  NewSession().Call(request, [&](const Result<CallResult>&) { heard += "started: "; });
  ended.get_future().wait();
  Restart();

  EXPECT_EQ(heard, "started: one two, ok");
}

}  // namespace
}  // namespace paddock
