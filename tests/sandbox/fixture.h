// A small world to confine commands in.
#pragma once

#include <cstdlib>
#include <memory>
#include <ostream>
#include <string>

#include <paddock/sandbox.h>

#include "sandbox/src/dispatch/dispatcher.h"
#include "tests/sandbox/isolation.h"
#include "tests/support/testing.h"

namespace paddock {

inline void PrintTo(Backend value, std::ostream* out) { *out << Name(value); }
inline void PrintTo(Code value, std::ostream* out) { *out << Name(value); }
inline void PrintTo(Evidence value, std::ostream* out) { *out << Name(value); }
inline void PrintTo(Enforcement value, std::ostream* out) { *out << Name(value); }
inline void PrintTo(Network value, std::ostream* out) { *out << Name(value); }
inline void PrintTo(Mode value, std::ostream* out) { *out << Name(value); }
inline void PrintTo(Stream value, std::ostream* out) { *out << Name(value); }
inline void PrintTo(const Denial& denial, std::ostream* out) {
  *out << Cat(denial.op, " ", denial.path, denial.host);
}

class SandboxWorld : public testing::Test {
 protected:
  // Takes `options` and `machine` as they are at its first use.
  Dispatcher& executor() {
    if (!executor_) executor_ = std::make_unique<Dispatcher>(options, machine);
    return *executor_;
  }
  void Restart() { executor_.reset(); }

  // A script knows the workspace as $W and the directory beside it as $O.
  Command Script(const std::string& script) const {
    return {.argv = {"bash", "-c", Cat("W='", workspace, "' O='", outside, "'\n", script)},
            .timeout = std::chrono::seconds(120)};
  }
  Result<Execution> Try(const std::string& script) {
    return executor().Execute(Script(script), confinement);
  }
  Execution Bash(const std::string& script) { return Must(Try(script)); }

  // Runs a script with no confinement, and returns its stdout.
  std::string Unconfined(const std::string& script) {
    const Execution execution = Must(executor().Execute(
        Script(script), {.mode = Mode::kDangerFullAccess, .workspace = workspace}));
    if (execution.exit_code != 0) throw std::runtime_error(script + ": " + execution.stderr_text);
    return execution.stdout_text;
  }

  void MakeReadOnly() {
    confinement.mode = Mode::kReadOnly;
    confinement.writable = {scratch};
  }

  // Skips the test if this machine lacks the backend, but fails it under CI.
  void Need(Backend backend) {
    const auto trial = Dispatcher({.backends = {backend}}, Machine::Detect())
                           .Rehearse({}, {.network = Network::kHost, .workspace = "/"});
    if (trial) return;
    if (std::getenv("CI") != nullptr) FAIL() << trial.error().message;
    GTEST_SKIP() << trial.error().message;
  }

  const TempDir root;
  const fs::path workspace = root.Make("workspace");
  const fs::path outside = root.Make("outside");
  const fs::path state = root.Make("state");
  const fs::path scratch = root.Make("state/scratch");
  SandboxOptions options{.env_set = {{"HOME", root.Make("home")}, {"LC_ALL", "C"}}};
  Machine machine = Machine::Detect();
  Confinement confinement{.mode = Mode::kWorkspaceWrite,
                          .workspace = workspace,
                          .scratch = scratch,
                          .writable = {workspace, scratch},
                          .hide = {state},
                          .readable = {workspace}};

 private:
  std::unique_ptr<Dispatcher> executor_;
};

// Instantiate with PADDOCK_ON_EACH_BACKEND.
class BackendWorld : public SandboxWorld, public testing::WithParamInterface<Backend> {
 protected:
  void SetUp() override {
    options.backends = {GetParam()};
    confinement = MaybeIsolated(confinement, root.path());
    Need(GetParam());
  }
  static bool under_bwrap() { return GetParam() == Backend::kBwrap; }
  // Before Linux 6.2, Landlock leaves the gap `truncate`.
  bool holds_truncation() const { return under_bwrap() || machine.landlock_abi >= 3; }
  Enforcement best_enforcement() const {
    return holds_truncation() ? Enforcement::kFull : Enforcement::kPartial;
  }
  // An isolated command under Landlock cannot list /proc or /dev.
  static bool sees_itself() { return under_bwrap() || !TestsAsTenant(); }
  fs::path tmpdir() const { return under_bwrap() && TestsAsTenant() ? "/tmp" : scratch / "tmp"; }
};

#define PADDOCK_ON_EACH_BACKEND(suite)                                                        \
  INSTANTIATE_TEST_SUITE_P(Each, suite, testing::Values(Backend::kBwrap, Backend::kLandlock), \
                           testing::PrintToStringParamName())

// Matches an Execution that exited with 0 and met no denial.
MATCHER(RanClean, "exits with 0 and no denial") {
  *result_listener << "exit " << arg.exit_code.value_or(-1) << ", denials "
                   << testing::PrintToString(arg.sandbox.denials) << ", stderr " << arg.stderr_text;
  return arg.exit_code == 0 && !arg.sandbox.denied;
}

}  // namespace paddock
