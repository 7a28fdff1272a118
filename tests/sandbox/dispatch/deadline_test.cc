// A command ends with its deadline, here a lease's, whatever its host does.

#include "events/src/log/lease.h"
#include "tests/sandbox/dispatch/watched.h"

namespace paddock {
namespace {

class Deadline : public BackendWorld {
 protected:
  Command Leased(const std::string& script) const {
    Command command = Script(script);
    command.deadline_fd = lease->timer();
    return command;
  }

  std::shared_ptr<Lease> lease = Must(Lease::Begin("test", std::chrono::hours(1), BootNow()));
};
PADDOCK_ON_EACH_BACKEND(Deadline);

TEST_P(Deadline, KillsTheWholeTreeWithNoGrace) {
  Watched watched(executor(), Leased(Cat("trap 'touch warned' TERM\n", kLeaveADaemon, "sleep 600")),
                  confinement);
  watched.process.Release();
  ASSERT_TRUE(Eventually([&] { return fs::exists(workspace / "up"); }));
  EXPECT_FALSE(DaemonIsDead(workspace));

  lease->End();

  const Execution end = watched.End();
  EXPECT_EQ(end.ending, Ending::kCancelled);
  EXPECT_TRUE(end.deadline_passed && end.all_dead);
  EXPECT_TRUE(DaemonIsDead(workspace));
  EXPECT_FALSE(fs::exists(workspace / "warned"));
}

TEST_P(Deadline, BindsAStandbyOnlyOnceItHasACommand) {
  for (int i = 0; i < 3; ++i) {
    const Execution end = Must(executor().Execute(Leased("touch early"), confinement));
    EXPECT_THAT(end, RanClean());
    EXPECT_FALSE(end.deadline_passed);
  }

  lease->End();

  EXPECT_THAT(executor().Execute(Leased("touch late"), confinement),
              FailsWith(Code::kSpawnFailed, "deadline"));
  EXPECT_THAT(Bash("touch unbound"), RanClean());
  EXPECT_TRUE(fs::exists(workspace / "early") && fs::exists(workspace / "unbound"));
  EXPECT_FALSE(fs::exists(workspace / "late"));
}

TEST_P(Deadline, IsOutOfTheCommandsReach) {
  const Execution end = Must(executor().Execute(
      Leased("for fd in {3..64}; do [ -e /dev/fd/$fd ] && echo $fd; done; echo none"),
      confinement));
  EXPECT_EQ(end.stdout_text, "none\n");
}

TEST(LeaseTerm, EndsAFifthEarlyAndNeverComesBack) {
  using std::chrono::seconds;
  const auto lease = Must(Lease::Begin("test", seconds(100), BootNow() - seconds(8)));
  EXPECT_TRUE(lease->live());
  EXPECT_TRUE(lease->Renew(BootNow()));
  EXPECT_FALSE(lease->ended().stop_requested());

  const auto late = Must(Lease::Begin("test", seconds(10), BootNow() - seconds(8)));
  EXPECT_FALSE(late->Renew(BootNow()));
  EXPECT_FALSE(late->live());
  EXPECT_TRUE(Eventually([&] { return late->ended().stop_requested(); }));
}

}  // namespace
}  // namespace paddock
