#include "tests/sandbox/dispatch/watched.h"

namespace paddock {
namespace {

class OnATerminal : public BackendWorld {
 protected:
  Execution Typed(const std::string& script, std::string input = {}) {
    Command command = Script(script);
    command.terminal = true;
    command.input = std::move(input);
    return Must(executor().Execute(command, confinement));
  }
};
PADDOCK_ON_EACH_BACKEND(OnATerminal);

TEST_P(OnATerminal, ACommandCanOpenItByEveryName) {
  const std::string script = "echo a >/dev/tty; echo b >/dev/stdout; echo c >$(tty); stty size >&2";
  for (const Mode mode : {Mode::kWorkspaceWrite, Mode::kDangerFullAccess}) {
    if (confinement.isolated && mode == Mode::kDangerFullAccess) continue;
    confinement.mode = mode;
    const Execution execution = Typed(script);

    EXPECT_THAT(execution, RanClean());
    EXPECT_EQ(execution.stdout_text, "a\r\nb\r\nc\r\n50 200\r\n");
  }
}

TEST_P(OnATerminal, TheInputIsTypedAndTheConfinementHolds) {
  const Execution execution = Typed("tee inside $O/outside", "a\nb");

  EXPECT_EQ(Get(workspace / "inside"), "a\nb");
  EXPECT_FALSE(exists(outside / "outside"));
  EXPECT_TRUE(execution.sandbox.denied);
}

TEST_P(OnATerminal, NoOutputIsLostAtTheEnd) {
  EXPECT_EQ(Typed("head -c 1000000 /dev/zero").stdout_bytes, 1000000);
}

}  // namespace
}  // namespace paddock
