// Version 2 and systemd, with plain files for the kernel's and a script for systemd-run.
#include "events/src/base/io.h"
#include "sandbox/src/limits/cgroupfs.h"
#include "sandbox/src/limits/scope.h"
#include "sandbox/src/spawn/spawn.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

class StandInCgroup : public testing::Test {
 protected:
  StandInCgroup() {
    for (const char* file : {"cgroup.type", "cgroup.subtree_control", "cgroup.procs",
                             "paddock-host/cgroup.procs", "memory.swap.max"}) {
      Put(At(file), "");
    }
    for (const char* file : {"memory.max", "pids.max", "cpu.max"}) Put(At(file), "max\n");
    Put(At("cgroup.controllers"), "cpuset cpu io memory pids\n");
  }

  fs::path At(const fs::path& file) const { return place.path / file; }

  TempDir root;
  CgroupPlace place{root.Make("a.scope"), CgroupVersion::kV2, {"memory", "pids", "cpu"}};
  ResourceLimits limits{.memory_mb = 100, .tasks = 20, .cpu_percent = 150};
};

TEST_F(StandInCgroup, AProcessThatIsAloneStepsIntoALeaf) {
  Put(At("cgroup.procs"), Cat(::getpid(), '\n'));

  Must(OpenToChildren(place));

  EXPECT_EQ(Get(At("paddock-host/cgroup.procs")), "0");
  EXPECT_EQ(Get(At("cgroup.subtree_control")), "+memory +pids +cpu");
}

TEST_F(StandInCgroup, OtherProcessesAreNeverMoved) {
  Put(At("cgroup.procs"), Cat(::getpid(), '\n', ::getpid() + 1, '\n'));

  EXPECT_THAT(OpenToChildren(place), FailsWith(Code::kSandboxUnavailable, "other processes"));
  EXPECT_EQ(Get(At("paddock-host/cgroup.procs")), "");
}

TEST_F(StandInCgroup, FromTheLeafCallsGoBesideIt) {
  const CgroupPlace leaf{At("paddock-host"), place.version, place.controllers};
  Put(At("cgroup.subtree_control"), "memory pids\n");

  Must(OpenToChildren(leaf));

  EXPECT_EQ(ParentForCalls(leaf), place.path);
  EXPECT_EQ(Get(At("cgroup.subtree_control")), "+cpu");
  EXPECT_TRUE(IsDelegated(leaf.path));
  EXPECT_FALSE(IsDelegated(place.path));
}

TEST_F(StandInCgroup, AControllerThatWasNotDelegatedIsNamed) {
  Put(At("cgroup.controllers"), "cpuset memory pids\n");

  EXPECT_THAT(OpenToChildren(place), FailsWith(Code::kSandboxUnavailable, "the cpu controller"));
}

TEST_F(StandInCgroup, EveryLimitIsWrittenOrItFails) {
  Must(ApplyLimits(place, limits));

  EXPECT_EQ(Get(At("memory.max")), "104857600");
  EXPECT_EQ(Get(At("memory.swap.max")), "0");
  EXPECT_EQ(Get(At("pids.max")), "20");
  EXPECT_EQ(Get(At("cpu.max")), "150000 100000");
  fs::remove(At("pids.max"));
  EXPECT_THAT(ApplyLimits(place, limits), FailsWith(Code::kSandboxUnavailable, "pids.max"));
}

TEST_F(StandInCgroup, OnlyAKillCountsAsRunningOutOfMemory) {
  Put(At("memory.events"), "low 0\nhigh 0\nmax 31\noom 1\noom_kill 0\noom_group_kill 0\n");
  EXPECT_FALSE(SawOutOfMemory(place));

  Put(At("memory.events"), "low 0\nhigh 0\nmax 31\noom 1\noom_kill 1\noom_group_kill 0\n");
  EXPECT_TRUE(SawOutOfMemory(place));
}

TEST_F(StandInCgroup, OnlyItsOwnLimitCountsAsReached) {
  Put(At("memory.events"), "max 40\noom 5\noom_kill 5\n");
  Put(At("memory.events.local"), "max 31\noom 2\noom_kill 0\n");

  EXPECT_EQ(MemoryLimitHits(place), 2);
}

TEST_F(StandInCgroup, AScopeCountsOnlyIfItHoldsEveryLimit) {
  Must(ApplyLimits(place, limits));
  EXPECT_EQ(Must(VerifyScope({place}, "a.scope", limits)), place);
  EXPECT_THAT(VerifyScope({place}, "b.scope", limits),
              FailsWith(Code::kSandboxUnavailable, "did not put the command in b.scope"));

  fs::remove(At("cpu.max"));
  EXPECT_THAT(VerifyScope({place}, "a.scope", limits),
              FailsWith(Code::kSandboxUnavailable, "cpu.max is missing"));
}

TEST_F(StandInCgroup, TheWrapperAsksTheUsersManagerAndBecomesTheCommand) {
  const fs::path script = root.path() / "systemd-run";
  Put(script,
      "#!/bin/sh\necho \"$XDG_RUNTIME_DIR\"\n"
      "while [ \"$1\" != -- ]; do printf '%s ' \"$1\"; shift; done\nshift\nexec \"$@\"\n");
  fs::permissions(script, fs::perms::owner_all);
  FdPair output = Must(MakePipe());
  SpawnRequest request{.argv = ScopeWrapper({script, "/run/user/7"}, "a.scope", limits),
                       .descriptors = {-1, output.theirs.get()}};
  request.argv.insert(request.argv.end(), {"/bin/sh", "-c", "echo pid $$"});

  const Child child = Must(Spawn(request));
  output.theirs.Reset();

  EXPECT_EQ(Must(ReadAll(output.ours.get(), 4096)),
            Cat("/run/user/7\n--user --scope --quiet --collect --no-ask-password --unit=a.scope "
                "--property=Delegate=yes --property=MemoryMax=100M --property=MemorySwapMax=0 "
                "--property=TasksMax=20 --property=CPUQuota=150% pid ",
                child.pid(), '\n'));
}

}  // namespace
}  // namespace paddock
