// Real commands under real limits, through the public Sandbox.
#include <csignal>
#include <optional>

#include "events/src/base/io.h"
#include "sandbox/src/limits/cgroupfs.h"
#include "sandbox/src/limits/limiter.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

using testing::HasSubstr;

// Holds 40 MB until its input ends.
constexpr const char* kHoldMemory =
    R"(hold() { python3 -c 'import sys; kept = b"x" * 40_000_000; sys.stdin.read()'; }; )";

class Limited : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    const Check check = CheckLimits({.memory_mb = 64, .tasks = 16, .cpu_percent = 100});
    if (check.ok) return;
    ASSERT_FALSE(::geteuid() == 0 && std::getenv("CI") != nullptr) << check.detail;
    GTEST_SKIP() << check.detail;
  }

  void Limit(const ResourceLimits& limits) {
    sandbox = Must(Sandbox::Create({.backends = {GetParam()}, .limits = limits}));
  }

  Execution Bash(const std::string& script) const {
    return Must(sandbox->Run(
        {.argv = {"bash", "-c", script}, .timeout = std::chrono::seconds(60), .groups = groups},
        confinement));
  }

  // Starts a script that goes on running, after it has written down its cgroups.
  Process Job(const std::string& script) const {
    Process job = sandbox->Start(
        {.argv = {"bash", "-c", "cat /proc/self/cgroup >new; mv new cgroups; " + script},
         .groups = groups},
        confinement, {});
    job.Release();
    return job;
  }

  std::vector<CgroupPlace> CgroupsOfJob(const std::vector<std::string>& controllers) const {
    EXPECT_TRUE(Eventually([&] { return exists(workspace / "cgroups"); }));
    return Must(
        LocateCgroups(Get(workspace / "cgroups"), Get("/proc/self/mountinfo"), controllers));
  }

  TempDir root;
  fs::path workspace = root.Make("workspace");
  Confinement confinement{.mode = Mode::kWorkspaceWrite,
                          .workspace = workspace,
                          .scratch = root.Make("scratch"),
                          .writable = {workspace}};
  std::vector<LimitGroup> groups;
  std::optional<Sandbox> sandbox;
};

INSTANTIATE_TEST_SUITE_P(Backends, Limited, testing::Values(Backend::kBwrap, Backend::kLandlock),
                         testing::PrintToStringParamName());

TEST_P(Limited, MemoryCountsTheWholeTreeAndEndsItAsThat) {
  Limit({.memory_mb = 100});

  const Execution one = Bash(Cat(kHoldMemory, "hold"));
  const Execution four = Bash(Cat(kHoldMemory, "sleep 600 | hold | hold | hold | hold; sleep 600"));

  EXPECT_EQ(one.exit_code, 0) << one.stderr_text;
  EXPECT_EQ(one.ending, Ending::kExited);
  EXPECT_EQ(four.ending, Ending::kOutOfMemory);
}

TEST_P(Limited, RunningOutOfMemoryIsReportedWhateverTheExitCodeAndMode) {
  Limit({.memory_mb = 30});

  EXPECT_EQ(Bash(Cat(kHoldMemory, "hold; true")).ending, Ending::kOutOfMemory);
  EXPECT_EQ(Bash("kill -KILL $$").ending, Ending::kSignalled);
  confinement.mode = Mode::kDangerFullAccess;
  EXPECT_EQ(Bash(Cat(kHoldMemory, "hold")).ending, Ending::kOutOfMemory);
}

TEST_P(Limited, ABurstOfForksStopsAtTheLimitWhileAnotherCallSucceeds) {
  Limit({.tasks = 20});
  const std::string burst = R"(
import os, pathlib, time
made = 0
try:
    while made < 100:
        if os.fork() == 0:
            time.sleep(60)
            os._exit(0)
        made += 1
except BlockingIOError:
    pass
pathlib.Path("made").write_text(f"{made}\n")
time.sleep(60))";
  const Process job = sandbox->Start({.argv = {"python3", "-c", burst}}, confinement,
                                     {.on_end = [](const auto&) {}});
  job.Release();
  ASSERT_TRUE(
      Eventually([&] { return ReadFile(workspace / "made", 9).value_or("").ends_with('\n'); }));

  EXPECT_EQ(Get(workspace / "made"), "19\n");
  confinement.scratch = root.Make("other");
  EXPECT_EQ(Bash("echo a | cat | cat").stdout_text, "a\n");
}

TEST_P(Limited, TheKernelThrottlesABusyCommand) {
  Limit({.cpu_percent = 10});
  const Process job = Job("while :; do :; done");
  const fs::path statistics = CgroupsOfJob({"cpu"}).front().path / "cpu.stat";

  EXPECT_THAT(Get(statistics), HasSubstr("\nnr_throttled "));
  EXPECT_TRUE(
      Eventually([&] { return Get(statistics).find("\nnr_throttled 0\n") == std::string::npos; }));
}

TEST_P(Limited, TheCgroupLiesBeneathTheEnginesOwnAndGoesWithTheCall) {
  const ResourceLimits limits{.memory_mb = 100, .tasks = 50, .cpu_percent = 100};
  if (CheckLimits(limits).detail.find("systemd") != std::string::npos) GTEST_SKIP();
  Limit(limits);
  const auto controllers = NeededControllers(limits);

  const auto places = Must(LocateCgroups(Bash("cat /proc/self/cgroup").stdout_text,
                                         Get("/proc/self/mountinfo"), controllers));

  const auto own = Must(CgroupsOf("self", controllers));
  ASSERT_EQ(places.size(), own.size());
  for (size_t i = 0; i < own.size(); ++i) {
    EXPECT_EQ(places[i].path.parent_path(), ParentForCalls(own[i]));
    EXPECT_TRUE(Eventually([&] { return !exists(places[i].path); }));
  }
}

