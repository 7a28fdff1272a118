// Sandbox::Confine, used as a host would use it: with its own posix_spawn, streams and wait.

#include <spawn.h>
#include <sys/wait.h>

#include <csignal>

#include "tests/sandbox/dispatch/watched.h"

namespace paddock {
namespace {

using testing::HasSubstr;
using testing::Optional;

std::vector<char*> ForExec(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

class HostSpawned : public BackendWorld {
 protected:
  // The streams are the files `in`, `out` and `err` outside the workspace.
  void Launch(std::vector<std::string> argv) {
    sandbox = Must(Sandbox::Create(options));
    confined = Must(sandbox->Confine(std::move(argv), confinement));
    Put(outside / "in", "request\n");
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    int number = 0;
    for (const char* name : {"in", "out", "err"}) {
      const int flags = number == 0 ? O_RDONLY : O_WRONLY | O_CREAT | O_APPEND;
      ::posix_spawn_file_actions_addopen(&actions, number++, (outside / name).c_str(), flags, 0600);
    }
    number = Confined::kFirstDescriptor;
    for (const int fd : confined.descriptors)
      ::posix_spawn_file_actions_adddup2(&actions, fd, number++);
    ::posix_spawn_file_actions_addopen(&actions, 50, "/", O_RDONLY,
                                       0);  // As a careless host might.
    EXPECT_EQ(::posix_spawn(&pid, confined.argv[0].c_str(), &actions, nullptr,
                            ForExec(confined.argv).data(), ForExec(confined.environment).data()),
              0);
    ::posix_spawn_file_actions_destroy(&actions);
  }
  void LaunchWithDaemon() {
    Launch(Script(Cat(kLeaveADaemon, "sleep 600")).argv);
    ASSERT_TRUE(Eventually([&] { return exists(workspace / "up"); }));
    ASSERT_FALSE(DaemonIsDead(workspace));
  }
  int Wait() const {
    int status = 0;
    ::waitpid(pid, &status, 0);
    return WEXITSTATUS(status);
  }

  std::optional<Sandbox> sandbox;
  Confined confined;
  pid_t pid = 0;
};
PADDOCK_ON_EACH_BACKEND(HostSpawned);

TEST_P(HostSpawned, TheCommandTalksOverTheHostsStreams) {
  Launch(Script("cat >>/dev/stdout; ls /proc/$$/fd; echo $TMPDIR; exit 7").argv);

  EXPECT_EQ(Wait(), 7);
  EXPECT_EQ(Get(outside / "out"),
            Cat("request\n", sees_itself() ? "0\n1\n2\n" : "", tmpdir(), "\n"));
  EXPECT_EQ(confined.sandbox.backend, GetParam());
  EXPECT_EQ(confined.sandbox.enforcement, best_enforcement());
}

TEST_P(HostSpawned, ThePolicyHoldsAndItsSignaturesShowADenial) {
  Put(outside / "file", "");
  Launch(Script("echo >inside; chmod 751 inside $O/file; echo >$O/new").argv);
  const int code = Wait();

  EXPECT_EQ(fs::status(workspace / "inside").permissions(), fs::perms(0751));
  EXPECT_NE(fs::status(outside / "file").permissions(), fs::perms(0751));
  EXPECT_FALSE(exists(outside / "new"));
  EXPECT_TRUE(confined.Denied(code, Get(outside / "err")));
}

TEST_P(HostSpawned, ItsRulesShowThatACommandNeverRan) {
  Launch({"no-such-program"});
  const int code = Wait();

  EXPECT_THAT(confined.RunnerFailure(code, Get(outside / "err")),
              Optional(HasSubstr("no-such-program")));
  EXPECT_EQ(confined.RunnerFailure(2, Get(outside / "err")), std::nullopt);
}

TEST_P(HostSpawned, TerminatingTheProcessEndsTheTree) {
  LaunchWithDaemon();
  ::kill(pid, SIGTERM);
  Wait();
  EXPECT_TRUE(Eventually([&] { return DaemonIsDead(workspace); }));
}

TEST_P(HostSpawned, DroppingTheLifetimeEndsTheTree) {
  LaunchWithDaemon();
  confined = {};

  EXPECT_EQ(Wait(), 128 + SIGTERM);
  EXPECT_TRUE(DaemonIsDead(workspace));
}

TEST_P(HostSpawned, DestroyingTheSandboxEndsTheTree) {
  LaunchWithDaemon();
  sandbox.reset();

  EXPECT_EQ(Wait(), 128 + SIGTERM);
  EXPECT_TRUE(DaemonIsDead(workspace));
}

}  // namespace
}  // namespace paddock
