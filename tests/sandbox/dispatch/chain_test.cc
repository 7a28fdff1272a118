// Choosing a backend, with stand-ins for the ones that break.

#include "sandbox/src/dispatch/diagnose.h"
#include "tests/sandbox/fixture.h"

namespace paddock {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Chain : public SandboxWorld {
 protected:
  void SetUp() override {
    Need(Backend::kBwrap);
    Need(Backend::kLandlock);
  }

  fs::path StandIn(const std::string& body, const fs::path& directory = {}) {
    fs::path path = (directory.empty() ? outside : directory) / "stand-in";
    Put(path, Cat("#!/bin/bash\n", body, "\n"));
    fs::permissions(path, fs::perms::owner_all);
    return path;
  }
  void UseRunner(const fs::path& runner) {
    Restart();
    options.backends = {Backend::kRunnerCommand};
    options.runner_command = {runner};
    options.runner_failure_signatures = {"Runner: "};
    options.runner_informational_lines = {"runner: using an old kernel"};
  }

  // Runs what follows "--", with no confinement.
  const std::string pass_through = "until [ \"$1\" = -- ]; do shift; done; shift; exec \"$@\"";
};

TEST_F(Chain, TheFirstBackendThatWorksIsUsed) {
  EXPECT_EQ(Bash("true").sandbox.backend, Backend::kBwrap);
}

TEST_F(Chain, ABrokenBackendIsPassedOverAndNotTriedAgain) {
  options.bwrap = StandIn(Cat("echo >>", outside, "/tries; echo broken; exit 1"));

  const Execution first = Bash("echo ran >>log");
  const std::string tries = Get(outside / "tries");
  EXPECT_EQ(first.sandbox.backend, Backend::kLandlock);
  EXPECT_EQ(first.stdout_text, "");
  EXPECT_EQ(Get(workspace / "log"), "ran\n");
  EXPECT_EQ(Bash("true").sandbox.backend, Backend::kLandlock);
  EXPECT_EQ(Get(outside / "tries"), tries);
}

TEST_F(Chain, WithNoBackendLeftNothingRunsAndEachReasonIsGiven) {
  options.bwrap = StandIn("echo 'no namespaces here' >&2; exit 1");
  machine.landlock_abi = 0;

  EXPECT_THAT(Try("echo >ran"),
              FailsWith(Code::kSandboxUnavailable,
                        "bwrap: no namespaces here; landlock: this kernel has no Landlock"));
  EXPECT_FALSE(exists(workspace / "ran"));
}

TEST_F(Chain, ABwrapThatConfinesNothingIsFoundOut) {
  options.backends = {Backend::kBwrap};
  options.bwrap = StandIn(pass_through);

  EXPECT_THAT(Try("echo >ran"), FailsWith(Code::kSandboxUnavailable, "no PID namespace"));
  EXPECT_FALSE(exists(workspace / "ran"));
}

TEST_F(Chain, AFaultOfOnePolicyCondemnsNoBackend) {
  options.bwrap =
      StandIn("[[ $* = *cursed* ]] && echo 'cannot mount' >&2 && exit 1; exec bwrap \"$@\"");
  confinement.writable.push_back(root.Make("cursed"));
  EXPECT_THAT(Try("true"), FailsWith(Code::kSandboxUnavailable, "cannot mount"));

  confinement.writable.pop_back();
  EXPECT_EQ(Bash("true").sandbox.backend, Backend::kBwrap);
}

TEST_F(Chain, ARootSwappedDuringSetUpIsRefused) {
  options.bwrap = StandIn(
      Cat("mv ", workspace, " ", workspace, ".old; mkdir ", workspace, "; exec bwrap \"$@\""));

  EXPECT_THAT(Try("echo >ran"), FailsWith(Code::kRootChanged, "replaced"));
  EXPECT_FALSE(exists(workspace / "ran"));
}

TEST_F(Chain, ABwrapInAWritableRootIsNeverRun) {
  options.bwrap = StandIn(Cat("echo >", outside, "/ran"), workspace);

  EXPECT_EQ(Bash("true").sandbox.backend, Backend::kLandlock);
  EXPECT_FALSE(exists(outside / "ran"));
}

TEST_F(Chain, TheOptOutAndAnEmptyChainRunNothingConfined) {
  for (const std::vector<Backend>& backends :
       {std::vector{Backend::kNone}, std::vector<Backend>{}}) {
    Restart();
    options.backends = backends;
    EXPECT_THAT(Try("echo >ran"), FailsWith(Code::kSandboxUnavailable, ""));
    EXPECT_FALSE(exists(workspace / "ran"));
  }
}

TEST_F(Chain, ARunnerHoldsThePolicyAndStderrIsTheEvidence) {
  UseRunner("bwrap");
  const Execution execution = Bash("echo >inside; echo >$O/new");

  EXPECT_TRUE(exists(workspace / "inside"));
  EXPECT_FALSE(exists(outside / "new"));
  EXPECT_TRUE(execution.sandbox.denied);
  EXPECT_EQ(execution.sandbox.backend, Backend::kRunnerCommand);
  EXPECT_EQ(execution.sandbox.evidence, Evidence::kStderr);
}

TEST_F(Chain, ARunnerThatCannotStartIsBlamedOnlyIfTheDirectoryIsUsable) {
  UseRunner(outside / "stand-in");
  EXPECT_THAT(Try("true"), FailsWith(Code::kSandboxUnavailable, "No such file"));
  Put(outside / "stand-in", "#!/no/such/interpreter\n");
  EXPECT_THAT(Try("true"), FailsWith(Code::kSandboxUnavailable, "Permission denied"));
  fs::permissions(outside / "stand-in", fs::perms::owner_all);
  EXPECT_THAT(Try("true"), FailsWith(Code::kSandboxUnavailable, "stand-in"));

  EXPECT_THAT(executor().Execute({.argv = {"true"}, .workdir = "absent"}, confinement),
              FailsWith(Code::kSpawnFailed, "absent"));
}

TEST_F(Chain, ARunnersFatalLineOutranksADenial) {
  UseRunner(StandIn("echo 'runner: cannot mount: Read-only file system' >&2; exit 1"));
  EXPECT_THAT(Try("true"), FailsWith(Code::kSandboxUnavailable, "runner: cannot mount"));
}

TEST_F(Chain, AnInformationalLineOrASuccessIsNoRunnerFailure) {
  UseRunner(StandIn("echo 'runner: using an old kernel' >&2; " + pass_through));

  EXPECT_EQ(Bash("exit 125").exit_code, 125);
  EXPECT_THAT(Bash("echo 'runner: fatal' >&2"), RanClean());
}

TEST_F(Chain, StartUpVariablesDoNotReachARunner) {
  Put(workspace / "rc", "echo sourced");
  options.env_set["BASH_ENV"] = workspace / "rc";
  UseRunner(StandIn("exec bwrap \"$@\""));

  EXPECT_EQ(Bash("").stdout_text, "sourced\n");
}

TEST_F(Chain, SeatbeltGetsAProfileAndIsJudgedByItsWords) {
  options.backends = {Backend::kSeatbelt};
  machine.sandbox_exec = outside / "stand-in";
  EXPECT_THAT(Try("true"), FailsWith(Code::kSandboxUnavailable, "seatbelt: cannot run"));

  StandIn("echo \"$2\"; " + pass_through);
  const Execution execution = Bash("echo 'x: Operation not permitted' >&2; exit 1");
  EXPECT_THAT(execution.stdout_text, HasSubstr(Cat("(allow file-write* (subpath \"", workspace)));
  EXPECT_TRUE(execution.sandbox.denied);

  StandIn("echo 'sandbox-exec: sandbox_apply: Operation not permitted' >&2; exit 71");
  EXPECT_THAT(Try("true"), FailsWith(Code::kSandboxUnavailable, "sandbox_apply"));
}

auto Failed(const std::string& name, const std::string& detail) {
  return Contains(AllOf(Field(&Check::name, name), Field(&Check::ok, false),
                        Field(&Check::detail, HasSubstr(detail)),
                        Field(&Check::remedy, Not(IsEmpty()))));
}

TEST_F(Chain, ADiagnosisNamesTheBackendInUseAndWhatIsWrong) {
  options.bwrap = StandIn("echo 'no namespaces here' >&2; exit 1");
  machine.landlock_abi = 1;
  const Diagnosis diagnosis = DiagnoseMachine(options, machine);

  EXPECT_TRUE(diagnosis.ok);
  EXPECT_EQ(diagnosis.backend, Backend::kLandlock);
  EXPECT_THAT(diagnosis.checks, Failed("backend bwrap", "no namespaces here"));
  EXPECT_THAT(diagnosis.checks, Failed("gap signals", "signal"));

  machine.landlock_abi = 0;
  EXPECT_FALSE(DiagnoseMachine(options, machine).ok);
}

TEST_F(Chain, ADiagnosisDoesNotBlameTheKernelForAMissingProgram) {
  options.bwrap = outside / "absent";

  EXPECT_THAT(DiagnoseMachine(options, machine).checks.front().remedy, HasSubstr("sandbox.bwrap"));
}

TEST(SandboxCreate, RefusesOptionsThatContradictEachOther) {
  const auto refused = [](const char* words) { return FailsWith(Code::kInvalidConfig, words); };
  const auto create = [](SandboxOptions options) {
    return Sandbox::Create(std::move(options)).map([](const Sandbox&) {});
  };

  EXPECT_THAT(create({.backends = {Backend::kBwrap, Backend::kNone}}), refused("fallback"));
  EXPECT_THAT(create({.backends = {Backend::kBwrap, Backend::kBwrap}}), refused("twice"));
  EXPECT_THAT(create({.backends = {Backend::kRunnerCommand}}), refused("needs"));
  EXPECT_THAT(create({.runner_command = {"run"}}), refused("go together"));
  EXPECT_THAT(create({.runner_command = {"run"}, .runner_failure_signatures = {"a\nb"}}),
              refused("one line"));
  EXPECT_THAT(create({.env_set = {{"A=B", ""}}}), refused("env.set"));
  EXPECT_TRUE(create({.runner_command = {"run"}, .runner_failure_signatures = {"run: "}}));
}

}  // namespace
}  // namespace paddock
