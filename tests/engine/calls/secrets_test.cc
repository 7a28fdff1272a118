// What of a call reaches the log. tests/events/mask has the patterns' own tests.
#include "tests/engine/world.h"

namespace paddock {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Secrets : public EngineWorld {
 protected:
  // Every byte of the log's files or rows. Opening a file beside an engine would drop its locks.
  std::string Stored() {
    Restart();
    std::string bytes;
    for (const fs::directory_entry& file : fs::directory_iterator(state)) {
      if (file.is_regular_file()) bytes += Get(file);
    }
    if (!OnPostgres()) return bytes;
    for (const std::string& row :
         database.Sql("SELECT data FROM events UNION ALL SELECT tag FROM tags")) {
      bytes += row;
    }
    return bytes;
  }
};

TEST_F(Secrets, ReachTheCallerButNotTheLog) {
  const Session session = NewSession();
  const CallRequest print = WithId("c", Bash("API_TOKEN=opensesame1 env | grep API_TOKEN"));

  EXPECT_EQ(Call(session, print).stdout_text, "API_TOKEN=opensesame1\n");
  EXPECT_THAT(Call(session, print).stdout_text, Not(HasSubstr("opensesame1")));
  Call(session, ToolCall("write_file", {{"path", "env"}, {"content", "PASSWORD=opensesame1\n"}}));
  Call(session, ToolCall("read_file", {{"path", "env"}}));
  Must(session.Append(
      {{"chat/message", R"({"api_key": "opensesame1", "secret": {"v": ["opensesame1"]}})"}}));

  EXPECT_THAT(Stored(), HasSubstr("API_TOKEN"));
  EXPECT_THAT(Stored(), Not(HasSubstr("opensesame1")));
}

TEST_F(Secrets, InTheMiddleOfAKeyAreMaskedButACertificateIsNot) {
  const auto armour = [](std::string_view kind, std::string_view word) {
    std::string text = Cat("-----BEGIN ", kind, "-----\n");
    for (int line = 0; line < 8; ++line)
      text += Cat(word, std::string(64 - word.size(), 'Q'), "\n");
    return Cat(text, word, "AA==\n-----END ", kind, "-----\n");
  };
  Put(workspace / "key", armour("PRIVATE KEY", "Hidden12"));
  Put(workspace / "certificate", armour("CERTIFICATE", "Public12"));
  const Session session = NewSession();

  Call(session, ToolCall("read_file", {{"path", "key"}, {"offset", 3}, {"limit", 8}}));
  Call(session, Bash("sed -n 4,5p key; cat certificate"));

  EXPECT_THAT(Stored(), Not(HasSubstr("Hidden12")));
  EXPECT_THAT(Stored(), HasSubstr("Public12"));
}

TEST_F(Secrets, StillTellTwoCallsApart) {
  const Session session = NewSession();
  Call(session, WithId("c", Bash("API_TOKEN=opensesame1 true")));

  EXPECT_THAT(Call(session, WithId("c", Bash("API_TOKEN=opensesame2 true"))),
              Erred(Code::kCallConflict, ""));
}

TEST_F(Secrets, DoNotHideCodeFromTheApprover) {
  const Session session = NewSession("read-only");
  const std::string command = "TOKEN=$(touch hidden) true";
  Call(session, Bash(command));

  const CallResult pending = Call(
      session,
      WithId("c", Retry(command, {{"sandbox_permissions", "workspace-write"}}), OnAsk::kDefer));

  EXPECT_EQ(pending.approval.value().command, command);
}

TEST_F(Secrets, AnAskShowsWhatIsExpandedAndCountsTheRest) {
  const Session session = NewSession("read-only");
  const std::string command = "A_TOKEN=shown; B_TOKEN=opensesame1 touch $A_TOKEN";
  Call(session, Bash(command));

  const CallResult pending = Call(
      session,
      WithId("c", Retry(command, {{"sandbox_permissions", "workspace-write"}}), OnAsk::kDefer));

  const Ask& ask = pending.approval.value();
  EXPECT_EQ(ask.command, "A_TOKEN=shown; B_TOKEN=[masked] touch $A_TOKEN");
  EXPECT_EQ(ask.masked, 1);
  EXPECT_THAT(ask.summary, HasSubstr("1 value that looks like a secret is masked."));
}

TEST_F(Secrets, AnAskShowsTheCodeOfADiff) {
  const Session session = NewSession("read-only");
  Json write = {{"path", "a.py"}, {"content", "password = run_this\ntoken = 'opensesame1'\n"}};
  Call(session, ToolCall("write_file", write));
  write.update({{"sandbox_permissions", "workspace-write"}, {"justification", "needed"}});

  const Ask ask =
      Call(session, WithId("c", ToolCall("write_file", write), OnAsk::kDefer)).approval.value();

  EXPECT_THAT(ask.diff.value(), HasSubstr("+password = run_this\n+token = '[masked]'\n"));
  EXPECT_EQ(ask.masked, 1);
  EXPECT_THAT(Stored(), Not(HasSubstr("opensesame1")));
}

TEST_F(Secrets, DoNotPassThroughACut) {
  config = "limits.output_chars = 200";
  const Session session = NewSession();
  const std::string url = "pg://app:opensesame1@db";
  for (size_t pad = 0; pad < 200; pad += 6) {
    const std::string blanks(pad, ' ');
    const std::string line = Cat(blanks, url, std::string(300, ' '), url, blanks, "\n");
    Call(session, ToolCall("write_file", {{"path", "f"}, {"content", line}}));
    EXPECT_TRUE(Call(session, Bash("cat f")).truncated);
    EXPECT_TRUE(Call(session, ToolCall("read_file", {{"path", "f"}})).truncated);
  }

  EXPECT_THAT(Stored(), AllOf(HasSubstr("app:[masked]@db"), Not(HasSubstr("opens")),
                              Not(HasSubstr("same1"))));
}

TEST_F(Secrets, AreKnownByTheLinesBeforeARangedRead) {
  Put(workspace / "pod", "- name: DB_PASSWORD\n  value: opensesame\n- name: A\n  value: public\n");

  EXPECT_THAT(Call(NewSession(), ToolCall("read_file", {{"path", "pod"}, {"offset", 2}})).text,
              HasSubstr("opensesame"));
  EXPECT_THAT(Stored(), AllOf(HasSubstr("value: public"), Not(HasSubstr("opensesame"))));
}

TEST_F(Secrets, AreMaskedAcrossTwoReadsOfAJob) {
  Put(workspace / "first", "pg://app:opens");
  Put(workspace / "second", "esame1@db\n");
  const Session session = NewSession();
  const std::string command = "cat first; until [ -e go ]; do sleep 0.01; done; cat second";
  const std::string job = Call(session, Bash(command, {{"background", true}})).job_id.value();
  const auto read = [&](int wait_s) {
    return Call(session, ToolCall("job_output", {{"job_id", job}, {"wait_s", wait_s}})).stdout_text;
  };

  ASSERT_TRUE(Eventually([&] { return read(0) == "pg://app:opens"; }));
  LetGo();
  EXPECT_EQ(read(30), "esame1@db\n");

  EXPECT_EQ(Logged(session, "tool/result").back()["stdout"], "[masked]@db\n");
  EXPECT_THAT(Stored(), AllOf(Not(HasSubstr("opens")), Not(HasSubstr("esame1"))));
}

TEST_F(Secrets, AreMaskedInTextThatATerminalHasRearranged) {
  Put(workspace / "coloured", "API_\x1b[1mTOKEN\x1b[0m=open\x1b[31msesame1\n");
  Put(workspace / "overwritten", "API_TOKEN=opensesame1\rall done: \n");
  Put(workspace / "first", "pg://app:opens");
  Put(workspace / "second", "esame1@db\n");
  const Session session = NewSession();
  for (const std::string command : {"cat coloured", "cat overwritten",
                                    "cat first; echo ' warning' >&2; sleep 0.1; cat second"}) {
    EXPECT_THAT(Call(session, WithId(command, Bash(command))).text, HasSubstr("esame1"));
    EXPECT_THAT(Call(session, WithId(command, Bash(command))).text, HasSubstr("[masked]"));
    const std::string job = Call(session, Bash(command, {{"background", true}})).job_id.value();
    Call(session, ToolCall("job_output", {{"job_id", job}, {"wait_s", 60}}));
  }

  EXPECT_THAT(Stored(), AllOf(Not(HasSubstr("opens")), Not(HasSubstr("esame1"))));
}

TEST_F(Secrets, UnderMetadataOnlyTheProgramsNameIsKept) {
  config = "log.content = 'metadata'";
  const Session session = NewSession();

  EXPECT_EQ(Call(session, Bash("A=clover printf clover")).stdout_text, "clover");
  Call(session, ToolCall("write_file", {{"path", "clover"}, {"content", "clover"}}));
  Call(session, Bash("true", {{"workdir", root.Make("workspace/clovers")}}));
  Call(session, ToolCall("search_files", {{"pattern", "clover"}}));
  Call(session, ToolCall("patch", {{"path", "a"}, {"clover", 1}}));

  EXPECT_EQ(Logged(session, "tool/call").front()["summary"], "printf");
  EXPECT_THAT(Stored(), Not(HasSubstr("clover")));
}

}  // namespace
}  // namespace paddock
