// How the pipeline acts on the gate. tests/approval has the classifier's own tests.
#include <fcntl.h>

#include "events/src/base/fd.h"
#include "tests/engine/world.h"

namespace paddock {
namespace {

using testing::HasSubstr;
using testing::SizeIs;

class Gated : public EngineWorld {
 protected:
  Session With(Gate gate) {
    Session session = NewSession();
    Must(session.SetPolicy({.gate = gate}));
    return session;
  }
};

TEST_F(Gated, SafeRunsReadersRefusesWritersAndConfinesTheUnclear) {
  const Session session = With(Gate::kSafe);

  EXPECT_THAT(Call(session, Bash("ls")), Succeeded());
  EXPECT_THAT(Call(session, Bash("touch a")), Refused(Code::kCommandRefused));
  EXPECT_THAT(Call(session, ToolCall("write_file", {{"path", "a"}, {"content", ""}})),
              Refused(Code::kCommandRefused));
  EXPECT_THAT(Call(session, Bash("$(echo touch) a")), WasDenied());
  EXPECT_TRUE(fs::is_empty(workspace));
}

TEST_F(Gated, AMisjudgedReaderMeetsTheKernel) {
  config = "[[gate.rules]]\nprefix = ['touch']\nclass = 'read-only'";
  const Session session = With(Gate::kAuto);

  EXPECT_THAT(Call(session, Bash("touch a")), WasDenied());
  EXPECT_THAT(Call(session, Bash("mkdir b")), Succeeded());
  EXPECT_FALSE(exists(workspace / "a"));
}

TEST_F(Gated, ARuleRefusesByName) {
  config = "[[gate.rules]]\nprefix = ['touch', 'production']\nclass = 'dangerous'";
  const Session session = With(Gate::kAuto);

  const CallResult refused = Call(session, Bash("true && env touch production"));

  EXPECT_THAT(refused, Refused(Code::kCommandRefused));
  EXPECT_THAT(refused.text, HasSubstr("touch production"));
  EXPECT_FALSE(exists(workspace / "production"));
  EXPECT_THAT(Call(session, Bash("touch staging")), Succeeded());
}

TEST_F(Gated, AGatedEscalationIsOneAskThatNoAccessRuleAnswers) {
  config = Cat("[[approval.rules]]\npath = '", outside, "'\nanswer = 'allow'");
  const Session session = With(Gate::kAsk);
  AnswerEvery(&Reply::Allow);
  EXPECT_THAT(Call(session, Bash("touch ../outside/a")), WasDenied());

  const CallResult retried =
      Call(session, Retry("touch ../outside/a", {{"write_paths", {outside}}}));

  EXPECT_TRUE(exists(outside / "a"));
  EXPECT_EQ(retried.approval.value().by, "reviewer");
  EXPECT_THAT(Logged(session, "approval/asked"), SizeIs(2));
}

TEST_F(Gated, LookingAtATargetNeverDropsTheLogsLocks) {
  ONLY_ON_SQLITE();
  const Session session =
      Must(engine().CreateSession({.workspace = root.path(), .preset = "read-only"}));
  Must(session.SetPolicy({.gate = Gate::kAuto}));
  // A lock of this kind conflicts with SQLite's even within one process.
  const Fd probe(::open((state / "log.db").c_str(), O_RDONLY | O_CLOEXEC));
  const auto is_locked = [&] {
    struct flock all = {.l_type = F_WRLCK};
    return ::fcntl(probe.get(), F_OFD_GETLK, &all) == 0 && all.l_type != F_UNLCK;
  };
  ASSERT_TRUE(is_locked());

  Call(session, Bash("echo x >>state/log.db"));

  EXPECT_TRUE(is_locked());
  Restart();
}

TEST_F(Gated, GuardedTargetsAreRefusedToToolsAndCommandsOnlyWithTheGateOn) {
  Put(workspace / "generated/a.h", "old");
  fs::create_directory_symlink("generated", workspace / "alias");
  const Session session = With(Gate::kAuto);
  const CallRequest write = ToolCall("write_file", {{"path", "alias/a.h"}, {"content", "new"}});

  EXPECT_THAT(Call(session, write), Refused(Code::kTargetRefused));
  EXPECT_THAT(Call(session, Bash("echo new >generated/a.h")), Refused(Code::kTargetRefused));
  EXPECT_EQ(Get(workspace / "generated/a.h"), "old");
  EXPECT_THAT(Call(With(Gate::kNone), write), Succeeded());
}

}  // namespace
}  // namespace paddock
