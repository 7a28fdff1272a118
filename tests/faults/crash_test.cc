// Kills an engine before, within and after each commit of a conversation, and resends it all.
// tests/e2e/test_kills.py does the same at random moments and under load.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <set>

#include "tests/engine/world.h"
#include "tests/faults/faulty_disk.h"

namespace paddock {
namespace {

using Access = FaultyDisk::Access;
using testing::AnyOf;
using testing::IsSubsetOf;

class Crash : public EngineWorld {
 protected:
  Crash() {
    config =
        "approval.require_denial = false\n"
        "[[hooks]]\nwhen = 'before'\ntools = ['write_file']\ncommand = 'true'\n"
        "[[hooks]]\nwhen = 'after'\ntools = ['write_file']\ncommand = 'true'\n";
  }

  // Each command notes in `record` that it ran, and each step which head it was told of.
  void Converse(const std::string& id, const fs::path& record) {
    const Session session = Must(engine().GetSession(id));
    AnswerEvery(&Reply::Allow);
    const auto send = [&](const std::string& name, const CallRequest& request, CallStatus status) {
      EXPECT_THAT(Call(session, WithId(name, request, OnAsk::kWait)).status,
                  AnyOf(status, CallStatus::kInterrupted))
          << name;
      std::ofstream(record / "heads", std::ios::app) << Must(session.Info()).head << "\n";
    };
    const auto note = [&](const char* name) { return Cat("echo ", name, " >>", record, "/ran; "); };
    const Json wider = {{"sandbox_permissions", "workspace-write"}};

    send("denied", Bash(note("denied") + "touch a"), CallStatus::kFailed);
    send("retry", Retry(note("retry") + "touch a", wider), CallStatus::kOk);
    send("edit", ToolCall("write_file", {{"path", record / "edited"}, {"content", ""}}),
         CallStatus::kOk);
    send("job", Bash(note("job") + "sleep 60", {{"background", true}}), CallStatus::kOk);
    Restart();
  }

  // Returns whether the conversation got as far as the given step, and so was killed.
  bool ConverseAndDieAt(int step, const std::string& id, const fs::path& record) {
    Restart();
    const pid_t child = ::fork();
    if (child == 0) {
      const FaultyDisk disk;
      FaultyDisk::Inject([steps = step, writes = 0](Access access) mutable {
        writes = access == Access::kWrite ? writes + 1 : 0;
        const bool distinct = access == Access::kSynced || writes == 1 || writes == 4;
        if (distinct && steps-- == 0) ::kill(::getpid(), SIGKILL);
        return 0;
      });
      Converse(id, record);
      ::_exit(HasFailure() ? 1 : 0);
    }
    int status = 0;
    ::waitpid(child, &status, 0);
    EXPECT_THAT(status, AnyOf(0, SIGKILL));
    return status == SIGKILL;
  }

  bool AnyProcessIsLeft() const {
    return std::ranges::any_of(fs::directory_iterator("/proc"), [&](const fs::path& process) {
      std::error_code gone;
      return fs::read_symlink(process / "cwd", gone) == workspace;
    });
  }

  static std::multiset<std::string> Lines(const fs::path& file) {
    std::ifstream in(file);
    return {std::istream_iterator<std::string>(in), {}};
  }
};

TEST_F(Crash, AtAnyStepNothingIsLostRepeatedUnloggedOrLeftRunning) {
  int step = 0;
  for (bool killed = true; killed && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    const fs::path record = root.Make(Cat("record-", step));
    const Session session = NewSession("read-only");
    Must(session.GrantPath(record));

    killed = ConverseAndDieAt(step, session.id(), record);

    EXPECT_TRUE(Eventually([&] { return !AnyProcessIsLeft(); }));
    std::set<std::string> hashes;
    std::set<std::string> started;
    for (const Event& event : Must(Again(session).Events())) hashes.insert(event.hash);
    for (const Json& start : Logged(Again(session), "tool/start")) started.insert(start["call_id"]);
    EXPECT_THAT(Lines(record / "heads"), IsSubsetOf(hashes));
    EXPECT_THAT(Lines(record / "ran"), IsSubsetOf(started));
    EXPECT_TRUE(!exists(record / "edited") || started.contains("edit"));

    Converse(session.id(), record);
    EXPECT_THAT(Lines(record / "ran"), IsSubsetOf({"denied", "retry", "job"}));
  }
  EXPECT_GT(step, 40);
}

}  // namespace
}  // namespace paddock
