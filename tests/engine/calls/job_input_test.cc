#include "tests/engine/world.h"

namespace paddock {
namespace {

using testing::HasSubstr;
using testing::Not;

class JobInput : public EngineWorld {
 protected:
  static std::string StartOnTerminal(const Session& session, const std::string& command) {
    return Call(session, Bash(command, {{"background", true}, {"tty", true}})).job_id.value();
  }
  static CallRequest Typing(const std::string& job, const std::string& text,
                            Json more = Json::object()) {
    more.update({{"job_id", job}, {"text", text}});
    more.emplace("wait_s", 60);
    return ToolCall("job_input", more);
  }
  static CallResult Until(const Session& session, const std::string& job,
                          const std::string& until) {
    return Call(session, ToolCall("job_output", {{"job_id", job}, {"until", until}}));
  }
};

TEST_F(JobInput, ReachesAShellThatKeepsItsState) {
  const Session session = NewSession();
  const std::string job = StartOnTerminal(session, "sh");
  Call(session, Typing(job, "n=6\n", {{"wait_s", 0}}));

  EXPECT_THAT(Call(session, Typing(job, "echo $((n * 7))\n", {{"until", R"(4\d)"}})).text,
              HasSubstr("42\n"));
  EXPECT_EQ(Call(session, Typing(job, "exit 3\n")).exit_code, 3);
  EXPECT_EQ(Call(session, Typing(job, "late\n")).code, Code::kNotFound);
}

TEST_F(JobInput, CanEndTheInputOrInterrupt) {
  const Session session = NewSession();
  const std::string sleeper = StartOnTerminal(session, "echo up; exec sleep 600");
  Until(session, sleeper, "up");

  EXPECT_EQ(
      Call(session, Typing(StartOnTerminal(session, "cat >f"), "a\nb", {{"eof", true}})).exit_code,
      0);
  EXPECT_EQ(Get(workspace / "f"), "a\nb");
  EXPECT_EQ(Call(session, Typing(sleeper, "\x03")).signal, SIGINT);
}

TEST_F(JobInput, IsRefusedWhileTheSessionIsNarrowerThanTheJob) {
  const Session session = NewSession();
  const std::string job = StartOnTerminal(session, "sh");

  Must(session.SetPreset("read-only"));
  EXPECT_THAT(Call(session, Typing(job, "touch refused\n")), Refused(Code::kJobPolicyWider));
  Must(session.SetPreset("workspace-write"));
  EXPECT_THAT(Call(session, Typing(job, "touch allowed; exit\n")), Succeeded());

  EXPECT_FALSE(exists(workspace / "refused"));
  EXPECT_TRUE(exists(workspace / "allowed"));
}

TEST_F(JobInput, ShowsADenialThatGroundsARetryWhichThenTakesNoInput) {
  const Session session = NewSession();
  const std::string job = StartOnTerminal(session, "sh");

  const CallResult denied =
      Call(session, Typing(job, "touch ../outside/a\n", {{"until", "touch: "}}));
  EXPECT_THAT(denied, WasDenied());
  EXPECT_THAT(denied.notes, testing::AllOf(HasSubstr("still running"), HasSubstr("write_paths")));
  EXPECT_THAT(denied.retry.value().write_paths, testing::ElementsAre(outside));

  AnswerEvery(&Reply::Allow);
  const std::string wider =
      Call(session, Retry("sh", {{"write_paths", {outside}}, {"background", true}, {"tty", true}}))
          .job_id.value();
  EXPECT_THAT(Call(session, Typing(wider, "touch ../outside/a\n")), Refused(Code::kJobPolicyWider));
  EXPECT_FALSE(exists(outside / "a"));
}

TEST_F(JobInput, IsShellComplexToTheGate) {
  const Session session = NewSession();
  const std::string job = StartOnTerminal(session, "sh");

  Must(session.SetPreset("gated-safe"));
  EXPECT_THAT(Call(session, Typing(job, "exit 1\n")), Refused(Code::kJobPolicyWider));
  Must(session.SetPreset("gated-ask"));
  EXPECT_THAT(
      Call(session, WithId("c", Typing(job, "exit 2\n"), OnAsk::kDefer)).approval.value().summary,
      HasSubstr("shell-complex"));
  EXPECT_THAT(Call(session, Typing("j0", "exit 3\n")), Erred(Code::kNotFound, "job_list"));
  Must(session.SetPreset("gated-auto"));
  EXPECT_EQ(Call(session, Typing(job, "exit 4\n")).exit_code, 4);
}

TEST_F(JobInput, IsSeenByHooks) {
  config = "[[hooks]]\nwhen = 'before'\ntools = ['job_input']\ncommand = '! grep -q forbidden'";
  const Session session = NewSession();
  const std::string job = StartOnTerminal(session, "head -n 1 >f");

  EXPECT_THAT(Call(session, Typing(job, "forbidden\n")), Refused(Code::kHookRefused));
  EXPECT_THAT(Call(session, Typing(job, "allowed\n")), Succeeded());
  EXPECT_EQ(Get(workspace / "f"), "allowed\n");
}

TEST_F(JobInput, IsLimitedAndNeverWaitsForAJobThatDoesNotRead) {
  const Session session = NewSession();
  const std::string job = StartOnTerminal(session, "sleep 600");
  const std::string lines(65536, '\n');

  EXPECT_THAT(Call(session, Typing(job, lines + "x")), Erred(Code::kInvalidArguments, "65536"));
  EXPECT_THAT(Call(session, Typing(job, std::string(4096, 'x'))),
              Erred(Code::kInvalidArguments, "4095"));
  std::optional<Code> code;
  for (int round = 0; round < 100 && !code; ++round)
    code = Call(session, Typing(job, lines, {{"wait_s", 0}})).code;
  EXPECT_EQ(code, Code::kLimitReached);
  EXPECT_THAT(Call(session, ToolCall("job_kill", {{"job_id", job}})).text, HasSubstr("cancelled"));
}

TEST_F(JobInput, NeedsATerminalAndATerminalNeedsAJob) {
  const Session session = NewSession();
  const std::string job =
      Call(session, Bash("cat; echo past; sleep 600", {{"background", true}})).job_id.value();

  EXPECT_THAT(Until(session, job, "^past$").text, Not(HasSubstr("not matched")));
  EXPECT_THAT(Call(session, Typing(job, "a\n")).text, HasSubstr("start it with tty"));
  EXPECT_THAT(Call(session, Bash("true", {{"tty", true}})),
              Erred(Code::kInvalidArguments, "background"));
}

TEST_F(JobInput, AWaitThatRunsOutSaysSo) {
  const Session session = NewSession();
  const std::string job = StartOnTerminal(session, "cat");

  EXPECT_THAT(Call(session, Typing(job, "a\n", {{"until", "b"}, {"wait_s", 0.05}})).notes,
              HasSubstr("not matched"));
}

}  // namespace
}  // namespace paddock