TEST_P(Limited, NoCgroupOutlastsACrashAndARestart) {
  const ResourceLimits limits{.memory_mb = 100, .tasks = 50, .cpu_percent = 100};
  const auto crash = [&] {
    Limit(limits);
    const Process job = Job("sleep 600");
    for (const CgroupPlace& place : CgroupsOfJob(NeededControllers(limits))) {
      if (!exists(place.path)) std::abort();
    }
    ::raise(SIGKILL);
  };
  ASSERT_EXIT(crash(), testing::KilledBySignal(SIGKILL), "");

  Limit({.tasks = 10});  // The next engine need not have the same limits.

  for (const CgroupPlace& place : CgroupsOfJob(NeededControllers(limits))) {
    EXPECT_TRUE(Eventually([&] { return !exists(place.path); })) << place.path;
  }
}

TEST_P(Limited, AScopeThatWasStoppedIsReplaced) {
  const ResourceLimits limits{.tasks = 10};
  if (CheckLimits(limits).detail.find("systemd") == std::string::npos) GTEST_SKIP();
  Limit(limits);
  const auto scope = [this] {
    const std::string membership = Bash("cat /proc/self/cgroup").stdout_text;
    return Must(LocateCgroups(membership, Get("/proc/self/mountinfo"), {"pids"}))
        .front()
        .path.parent_path();
  };
  const fs::path first = scope();
  ASSERT_THAT(first.filename().native(), testing::MatchesRegex("paddock-.*[.]scope"));
  EXPECT_EQ(scope(), first);

  KillMembers(first);
  ASSERT_TRUE(Eventually([&] { return !exists(first); }));

  const fs::path second = scope();
  EXPECT_NE(second, first);
  sandbox.reset();
  EXPECT_TRUE(Eventually([&] { return !exists(second); }));
}

class Grouped : public Limited {
 protected:
  void SetUp() override {
    Limited::SetUp();
    Limit({});
  }
};

INSTANTIATE_TEST_SUITE_P(Backends, Grouped, testing::Values(Backend::kBwrap, Backend::kLandlock),
                         testing::PrintToStringParamName());

TEST_P(Grouped, TheLimitThatRanOutIsNamed) {
  const std::string hold = Cat(kHoldMemory, "hold");
  groups = {{"tenant", 200}, {"chat", 30}};
  EXPECT_EQ(Bash(hold).exhausted_group, "chat");
  groups = {{"tenant", 30}, {.name = "chat", .tasks = 50}};
  EXPECT_EQ(Bash(hold).exhausted_group, "tenant");
  groups = {{"tenant", 200}};
  EXPECT_EQ(Bash(hold).exit_code, 0);

  Limit({.memory_mb = 30});
  const Execution own = Bash(hold);
  EXPECT_EQ(own.ending, Ending::kOutOfMemory);
  EXPECT_EQ(own.exhausted_group, "");
}

TEST_P(Grouped, CommandsShareAGroupsTasksAndOthersDoNot) {
  const std::string forks = "exec timeout 60 true";
  groups = {{.name = "a", .tasks = 4}};
  ASSERT_EQ(Bash(forks).exit_code, 0);
  const Process job = Job("sleep 600 & sleep 600 & : >full; wait");
  ASSERT_TRUE(Eventually([&] { return exists(workspace / "full"); }));

  EXPECT_THAT(Bash(forks).stderr_text, HasSubstr("fork"));
  groups[0].name = "b";
  EXPECT_EQ(Bash(forks).exit_code, 0);
}

TEST_P(Grouped, AGroupsCgroupLastsAsLongAsItsCommands) {
  groups = {{"tenant", 200, 50, 100}, {.name = "chat", .cpu_percent = 50}};
  const std::vector<std::string> controllers = {"memory", "pids", "cpu"};
  const Process job = Job("sleep 600");
  const auto places = CgroupsOfJob(controllers);
  groups.pop_back();

  const auto beside = Must(LocateCgroups(Bash("cat /proc/self/cgroup").stdout_text,
                                         Get("/proc/self/mountinfo"), controllers));

  for (size_t i = 0; i < places.size(); ++i) {
    EXPECT_EQ(places[i].path.parent_path().parent_path(), beside[i].path.parent_path());
    EXPECT_TRUE(exists(places[i].path));
  }
  job.Cancel();
  for (const CgroupPlace& place : beside) {
    EXPECT_TRUE(Eventually([&] { return !exists(place.path.parent_path()); }));
  }
}

TEST(Limits, OneThatCannotBeAppliedRunsNothing) {
  const ResourceLimits limits{.tasks = 50};
  const Check check = CheckLimits(limits);
  if (check.ok) GTEST_SKIP() << "this user can have a cgroup";
  const TempDir root;
  const Confinement confinement{
      .mode = Mode::kDangerFullAccess, .workspace = root.path(), .scratch = root.path()};
  const Command touch{.argv = {"touch", "ran"}};

  EXPECT_THAT(Must(Sandbox::Create({.limits = limits})).Run(touch, confinement),
              FailsWith(Code::kSandboxUnavailable, "limits.tasks"));
  EXPECT_FALSE(exists(root.path() / "ran"));
  EXPECT_THAT(check.remedy, HasSubstr("unset limits.memory_mb"));
  EXPECT_FALSE(CheckLimits({}).ok);
  EXPECT_EQ(Must(Must(Sandbox::Create({})).Run(touch, confinement)).exit_code, 0);
}

}  // namespace
}  // namespace paddock
