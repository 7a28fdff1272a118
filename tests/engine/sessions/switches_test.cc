#include "tests/engine/world.h"

namespace paddock {
namespace {

using Creation = EngineWorld;
using Switches = EngineWorld;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

TEST_F(Switches, LogThePresetAndOnlyTheKnobsThatChange) {
  const Session session = NewSession();
  const std::int64_t from = NextSeq(session);

  Must(session.SetPreset("read-only", "operator"));
  Must(session.SetPreset("read-only"));
  Must(session.SetPolicy({.mode = Mode::kReadOnly}));

  EXPECT_THAT(TypesFrom(session, from), ElementsAre("permission/preset", "sandbox/mode"));
  EXPECT_EQ(Logged(session, "sandbox/mode").back()["by"], "operator");
}

TEST_F(Switches, NameTheChosenPresetElseTheFirstMatchElseCustom) {
  config = "[presets.review]\nmode = 'read-only'\napproval = 'ask'";
  const Session session = NewSession();

  EXPECT_EQ(Must(session.SetPolicy({.mode = Mode::kReadOnly})).preset, "read-only");
  EXPECT_EQ(Must(session.SetPreset("review")).preset, "review");
  EXPECT_EQ(Must(session.SetPolicy({.approval = Approval::kNever})).preset, "custom");
  EXPECT_EQ(Must(session.SetPolicy({.approval = Approval::kAsk})).preset, "review");
  EXPECT_THAT(session.SetPreset("custom"), FailsWith(Code::kInvalidArguments, "review"));
}

TEST_F(Switches, OfTheDefaultTurnOnlyUnpinnedSessions) {
  const Session pinned = Must(engine().CreateSession({.workspace = workspace}));
  config = "pin_defaults = false";
  Restart();
  const Session unpinned = Must(engine().CreateSession({.workspace = workspace}));
  EXPECT_THAT(TypesFrom(unpinned), ElementsAre("session/created"));
  EXPECT_THAT(Call(unpinned, Bash("touch before")), Succeeded());

  config = "default_preset = 'read-only'";
  Restart();

  EXPECT_THAT(Call(Again(pinned), Bash("touch pinned")), Succeeded());
  EXPECT_THAT(Call(Again(unpinned), Bash("touch unpinned")), WasDenied());
  EXPECT_FALSE(exists(workspace / "unpinned"));
}

TEST_F(Switches, FromAnotherWorkerGovernTheNextCallAndListTheRunningOne) {
  const Session session = NewSession();
  auto running = Begin(session, WithId("c", Bash(Cat(kHold, "; touch kept"))));
  AwaitStart();
  const Engine other = OpenEngine();

  const SessionInfo switched = Must(Must(other.GetSession(session.id())).SetPreset("read-only"));

  EXPECT_THAT(switched.running, ElementsAre("c"));
  EXPECT_THAT(Call(session, Bash("touch next")), WasDenied());
  LetGo();
  EXPECT_THAT(Finish(running), Succeeded());
  EXPECT_TRUE(exists(workspace / "kept"));
  EXPECT_FALSE(exists(workspace / "next"));
}

TEST_F(Switches, ToANarrowerModeRevokePathGrants) {
  const Session session = NewSession();
  Must(session.GrantPath(outside));
  const Grant host = Must(session.GrantHost("example.org"));

  EXPECT_THAT(Must(session.SetPolicy({.gate = Gate::kAuto})).grants, SizeIs(2));
  EXPECT_THAT(Must(session.SetPreset("read-only")).grants, ElementsAre(host));
}

TEST_F(Switches, ChangeTheContextWhichIsGivenOnlyWhenItDiffers) {
  const Session session = NewSession();

  EXPECT_THAT(Must(session.Context()).value(), HasSubstr("workspace-write"));
  EXPECT_EQ(Must(session.Context()), std::nullopt);
  EXPECT_NE(Must(session.Context(/*force=*/true)), std::nullopt);
  Must(session.SetPreset("read-only"));
  EXPECT_THAT(Must(session.Context()).value(), HasSubstr("read-only"));
  Must(session.GrantPath(outside));
  EXPECT_THAT(Must(session.Context()).value(), HasSubstr(outside.native()));
}

TEST_F(Creation, RefusesBadOptionsAndLeavesNothing) {
  const auto create = [&](const SessionOptions& options) {
    return engine().CreateSession(options);
  };
  Must(create({.id = "taken", .workspace = workspace}));

  EXPECT_THAT(create({.id = "taken", .workspace = workspace}),
              FailsWith(Code::kAlreadyExists, "taken"));
  EXPECT_THAT(create({.id = "../x", .workspace = workspace}),
              FailsWith(Code::kInvalidArguments, "letters"));
  EXPECT_THAT(create({.workspace = workspace / "missing"}), FailsWith(Code::kNotFound, "missing"));
  EXPECT_THAT(create({.workspace = workspace, .preset = "wide"}),
              FailsWith(Code::kInvalidArguments, "read-only"));
  EXPECT_THAT(create({.workspace = root.path()}), FailsWith(Code::kStateExposed, state.native()));
  EXPECT_THAT(Must(engine().ListSessions()), SizeIs(1));
  EXPECT_THAT(Must(engine().ListSessions({.labels = {{"no", "such"}}})), IsEmpty());
}

}  // namespace
}  // namespace paddock
