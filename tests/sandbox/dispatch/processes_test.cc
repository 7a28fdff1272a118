// A command's life, in each way that it can be run.

#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "tests/sandbox/dispatch/watched.h"

namespace paddock {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Keeps the file `up` until it gets TERM.
constexpr const char* kTidy =
    "trap 'rm up; exit 0' TERM; echo >up; while :; do sleep .05 & wait; done";

// Backend::kNone stands for full access.
class Processes : public BackendWorld {
 protected:
  void SetUp() override {
    if (GetParam() != Backend::kNone) return BackendWorld::SetUp();
    confinement.mode = Mode::kDangerFullAccess;
  }

  Watched StartWithDaemon() {
    Watched watched = StartUntilUp(Cat(kLeaveADaemon, "sleep 600"));
    EXPECT_FALSE(DaemonIsDead(workspace));
    return watched;
  }
  // `script` makes the file `up` when it is ready.
  Watched StartUntilUp(const std::string& script) {
    fs::remove(workspace / "up");
    Watched watched(executor(), Script(script), confinement);
    watched.process.Release();
    EXPECT_TRUE(Eventually([&] { return exists(workspace / "up"); }));
    return watched;
  }
  Execution WithTimeout(const std::string& script) {
    Command command = Script(script);
    command.timeout = std::chrono::seconds(1);
    return Must(executor().Execute(command, confinement));
  }
};
INSTANTIATE_TEST_SUITE_P(Each, Processes,
                         testing::Values(Backend::kBwrap, Backend::kLandlock, Backend::kNone),
                         testing::PrintToStringParamName());

TEST_P(Processes, ExitCodesAndSignalsAreTheCommandsOwn) {
  for (const int code : {0, 1, 125, 126, 127, 137}) {
    const Execution execution = Bash(Cat("echo 'bwrap: paddock-launcher: x' >&2; exit ", code));
    EXPECT_EQ(execution.ending, Ending::kExited);
    EXPECT_EQ(execution.exit_code, code);
  }
  const Execution killed = Bash("kill -KILL 0");
  EXPECT_EQ(killed.ending, Ending::kSignalled);
  EXPECT_EQ(killed.signal, SIGKILL);
  EXPECT_EQ(killed.exit_code, std::nullopt);
  EXPECT_TRUE(killed.all_dead);
}

TEST_P(Processes, ArgumentsInputAndDirectoryArrive) {
  const Command command{.argv = {"sh", "-c", "pwd; printf '[%s]' \"$@\"; wc -c", "-", "", "a b"},
                        .workdir = root.Make("workspace/sub"),
                        .input = std::string(300000, 'x')};
  EXPECT_EQ(Must(executor().Execute(command, confinement)).stdout_text,
            Cat(workspace, "/sub\n[][a b]300000\n"));
}

TEST_P(Processes, WhatCannotBeSpawnedSaysWhyAndCondemnsNoBackend) {
  const auto run = [&](Command command) {
    return executor().Execute(std::move(command), confinement);
  };

  EXPECT_THAT(run({.argv = {"no-such-program"}}), FailsWith(Code::kSpawnFailed, "no-such-program"));
  EXPECT_THAT(run({.argv = {"true"}, .workdir = "absent"}),
              FailsWith(Code::kSpawnFailed, "absent"));
  EXPECT_THAT(run({.argv = {"true", std::string(1, '\0')}}), FailsWith(Code::kSpawnFailed, "NUL"));
  EXPECT_THAT(run({.argv = {"true", std::string(4 << 20, 'x')}}),
              FailsWith(Code::kSpawnFailed, "too long"));
  EXPECT_THAT(run({}), FailsWith(Code::kSpawnFailed, "no program"));
  EXPECT_THAT(Bash("true"), RanClean());
}

TEST_P(Processes, NothingRunsBeforeItsRelease) {
  Watched held(executor(), Script("echo >held"), confinement);
  Watched released(executor(), Script("echo >released"), confinement);
  Bash("true");
  released.process.Release();
  held.process.Cancel();
  held.process.Release();

  EXPECT_THAT(released.End(), RanClean());
  EXPECT_EQ(held.End().ending, Ending::kCancelled);
  EXPECT_TRUE(exists(workspace / "released"));
  EXPECT_FALSE(exists(workspace / "held"));
}

TEST_P(Processes, TheTreeIsDeadWhenTheEndIsReported) {
  EXPECT_TRUE(Bash(std::string(kLeaveADaemon)).all_dead);
  EXPECT_TRUE(DaemonIsDead(workspace));
}

TEST_P(Processes, AProcessThatKeepsChangingItsIdDiesToo) {
  const Execution execution = Bash(
      "exec 9>held; flock 9; mkfifo up\n"
      "python3 -c 'import os\nfor hop in range(20000):\n"
      "  if os.fork(): os._exit(0)\n  os.setsid()\n  if hop == 20: open(\"up\", \"w\").close()\n"
      "open(\"outran\", \"w\")'; cat up");

  EXPECT_TRUE(execution.all_dead);
  EXPECT_TRUE(DaemonIsDead(workspace));
  EXPECT_FALSE(exists(workspace / "outran"));
}

TEST_P(Processes, CancellingKillsTheTree) {
  Watched watched = StartWithDaemon();
  watched.process.Cancel();

  EXPECT_EQ(watched.End().ending, Ending::kCancelled);
  EXPECT_TRUE(DaemonIsDead(workspace));
}

TEST_P(Processes, ACancelledCommandMayCleanUpAndIsStillCancelled) {
  Watched watched = StartUntilUp(kTidy);
  watched.process.Cancel();

  const Execution execution = watched.End();
  EXPECT_EQ(execution.ending, Ending::kCancelled);
  EXPECT_EQ(execution.exit_code, 0);
  EXPECT_FALSE(exists(workspace / "up"));
}

TEST_P(Processes, ADetachedAndStoppedProcessMayCleanUpToo) {
  if (!sees_itself()) GTEST_SKIP() << "the script watches /proc";
  Watched watched = StartUntilUp(
      "setsid bash -c \"trap 'rm up; exit' TERM; kill -STOP \\$\\$; sleep 600\" &\n"
      "until grep -q stopped /proc/$!/status; do sleep .01; done; echo >up; wait");
  watched.process.Cancel();

  EXPECT_EQ(watched.End().ending, Ending::kCancelled);
  EXPECT_FALSE(exists(workspace / "up"));
}

TEST_P(Processes, ACancelKillsWhatIgnoresTermAndKeepsForking) {
  Watched watched =
      StartUntilUp(Cat("trap '' TERM; ", kLeaveADaemon, "while :; do sleep 600 & sleep .02; done"));
  watched.process.Cancel();

  const Execution execution = watched.End();
  EXPECT_EQ(execution.signal, SIGKILL);
  EXPECT_TRUE(execution.all_dead);
  EXPECT_TRUE(DaemonIsDead(workspace));
}

TEST_P(Processes, ACancelledGitLeavesNoLock) {
  Unconfined("git init -q; echo >a; git add a");
  Watched watched = StartUntilUp(
      "GIT_EDITOR='echo >up; sleep 600; :' git -c user.name=a -c user.email=a@a.test commit -a");
  ASSERT_TRUE(exists(workspace / ".git/index.lock"));
  watched.process.Cancel();

  EXPECT_EQ(watched.End().ending, Ending::kCancelled);
  EXPECT_FALSE(exists(workspace / ".git/index.lock"));
}

TEST_P(Processes, WhatACommandLeavesBehindMayCleanUp) {
  EXPECT_THAT(Bash(Cat("(", kTidy, ") & until [ -e up ]; do sleep .01; done")), RanClean());
  EXPECT_FALSE(exists(workspace / "up"));
}

TEST_P(Processes, ACommandMayCleanUpWhenItsSandboxOrItsHostGoes) {
  const auto die_while_running = [&] {
    const Watched watched = StartUntilUp(kTidy);
    ::raise(SIGKILL);
  };
  EXPECT_EXIT(die_while_running(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_TRUE(Eventually([&] { return !exists(workspace / "up"); }));

  const Watched watched = StartUntilUp(kTidy);
  Restart();
  EXPECT_FALSE(exists(workspace / "up"));
}

TEST_P(Processes, DestroyingTheSandboxEndsItsCommands) {
  Watched watched = StartWithDaemon();
  Restart();

  EXPECT_TRUE(DaemonIsDead(workspace));
  EXPECT_EQ(watched.End().ending, Ending::kCancelled);
  watched.process.Cancel();
}

TEST_P(Processes, TheTreeDiesWithItsHost) {
  const auto die_while_running = [&] {
    const Watched watched = StartWithDaemon();
    ::raise(SIGKILL);
  };
  EXPECT_EXIT(die_while_running(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_TRUE(Eventually([&] { return DaemonIsDead(workspace); }));
}

TEST_P(Processes, ATimeoutGivesEveryProcessItsTermAndThenKills) {
  const Execution execution = WithTimeout(
      "echo before; (trap 'sleep .1; echo tidied; exit' TERM; sleep 600 & wait) &\n"
      "(trap '' TERM; sleep 600) & wait");

  EXPECT_EQ(execution.ending, Ending::kTimedOut);
  EXPECT_EQ(execution.stdout_text, "before\ntidied\n");
  EXPECT_TRUE(execution.all_dead);
}

TEST_P(Processes, HardLimitsApply) {
  options.limits.open_files = 100;
  EXPECT_EQ(Bash("ulimit -Hn; ulimit -Hc").stdout_text, "100\n0\n");
}

TEST_P(Processes, TheEnvironmentIsAnAllowList) {
  for (const char* name : {"PADDOCK_TEST_SECRET", "PADDOCK_TEST_PASSED"}) ::setenv(name, "1", 1);
  options.env_pass = {"*_TEST_PASS*"};

  EXPECT_THAT(Bash("env").stdout_text,
              AllOf(Not(HasSubstr("SECRET")), HasSubstr("PADDOCK_TEST_PASSED=1\n"),
                    HasSubstr(Cat("TMPDIR=", tmpdir(), "\n")), HasSubstr("GIT_PAGER=cat\n")));
}

TEST_P(Processes, StartUpVariablesActOnlyOnTheCommand) {
  Put(workspace / "rc", "echo sourced");
  options.env_set["BASH_ENV"] = workspace / "rc";
  options.env_set["LD_PRELOAD"] = "/no/such/library.so";

  const Execution execution = Bash("");
  EXPECT_EQ(execution.stdout_text, "sourced\n");
  EXPECT_EQ(std::ranges::count(execution.stderr_text, '\n'), 1) << "one loader, one complaint";
}

TEST_P(Processes, TheHostMayIgnoreSignalsAndLoseItsThreads) {
  const auto child_action = ::signal(SIGCHLD, SIG_IGN);
  const auto pipe_action = ::signal(SIGPIPE, SIG_IGN);
  std::optional<Watched> watched;
  std::thread([&] {
    watched.emplace(executor(), Script("yes | true; exit ${PIPESTATUS[0]}"), confinement);
  }).join();
  watched->process.Release();

  EXPECT_EQ(watched->End().exit_code, 128 + SIGPIPE);
  Restart();
  ::signal(SIGCHLD, child_action);
  ::signal(SIGPIPE, pipe_action);
}

TEST_P(Processes, ManyCommandsOverlapAndLeaveNothingBehind) {
  const auto count = [](const char* path) {
    return std::distance(fs::directory_iterator(path), {});
  };
  const auto descriptors = count("/proc/self/fd");
  std::vector<Watched> commands;
  for (int i = 0; i < 20; ++i) {
    const std::string script =
        Cat("echo >", i, "; until [ -e 0 -a -e 19 ]; do sleep .05; done; echo ", i);
    commands.emplace_back(executor(), Script(script), confinement).process.Release();
  }
  for (int i = 0; i < 20; ++i) EXPECT_EQ(commands[i].End().stdout_text, Cat(i, "\n"));
  Restart();

  EXPECT_EQ(count("/proc/self/fd"), descriptors);
  EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1);
}

using FullAccess = SandboxWorld;

TEST_F(FullAccess, SkipsTheBackendsAndHasTheHostsNetwork) {
  options.backends = {};
  confinement.mode = Mode::kDangerFullAccess;

  EXPECT_EQ(Bash("echo >$O/new").sandbox,
            (SandboxFacts{.mode = Mode::kDangerFullAccess, .network = Network::kHost}));
  EXPECT_TRUE(exists(outside / "new"));
}

TEST_F(FullAccess, KillingTheLauncherLeavesTheDeathUnconfirmedAndRunsNothingTwice) {
  confinement.mode = Mode::kDangerFullAccess;

  EXPECT_FALSE(Bash("echo ran >>log; kill -KILL $PPID").all_dead);
  EXPECT_EQ(Get(workspace / "log"), "ran\n");
}

}  // namespace
}  // namespace paddock
