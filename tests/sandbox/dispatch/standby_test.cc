// A launcher that was started ahead of its command must confine it as a fresh one would.

#include <sched.h>
#include <sys/mount.h>

#include <csignal>
#include <thread>

#include "events/src/base/io.h"
#include "sandbox/src/network/namespace.h"
#include "tests/sandbox/fixture.h"

namespace paddock {
namespace {

using testing::ElementsAre;

std::vector<pid_t> ChildrenOf(pid_t parent) {
  std::vector<pid_t> children;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const std::string status = ReadFile(entry.path() / "status", 65536).value_or("");
    std::error_code gone;
    if (entry.is_symlink(gone) || status.find(Cat("\nPPid:\t", parent, '\n')) == status.npos)
      continue;
    children.push_back(std::stoi(entry.path().filename()));
  }
  return children;
}

class Standby : public BackendWorld {
 protected:
  // Runs commands until a launcher stands by with its mounts made, and returns its process.
  pid_t WarmUp() {
    Bash("true");
    Bash("true");
    return AwaitStandby();
  }

  static pid_t AwaitStandby() {
    pid_t standby = 0;
    EXPECT_TRUE(Eventually([&] {
      const std::vector<pid_t> children = ChildrenOf(::getpid());
      if (children.size() != 1) return false;
      standby = children.front();
      std::vector<pid_t> beneath = ChildrenOf(standby);
      if (under_bwrap() && !beneath.empty()) beneath = ChildrenOf(beneath.front());
      return !beneath.empty();
    }));
    return standby;
  }

  static bool IsGone(pid_t pid) {
    return Eventually([pid] { return !fs::exists(Cat("/proc/", pid)); });
  }
};
PADDOCK_ON_EACH_BACKEND(Standby);

TEST_P(Standby, NoneIsStartedForASingleCommand) {
  Bash("true");
  EXPECT_TRUE(Eventually([] { return ChildrenOf(::getpid()).empty(); }));
}

TEST_P(Standby, ItServesTheNextCommandAndSeesTheFilesOfThatMoment) {
  const pid_t standby = WarmUp();
  Put(root.path() / "beside-the-hidden-directory", "new");

  const Execution execution = Bash("cat ../beside*; echo >inside; echo >$O/new");

  EXPECT_EQ(execution.stdout_text, "new");
  EXPECT_THAT(execution.sandbox.denials, ElementsAre(Denial{Op::kCreate, outside / "new"}));
  EXPECT_TRUE(exists(workspace / "inside"));
  EXPECT_FALSE(exists(outside / "new"));
  EXPECT_TRUE(IsGone(standby));
}

TEST_P(Standby, OneThatIsStartedAfterACommandsEndJoinsTheSameNetwork) {
  const std::string network = Bash("readlink /proc/self/ns/net").stdout_text;
  pid_t standby = WarmUp();
  for (int round = 0; round < 3; ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));  // A caller in no hurry.
    EXPECT_EQ(Bash("readlink /proc/self/ns/net").stdout_text, network);
    ASSERT_TRUE(IsGone(standby));
    standby = AwaitStandby();
  }
}

TEST_P(Standby, ItDoesNotServeANarrowerPolicy) {
  WarmUp();
  MakeReadOnly();

  EXPECT_TRUE(Bash("echo >inside").sandbox.denied);
  EXPECT_FALSE(exists(workspace / "inside"));
}

TEST_P(Standby, AHiddenFileThatAppearsOrIsReplacedIsHidden) {
  confinement.hide.push_back(outside / "secret");
  Put(outside / "public", "public");
  for (int round = 0; round < 2; ++round) {
    Restart();
    WarmUp();
    // Twice, since the second file may get the inode number of the one that the standby hid.
    for (int i = 0; i < 2; ++i) {
      Put(outside / "new", "secret");
      fs::rename(outside / "new", outside / "secret");
    }
    EXPECT_EQ(Bash("cat $O/secret $O/public").stdout_text, "public");
  }
}

TEST_P(Standby, AHiddenFileThatTheHostRemovesBetweenCommandsStaysRemoved) {
  confinement.hide.push_back(workspace / "secret");
  for (int round = 0; round < 5; ++round) {
    Put(workspace / "secret", "secret");
    EXPECT_THAT(Bash("true"), RanClean());
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    EXPECT_THAT(Bash("true"), RanClean());
    fs::remove(workspace / "secret");
    std::this_thread::sleep_for(std::chrono::milliseconds(30));  // Time for a standby to start.
    ASSERT_FALSE(exists(workspace / "secret"));
  }
}

TEST_P(Standby, AWorkspaceThatWasMovedAwayIsNotWrittenTo) {
  WarmUp();
  fs::rename(workspace, outside / "old");
  fs::create_directory(workspace);

  EXPECT_TRUE(Bash("echo >inside; echo >$O/old/new").sandbox.denied);
  EXPECT_TRUE(exists(workspace / "inside"));
  EXPECT_TRUE(fs::is_empty(outside / "old"));
}

TEST_P(Standby, OneThatWasKilledIsReplacedAndTheCommandRunsOnce) {
  const pid_t launcher = ChildrenOf(WarmUp()).at(0);
  ::kill(launcher, SIGKILL);
  ASSERT_TRUE(IsGone(launcher));

  EXPECT_THAT(Bash("echo ran >>log"), RanClean());
  EXPECT_EQ(Get(workspace / "log"), "ran\n");
}

TEST_P(Standby, ANewMountIsSeen) {
  if (!machine.root || !NetNamespace::Make()) GTEST_SKIP() << "this user may not mount";
  const auto in_own_mounts = [&] {
    if (::unshare(CLONE_NEWNS) != 0 ||
        ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0) {
      ::_exit(2);
    }
    WarmUp();
    if (::mount("tmpfs", outside.c_str(), "tmpfs", 0, nullptr) != 0) ::_exit(2);
    Put(outside / "file", "mounted");
    const bool seen = Bash("cat $O/file").stdout_text == "mounted";
    Restart();
    ::_exit(seen ? 0 : 1);
  };
  EXPECT_EXIT(in_own_mounts(), testing::ExitedWithCode(0), "");
}

TEST_P(Standby, ItEndsWithItsSandbox) {
  const pid_t standby = WarmUp();
  const pid_t beneath = ChildrenOf(standby).at(0);
  Restart();

  EXPECT_TRUE(IsGone(standby));
  EXPECT_TRUE(IsGone(beneath));
}

}  // namespace
}  // namespace paddock
