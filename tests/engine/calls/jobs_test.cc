#include "tests/engine/world.h"

namespace paddock {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class BackgroundJobs : public EngineWorld {
 protected:
  static std::string StartJob(const Session& session, const std::string& command) {
    return Call(session, Bash(command, {{"background", true}})).job_id.value();
  }
  static CallResult Output(const Session& session, const std::string& job, int wait_s = 60) {
    return Call(session, ToolCall("job_output", {{"job_id", job}, {"wait_s", wait_s}}));
  }
};

TEST_F(BackgroundJobs, GiveEachPieceOfOutputOnceAndThenTheExitCode) {
  const Session session = NewSession();
  const std::string job = StartJob(session, Cat("echo first; ", kHold, "; exit 4"));
  CallResult early;
  ASSERT_TRUE(Eventually([&] { return !(early = Output(session, job, 0)).stdout_text.empty(); }));
  EXPECT_EQ(early.stdout_text, "first\n");
  EXPECT_EQ(early.exit_code, std::nullopt);
  EXPECT_THAT(Call(session, ToolCall("job_list")).text, HasSubstr(job + "\trunning"));

  LetGo();

  const CallResult late = Output(session, job);
  EXPECT_EQ(late.stdout_text, "done\n");
  EXPECT_EQ(late.exit_code, 4);
}

TEST_F(BackgroundJobs, KeepTheirPolicyAndTheirDenialsGroundARetry) {
  const Session session = NewSession();
  const std::string job = StartJob(session, Cat(kHold, "; touch kept ../outside/a"));
  AwaitStart();
  Must(session.SetPreset("read-only"));
  LetGo();

  const CallResult ended = Output(session, job);

  EXPECT_TRUE(exists(workspace / "kept"));
  EXPECT_FALSE(exists(outside / "a"));
  EXPECT_THAT(ended.text, HasSubstr("[sandbox: file access denied under workspace-write mode]"));
  AnswerEvery(&Reply::Allow);
  EXPECT_THAT(Call(session, Retry("touch ../outside/a", {{"write_paths", {outside}}})),
              Succeeded());
}

TEST_F(BackgroundJobs, BelongToTheirSession) {
  const Session owner = NewSession();
  const Session stranger = NewSession();
  const std::string job = StartJob(owner, kHold);

  EXPECT_EQ(Output(stranger, job).code, Code::kNotFound);
  EXPECT_EQ(Call(stranger, ToolCall("job_kill", {{"job_id", job}})).code, Code::kNotFound);
  LetGo();
  EXPECT_EQ(Output(owner, job).exit_code, 0);
}

TEST_F(BackgroundJobs, DoNotPassToANewSessionOfTheSameId) {
  const SessionOptions options{.id = "reused", .workspace = workspace};
  const std::string job = StartJob(Must(engine().CreateSession(options)), "echo private");
  Must(Audit(engine()).Delete("reused"));

  EXPECT_EQ(Output(Must(engine().CreateSession(options)), job).code, Code::kNotFound);
}

TEST_F(BackgroundJobs, AreLimitedForEachSession) {
  config = "limits.jobs = 1";
  const Session session = NewSession();
  const std::string job = StartJob(session, "sleep 60");

  EXPECT_THAT(Call(session, Bash("touch a", {{"background", true}})),
              Erred(Code::kLimitReached, "job_kill"));
  EXPECT_FALSE(exists(workspace / "a"));
  Call(session, ToolCall("job_kill", {{"job_id", job}}));
  EXPECT_EQ(Output(session, StartJob(session, "true")).exit_code, 0);
}

TEST_F(BackgroundJobs, EndWithACancelALockOrTheirEngine) {
  const Session cancelled = NewSession();
  const Session locked = NewSession();
  const Session closed = NewSession();
  for (const Session& session : {cancelled, locked, closed}) StartJob(session, "sleep 60");
  const Engine other = OpenEngine();

  Must(Must(other.GetSession(cancelled.id())).Cancel());
  Must(Must(other.GetSession(locked.id())).Lock());

  EXPECT_TRUE(Eventually(
      [&] { return !Logged(cancelled, "job/end").empty() && !Logged(locked, "job/end").empty(); }));
  EXPECT_THAT(Logged(closed, "job/end"), IsEmpty());
  Restart();
  EXPECT_THAT(Logged(Again(closed), "job/end"), SizeIs(1));
}

TEST_F(BackgroundJobs, ReportABrokenSandboxAtOnce) {
  config = "[sandbox]\nbackends = ['bwrap']\nbwrap = '/nonexistent/bwrap'";

  EXPECT_THAT(Call(NewSession(), Bash("touch a", {{"background", true}})),
              Erred(Code::kSandboxUnavailable, ""));
  EXPECT_FALSE(exists(workspace / "a"));
}

}  // namespace
}  // namespace paddock
