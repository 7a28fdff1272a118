#include <atomic>
#include <thread>

#include "tests/engine/world.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Asks : public EngineWorld {
 protected:
  // A read-only session whose command has been denied.
  Session Denied() {
    Session session = NewSession("read-only");
    Call(session, Bash(kCommand));
    return session;
  }
  static CallRequest Asking(OnAsk on_ask) {
    return WithId("retry", Retry(kCommand, {{"sandbox_permissions", "workspace-write"}}), on_ask);
  }
  bool Ran() const { return exists(workspace / "count"); }

  static constexpr const char* kCommand = "echo ran >>count";
};

TEST_F(Asks, ShowEverythingThatIsBeingApproved) {
  const Ask ask = Call(Denied(), Asking(OnAsk::kDefer)).approval.value();

  EXPECT_EQ(ask.command, kCommand);
  EXPECT_EQ(ask.workdir, workspace);
  EXPECT_EQ(ask.justification, "The work needs it.");
  EXPECT_THAT(ask.summary, HasSubstr(workspace.native()));
  EXPECT_THAT(ask.denials, ElementsAre(Denial{Op::kCreate, workspace / "count"}));
  EXPECT_EQ(ToJson(Must(engine().GetAsk(ask.id))), ToJson(ask));
}

TEST_F(Asks, SayThatACommandHasInputWhichAResendCannotAdd) {
  const Session session = Denied();
  CallRequest fed = Asking(OnAsk::kDefer);
  fed.input_fd = 0;
  Call(session, Asking(OnAsk::kDefer));

  EXPECT_THAT(Call(session, fed), Erred(Code::kCallConflict, ""));
  fed.call_id = "fed";
  EXPECT_THAT(Call(session, fed).approval.value().summary, HasSubstr("standard input"));
  EXPECT_EQ(Logged(session, "tool/call").back()["stdin"], true);
}

TEST_F(Asks, GoThroughTheAnswerersInOrder) {
  const Session session = Denied();
  engine().AddAnswerer([](const Ask&, const Reply& reply) { reply.Pass(); });
  engine().AddAnswerer([](const Ask&, const Reply&) {});
  std::jthread later;
  engine().AddAnswerer([&](const Ask&, const Reply& reply) {
    later = std::jthread([reply] {
      reply.Allow("third");
      reply.Reject("too late");
    });
  });
  AnswerEvery(&Reply::Reject);

  const CallResult result = Call(session, Asking(OnAsk::kFail));
  Restart();

  EXPECT_EQ(result.approval.value().by, "third");
  EXPECT_TRUE(Ran());
}

TEST_F(Asks, AreUnavailableIfNobodyTakesThem) {
  EXPECT_THAT(Call(Denied(), Asking(OnAsk::kFail)), Refused(Code::kApprovalUnavailable));
  EXPECT_FALSE(Ran());
}

TEST_F(Asks, AreUnavailableIfAnAnswererThrows) {
  engine().AddAnswerer([](const Ask&, const Reply&) { throw std::runtime_error("no buttons"); });
  AnswerEvery(&Reply::Allow);

  EXPECT_THAT(Call(Denied(), Asking(OnAsk::kWait)), Refused(Code::kApprovalUnavailable));
  EXPECT_FALSE(Ran());
}

TEST_F(Asks, AreAnsweredFromAnotherWorker) {
  std::vector<std::optional<Outcome>> told;
  CallRequest request = Asking(OnAsk::kWait);
  request.on_approval = [&](const Ask& ask) { told.push_back(ask.outcome); };
  auto call = Begin(Denied(), request);

  const Ask ask = WaitingAsk();
  EXPECT_FALSE(Ran());
  Must(OpenEngine().Decide(ask.id, Outcome::kAllowedOnce, "operator"));

  EXPECT_THAT(Finish(call), Succeeded());
  EXPECT_THAT(told, ElementsAre(std::nullopt, Outcome::kAllowedOnce));
}

