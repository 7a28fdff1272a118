#include <thread>

#include "tests/engine/tenants/world.h"

namespace paddock {
namespace {

using TreeSwitch = TenantWorld;

Mode ModeOf(const Session& session) { return Must(session.Info()).policy.mode; }

TEST_F(TreeSwitch, IsLoggedInEachDescendantAndInNoOtherSession) {
  const Session top = NewSession();
  const Session middle = Must(ChildOf(top));
  const Session sibling = Must(ChildOf(top));
  const Session chat = Must(ChildOf(middle));
  const Session fork = Must(chat.Fork());
  const Session helper = Must(ChildOf(fork));
  Must(helper.GrantPath(outside));

  Must(middle.SetTreePreset("read-only", "ops"));

  for (const Session& session : {middle, chat, fork, helper}) {
    EXPECT_EQ(ModeOf(session), Mode::kReadOnly);
    EXPECT_EQ(Logged(session, "sandbox/mode").back()["by"], "ops");
  }
  EXPECT_EQ(Logged(chat, "sandbox/mode").back()["source"], "ancestor");
  EXPECT_THAT(Must(helper.Info()).grants, testing::IsEmpty());
  EXPECT_THAT(Call(helper, Bash("touch denied")), WasDenied());
  EXPECT_THAT(Call(sibling, Bash("touch allowed")), Succeeded());
  EXPECT_FALSE(exists(workspace / "denied"));
  EXPECT_EQ(ModeOf(top), Mode::kWorkspaceWrite);
}

TEST_F(TreeSwitch, TurnsOnlyTheKnobsNamedEvenIfTheRootHasThemSo) {
  const Session top = NewSession();
  const Session reader = Must(ChildOf(top, {.preset = "read-only"}));
  Must(top.SetPolicy({.approval = Approval::kNever}));

  Must(top.SetTreePolicy({.approval = Approval::kNever}));

  EXPECT_EQ(Must(reader.Info()).policy.approval, Approval::kNever);
  EXPECT_EQ(ModeOf(reader), Mode::kReadOnly);
}

TEST_F(TreeSwitch, VoidsAsksAndLetsRunningCallsFinish) {
  config = "approval.require_denial = false";
  const Session top = NewSession();
  const Session chat = Must(ChildOf(top));
  auto running = Begin(chat, Bash(Cat(kHold, "; touch late")));
  AwaitStart();
  Call(chat, WithId("asks", Retry("true", {{"write_paths", {outside}}}), OnAsk::kDefer));
  ASSERT_EQ(Must(engine().ListAsks()).size(), 1);

  Must(top.SetTreePreset("read-only"));
  LetGo();

  EXPECT_THAT(Must(engine().ListAsks()), testing::IsEmpty());
  EXPECT_THAT(Finish(running), Succeeded());
  EXPECT_TRUE(exists(workspace / "late"));
}

TEST_F(TreeSwitch, ChangesNothingIfItWouldGiveAnIsolatedSessionFullAccess) {
  const Session top = NewSession();
  const Session isolated = Must(ChildOf(top, {.id = "walled", .isolated = true}));
  const std::int64_t events = NextSeq(top);

  EXPECT_THAT(top.SetTreePreset("danger-full-access"),
              FailsWith(Code::kInvalidArguments, "walled is isolated"));

  EXPECT_EQ(NextSeq(top), events);
  EXPECT_EQ(ModeOf(isolated), Mode::kWorkspaceWrite);
}

TEST_F(TreeSwitch, MissesNoSessionThatAnotherEngineMakesMeanwhile) {
  const Session top = NewSession();
  const Session first = Must(ChildOf(top));
  const Engine other = OpenEngine();
  std::vector<Session> made = {Must(other.GetSession(first.id()))};
  std::jthread maker([&] {
    while (made.size() < 20) {
      const Session last = made.back();
      made.push_back(
          Must(made.size() % 2 == 0 ? last.Fork() : other.CreateSession({.parent = last.id()})));
    }
  });
  ASSERT_TRUE(Eventually([&] { return Must(engine().ListSessions()).size() > 4; }));

  Must(top.SetTreePreset("read-only"));
  maker.join();

  for (const Session& session : made) EXPECT_EQ(ModeOf(session), Mode::kReadOnly);
}

}  // namespace
}  // namespace paddock
