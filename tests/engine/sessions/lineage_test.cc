// Children and forks, and the locks that reach them.
#include "tests/engine/world.h"

namespace paddock {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

class Lineage : public EngineWorld {
 protected:
  Session ChildOf(const Session& parent) {
    return Must(engine().CreateSession({.parent = parent.id()}));
  }
};

TEST_F(Lineage, AChildStartsWithItsParentsPresentAndThenGoesItsOwnWay) {
  const Session parent = NewSession("read-only");
  Must(parent.SetPreset("workspace-write"));
  Must(parent.GrantPath(outside));

  const Session child = ChildOf(parent);
  Must(parent.SetPreset("danger-full-access"));

  EXPECT_EQ(Logged(child, "sandbox/mode").at(0)["source"], "delegation");
  EXPECT_THAT(Call(child, Bash("touch a ../outside/a ../beyond")), WasDenied());
  EXPECT_TRUE(exists(workspace / "a") && exists(outside / "a"));
  EXPECT_FALSE(exists(root.path() / "beyond"));
}

TEST_F(Lineage, AChildCanBeNarrowerButNeverWider) {
  config = "[surfaces]\nfew = ['read_file']\nsome = ['read_file', 'bash']\nother = ['patch']";
  Put(workspace / ".git/hooks/sample", "");
  fs::create_directory_symlink(outside, workspace / "link");
  const std::string parent =
      Must(engine().CreateSession({.workspace = workspace, .surface = "some"})).id();
  const auto child = [&](SessionOptions options) {
    options.parent = parent;
    return engine().CreateSession(options);
  };

  EXPECT_TRUE(child({.workspace = root.Make("workspace/sub"), .preset = "read-only"}));
  EXPECT_TRUE(child({.surface = "few"}));
  for (const SessionOptions& wider :
       std::vector<SessionOptions>{{.preset = "danger-full-access"},
                                   {.preset = "gated-auto"},
                                   {.workspace = outside},
                                   {.workspace = workspace / "link"},
                                   {.workspace = workspace / ".git/hooks"},
                                   {.surface = "other"}}) {
    EXPECT_THAT(child(wider), FailsWith(Code::kInvalidArguments, "parent"));
  }
}

TEST_F(Lineage, AForkCannotRecoverAWiderPast) {
  const Session source = NewSession("danger-full-access");
  Must(source.GrantPath(outside));
  const std::int64_t wide = NextSeq(source) - 1;
  Must(source.SetPreset("read-only"));

  const Session fork = Must(source.Fork({.at = wide}));

  EXPECT_EQ(Must(fork.Events(0, wide + 1)), Must(source.Events(0, wide + 1)));
  EXPECT_THAT(Call(fork, Bash("touch a ../outside/a")), WasDenied());
  EXPECT_TRUE(fs::is_empty(workspace) && fs::is_empty(outside));
}

TEST_F(Lineage, NoCallOrApprovalFromBeforeAForkIsLiveInIt) {
  const Session source = NewSession("read-only");
  Call(source, WithId("first", Bash("touch a")));
  const CallRequest retry = WithId(
      "retry", Retry("touch a", {{"sandbox_permissions", "workspace-write"}}), OnAsk::kDefer);
  Must(engine().Decide(Call(source, retry).approval.value().id, Outcome::kAllowedOnce));

  const Session fork = Must(source.Fork());

  EXPECT_THAT(Call(fork, retry), Refused(Code::kEscalationUngrounded));
  EXPECT_FALSE(Call(fork, WithId("first", Bash("touch a"))).replayed);
  EXPECT_FALSE(exists(workspace / "a"));
  EXPECT_THAT(Call(source, retry), Succeeded());
}

TEST_F(Lineage, EachSessionHasItsOwnScratch) {
  const Session source = NewSession("read-only");
  const std::string note = Call(source, Bash("echo mine >$TMPDIR/a; printf $TMPDIR/a")).stdout_text;

  EXPECT_EQ(Call(source, Bash("cat " + note)).stdout_text, "mine\n");
  EXPECT_EQ(Call(Must(source.Fork()), Bash("cat " + note)).stdout_text, "");
  EXPECT_EQ(Call(ChildOf(source), Bash("cat " + note)).stdout_text, "");
}

TEST_F(Lineage, ALockStopsDescendantsInEveryWorkerUntilItIsLifted) {
  const Session parent = NewSession();
  const Session grandchild = ChildOf(ChildOf(parent));
  auto running = Begin(grandchild, Bash(kHold));
  AwaitStart();
  const Engine other = OpenEngine();

  Must(Must(other.GetSession(parent.id())).Lock("it went wrong"));

  EXPECT_THAT(Finish(running), EndedAs(CallStatus::kCancelled));
  Must(grandchild.Unlock());
  EXPECT_THAT(Call(grandchild, Bash("touch a")), Refused(Code::kSessionLocked));
  EXPECT_FALSE(exists(workspace / "a"));
  EXPECT_THAT(grandchild.Fork(), FailsWith(Code::kSessionLocked, parent.id()));
  EXPECT_THAT(engine().CreateSession({.parent = parent.id()}), FailsWith(Code::kSessionLocked, ""));
  EXPECT_THAT(Call(NewSession(), Bash("true")), Succeeded());

  Must(parent.Unlock());
  EXPECT_THAT(Call(grandchild, Bash("touch a")), Succeeded());
}

TEST_F(Lineage, LockingTheStoreStopsEverySession) {
  const Session busy = NewSession();
  const Session idle = NewSession();
  auto running = Begin(busy, Bash(kHold));
  AwaitStart();

  Must(OpenEngine().LockAll());

  EXPECT_THAT(Finish(running), EndedAs(CallStatus::kCancelled));
  EXPECT_THAT(Call(idle, Bash("touch a")), Refused(Code::kSessionLocked));
  EXPECT_THAT(engine().CreateSession({.workspace = workspace}),
              FailsWith(Code::kSessionLocked, "unlock --all"));
  EXPECT_FALSE(exists(workspace / "a"));
  Must(engine().UnlockAll());
  EXPECT_THAT(Call(idle, Bash("touch a")), Succeeded());
}

TEST_F(Lineage, LabelsAreInheritedAndFoundInPages) {
  const Session parent =
      Must(engine().CreateSession({.workspace = workspace, .labels = {{"tenant", "a"}}}));
  NewSession();
  const Session child = ChildOf(parent);
  const auto after = [&](const std::string& id) {
    return Must(engine().ListSessions({.labels = {{"tenant", "a"}}, .after = id, .limit = 1}));
  };

  ASSERT_THAT(after(""), SizeIs(1));
  EXPECT_EQ(after("")[0].id, parent.id());
  EXPECT_EQ(after(parent.id()).at(0).id, child.id());
  EXPECT_THAT(after(child.id()), IsEmpty());
}

}  // namespace
}  // namespace paddock