TEST_F(Asks, OutliveTheirEngineAndRunOnlyOnAResend) {
  const Session session = Denied();
  auto call = Begin(session, Asking(OnAsk::kWait));
  const Ask ask = WaitingAsk();
  Restart();
  EXPECT_THAT(Finish(call), EndedAs(CallStatus::kPending));

  EXPECT_EQ(Call(Again(session), Asking(OnAsk::kDefer)).approval.value().id, ask.id);
  Must(engine().Decide(ask.id, Outcome::kAllowedOnce));
  Must(Again(session).StartTurn());
  Restart();
  EXPECT_FALSE(Ran());

  EXPECT_THAT(Call(Again(session), Asking(OnAsk::kDefer)), Succeeded());
  EXPECT_TRUE(Call(Again(session), Asking(OnAsk::kDefer)).replayed);
  EXPECT_EQ(Get(workspace / "count"), "ran\n");
}

TEST_F(Asks, AReplyAfterTheEngineHasGoneIsHarmless) {
  std::promise<Reply> kept;
  engine().AddAnswerer([&](const Ask&, const Reply& reply) { kept.set_value(reply); });
  auto call = Begin(Denied(), Asking(OnAsk::kWait));
  const Reply reply = kept.get_future().get();
  Restart();

  reply.Allow();

  EXPECT_THAT(Finish(call), EndedAs(CallStatus::kPending));
  EXPECT_THAT(Must(engine().ListAsks()), SizeIs(1));
  EXPECT_FALSE(Ran());
}

TEST_F(Asks, TakeOnlyTheFirstOfRacingAnswers) {
  const Session session = Denied();
  const Ask ask = Call(session, Asking(OnAsk::kDefer)).approval.value();
  std::atomic<int> accepted = 0;
  {
    std::vector<std::jthread> people;
    for (const Outcome outcome :
         {Outcome::kAllowedOnce, Outcome::kRejected, Outcome::kAllowedOnce, Outcome::kRejected}) {
      people.emplace_back([&, outcome] {
        const Result<Ask> decided = OpenEngine().Decide(ask.id, outcome);
        if (decided) ++accepted;
        EXPECT_TRUE(decided || decided.error().code == Code::kAlreadyDecided);
      });
    }
  }

  EXPECT_EQ(accepted, 1);
  EXPECT_THAT(Logged(session, "approval/decided"), SizeIs(1));
}

TEST_F(Asks, Expire) {
  config = "approval.timeout_s = 1";

  const CallResult result = Call(Denied(), Asking(OnAsk::kWait));

  EXPECT_THAT(result, Refused(Code::kApprovalCancelled));
  EXPECT_THAT(engine().Decide(result.approval.value().id, Outcome::kAllowedOnce),
              FailsWith(Code::kAlreadyDecided, ""));
  EXPECT_FALSE(Ran());
}

TEST_F(Asks, AndUnspentApprovalsAreVoidedByACancelALockOrASwitch) {
  const std::function<void(const Session&)> voiders[] = {
      [](const Session& session) { Must(session.Cancel()); },
      [](const Session& session) { Must(session.SetPolicy({.gate = Gate::kAuto})); },
      [](const Session& session) {
        Must(session.Lock());
        Must(session.Unlock());
      }};
  for (const auto& voider : voiders) {
    for (const bool approved : {false, true}) {
      const Session session = Denied();
      const Ask ask = Call(session, Asking(OnAsk::kDefer)).approval.value();
      if (approved) Must(engine().Decide(ask.id, Outcome::kAllowedOnce));

      voider(session);

      EXPECT_THAT(Must(engine().ListAsks()), IsEmpty());
      EXPECT_EQ(Must(Audit(engine()).Rebuild(session.id())).calls.back().status,
                CallStatus::kRefused);
      EXPECT_THAT(Call(session, Asking(OnAsk::kDefer)), Refused(Code::kApprovalCancelled));
    }
  }
  EXPECT_FALSE(Ran());
}

TEST_F(Asks, OfAChildAreListedWithItsParents) {
  const Session parent = NewSession("read-only");
  const Session child = Must(engine().CreateSession({.parent = parent.id()}));
  Call(child, Bash(kCommand));
  Call(child, Asking(OnAsk::kDefer));

  EXPECT_THAT(Must(engine().ListAsks(parent.id())), SizeIs(1));
  EXPECT_THAT(Must(engine().ListAsks(NewSession().id())), IsEmpty());
}

}  // namespace
}  // namespace paddock
