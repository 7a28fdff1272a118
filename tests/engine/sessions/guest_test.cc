// The library in a host that has habits of its own.
#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "events/src/base/fd.h"
#include "tests/engine/world.h"

namespace paddock {
namespace {

using testing::HasSubstr;
using testing::SizeIs;

class Guest : public EngineWorld, public testing::WithParamInterface<std::string> {
 protected:
  Guest() { config = Cat("sandbox.backends = ['", GetParam(), "']"); }

  static std::ptrdiff_t Count(const char* directory) {
    return std::distance(fs::directory_iterator(directory), {});
  }
};

TEST_P(Guest, ACallOutlivesTheThreadsThatOpenedTheEngineAndSentIt) {
  std::future<Result<CallResult>> call;
  std::jthread([&] {
    call = Begin(NewSession(), Bash(kHold));
    AwaitStart();
  }).join();

  LetGo();

  EXPECT_EQ(Finish(call).stdout_text, "done\n");
}

TEST_P(Guest, AHostMayIgnoreItsChildren) {
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  const CallResult result = Call(NewSession(), Bash("(exit 7); exit $?"));
  Restart();
  std::ignore = std::signal(SIGCHLD, before);

  EXPECT_EQ(result.exit_code, 7);
}

TEST_P(Guest, TheHostsOwnChildIsLeftForIt) {
  std::string program = "true";
  const std::array<char*, 2> argv = {program.data(), nullptr};
  pid_t child = 0;
  ASSERT_EQ(::posix_spawnp(&child, argv[0], nullptr, nullptr, argv.data(), environ), 0);

  EXPECT_THAT(Call(NewSession(), Bash("true")), Succeeded());
  Restart();

  EXPECT_EQ(::waitpid(child, nullptr, 0), child);
  EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG | __WALL), -1);
}

TEST_P(Guest, ThousandsOfOpenDescriptorsNeitherHinderNorLeak) {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  std::vector<Fd> held;
  while (held.size() < std::min<rlim_t>(3000, files.rlim_max - 200)) {
    held.emplace_back(::open("/dev/null", O_RDONLY));  // NOLINT(android-cloexec-open)
  }

  EXPECT_EQ(Call(NewSession(), Bash("ls /proc/$$/fd; true")).stdout_text, "0\n1\n2\n");
}

TEST_P(Guest, TheProcessIsLeftAsItWas) {
  const auto habits = [] {
    const mode_t mask = ::umask(0);
    ::umask(mask);
    std::string seen = Cat(fs::current_path(), " ", mask);
    for (char** variable = environ; *variable != nullptr; ++variable) seen += *variable;
    for (const int number : {SIGCHLD, SIGPIPE, SIGINT, SIGTERM}) {
      struct sigaction action = {};
      ::sigaction(number, nullptr, &action);
      seen += action.sa_handler == SIG_DFL ? " default" : " changed";
    }
    return seen;
  };
  const std::string before = habits();
  testing::internal::CaptureStdout();

  const Session session = NewSession();
  Call(session, Bash("echo loud"));
  Call(session, ToolCall("write_file", {{"path", "a"}, {"content", ""}}));

  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_EQ(habits(), before);
}

TEST_P(Guest, ACallbackThatThrowsIsReportedToTheSink) {
  std::promise<std::string> said;
  const Engine engine = Must(Engine::Open(
      {.home = state, .config_text = config, .log = [&](Severity severity, std::string_view text) {
         if (severity == Severity::kError) said.set_value(std::string(text));
       }}));
  const Session session = Must(engine.CreateSession({.workspace = workspace}));

  session.Call(Bash("true"), [](const Result<CallResult>&) { throw std::runtime_error("oops"); });

  EXPECT_THAT(said.get_future().get(), HasSubstr("oops"));
  EXPECT_THAT(Call(session, Bash("true")), Succeeded());
}

TEST_P(Guest, ThreadsDoNotGrowWithCallsAndNothingOutlastsTheEngine) {
  Call(NewSession(), Bash("true"));  // A sanitizer starts a thread of its own with the first.
  Restart();
  const std::ptrdiff_t descriptors = Count("/proc/self/fd");
  const std::ptrdiff_t threads = Count("/proc/self/task");
  const Session session = NewSession();
  std::vector<std::future<Result<CallResult>>> calls;
  while (calls.size() < 48) calls.push_back(Begin(session, Bash("sleep 60")));
  ASSERT_TRUE(Eventually([&] { return Must(session.Info()).running.size() == calls.size(); }));

  EXPECT_LT(Count("/proc/self/task") - threads, 32);
  Restart();

  EXPECT_EQ(Count("/proc/self/fd"), descriptors);
  EXPECT_TRUE(Eventually([&] { return Count("/proc/self/task") <= threads; }));
}

TEST_P(Guest, ManyThreadsShareOneSession) {
  const Session session = NewSession();
  std::atomic<int> written = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(6);
    for (int thread = 0; thread < 6; ++thread) {
      threads.emplace_back([&, thread] {
        for (int i = 0; i < 6; ++i) {
          const std::string name = Cat(thread, "-", i);
          const CallResult result = Call(session, Bash("touch " + name));
          const bool writable = result.sandbox.value().mode == Mode::kWorkspaceWrite;
          EXPECT_EQ(exists(workspace / name), writable);
          written += writable ? 1 : 0;
          Must(session.SetPreset((thread + i) % 2 == 0 ? "read-only" : "workspace-write"));
          Must(session.Append({{"chat/message"}}));
        }
      });
    }
  }

  EXPECT_GT(written, 0);
  EXPECT_THAT(Logged(session, "tool/result"), SizeIs(36));
}

INSTANTIATE_TEST_SUITE_P(Each, Guest, testing::Values("bwrap", "landlock"),
                         [](const auto& backend) { return backend.param; });

}  // namespace
}  // namespace paddock
