// The `text` of a command. tests/engine/output has the screen's own tests.
#include "tests/engine/world.h"

namespace paddock {
namespace {

using testing::HasSubstr;
using testing::Not;

using CommandText = EngineWorld;

TEST_F(CommandText, IsDrawnBeforeItIsCutAndIsReplayedTheSame) {
  config = "limits.output_chars = 200";
  const Session session = NewSession();
  const std::string bar = R"(printf '\r\033[1m%s' $(seq 3000); echo)";
  const CallRequest request = WithId("c", Bash(Cat(bar, "; echo warning; ", bar)));

  const CallResult result = Call(session, request);

  EXPECT_EQ(result.text, "3000\nwarning\n3000\n");
  EXPECT_THAT(result.stdout_text, testing::StartsWith("\r\033[1m1\r"));
  EXPECT_TRUE(result.truncated);
  EXPECT_EQ(Call(session, request).text, result.text);
}

TEST_F(CommandText, HasTheStreamsInTheOrderThatTheyBegan) {
  const Session session = NewSession();
  for (int round = 0; round < 10; ++round) {
    EXPECT_EQ(Call(session, Bash("echo a >&2; echo b")).text, "a\nb\n");
    EXPECT_EQ(Call(session, Bash("echo a; echo b >&2")).text, "a\nb\n");
  }
}

TEST_F(CommandText, IsLoggedOnlyIfTheStreamsDoNotGiveIt) {
  config = "limits.output_chars = 200";
  const Session session = NewSession();
  const auto logged = [&](const std::string& command) {
    Call(session, Bash(command));
    return Logged(session, "tool/result").back().contains("output");
  };

  EXPECT_FALSE(logged("echo a"));
  EXPECT_FALSE(logged("echo a >&2"));
  EXPECT_FALSE(logged("echo a; echo b >&2"));
  EXPECT_FALSE(logged("seq 100000"));
  EXPECT_TRUE(logged("echo a >&2; echo b"));
}

TEST_F(CommandText, SaysThatWhatWasLeftRunningHasBeenEnded) {
  const Session session = NewSession();

  const CallResult left = Call(session, Bash("sleep 600 &"));

  EXPECT_THAT(left, Succeeded());
  EXPECT_THAT(left.notes, testing::AllOf(HasSubstr("ended"), HasSubstr("background")));
  EXPECT_EQ(Call(session, Bash("sleep 0 & wait")).notes, "");
  EXPECT_EQ(Call(session, Bash("echo a > >(cat)")).text, "a\n");
  EXPECT_THAT(Call(session, Bash("sleep 600 & wait", {{"timeout_s", 0.05}})).notes,
              Not(HasSubstr("background")));
}

}  // namespace
}  // namespace paddock
