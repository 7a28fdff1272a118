#include "engine/src/config/config.h"

#include <cstdlib>

#include "tests/support/testing.h"

namespace paddock {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;

class Configuration : public ::testing::Test {
 protected:
  Configuration() { ::setenv("HOME", "/home/op", 1); }

  static Result<Config> Read(std::string_view toml) { return ParseConfig(toml, "c.toml"); }
  static auto Refused(const std::string& words) { return FailsWith(Code::kInvalidConfig, words); }
};

TEST_F(Configuration, EmptyTextGivesTheDefaults) {
  for (const char* text : {"", "\xEF\xBB\xBF", "# nothing\n", "[sandbox]\n[limits]\n"}) {
    const Config config = Must(Read(text));

    EXPECT_EQ(config.default_preset.name, "workspace-write");
    EXPECT_EQ(config.sandbox.backends, SandboxOptions::DefaultBackends());
    EXPECT_THAT(config.protect, ElementsAre(".git/hooks", ".git/config"));
    EXPECT_THAT(config.hide, ::testing::Contains("/home/op/.ssh"));
    EXPECT_THAT(config.guarded, ::testing::Contains("**/generated/**"));
    EXPECT_EQ(config.timeout_s, 180);
  }
}

TEST_F(Configuration, ReadsTheSandboxAndItsLimits) {
  const Config config = Must(Read(R"(
    [sandbox]
    backends = ["landlock"]
    bwrap = "/opt/bwrap"
    witness = false
    shared_tmp = false
    write = ["~/.cache/", "/srv/x/../cache"]
    read = ["~"]
    protect = []
    hide = ["./.env", "~//keys"]
    [network]
    allow = ["Example.ORG:443"]
    [limits]
    timeout_s = 1
    max_timeout_s = 2
    output_chars = 3
    open_files = 40
    jobs = 5
    running_calls = 6
    memory_mb = 7
    tasks = 8
    cpu_percent = 9
    [env]
    pass = ["CI_*"]
    set = { EMPTY = "", CC = "clang" })"));

  EXPECT_THAT(config.sandbox.backends, ElementsAre(Backend::kLandlock));
  EXPECT_EQ(config.sandbox.bwrap, "/opt/bwrap");
  EXPECT_FALSE(config.sandbox.witness || config.shared_tmp);
  EXPECT_THAT(config.write, ElementsAre("/home/op/.cache", "/srv/cache"));
  EXPECT_THAT(config.read, ElementsAre("/home/op"));
  EXPECT_THAT(config.protect, IsEmpty());
  EXPECT_THAT(config.hide, ElementsAre(".env", "/home/op/keys"));
  EXPECT_THAT(config.allowed_hosts, ElementsAre("example.org:443"));
  EXPECT_THAT((std::vector{config.timeout_s, config.max_timeout_s, config.output_chars, config.jobs,
                           config.running_calls}),
              ElementsAre(1, 2, 3, 5, 6));
  EXPECT_EQ(config.sandbox.limits, (ResourceLimits{40, 7, 8, 9}));
  EXPECT_THAT(config.sandbox.env_pass, ElementsAre("CI_*"));
  EXPECT_THAT(config.sandbox.env_set, ElementsAre(Pair("CC", "clang"), Pair("EMPTY", "")));
}

TEST_F(Configuration, ReadsApprovalsRulesSurfacesAndHooks) {
  const Config config = Must(Read(R"(
    pin_defaults = false
    log.content = "metadata"
    surfaces.reviewer = ["read_file", "web-search"]
    [approval]
    timeout_s = 5
    require_denial = false
    redundant_escalation = "ignore"
    refusal_repeats = 0
    rules = [{ mode = "danger-full-access", answer = "reject" },
             { path = "~/.cargo", answer = "allow" }, { host = "*.example.org", answer = "allow" }]
    [gate]
    guarded = ["gen/**"]
    rules = [{ prefix = ["make", "check"], class = "read-only" }]
    [[hooks]]
    when = "after"
    tools = ["patch"]
    command = "lint")"));

  EXPECT_FALSE(config.pin_defaults || config.require_denial);
  EXPECT_EQ(config.log_content, LogContent::kMetadata);
  EXPECT_EQ(config.approval_timeout_s, 5);
  EXPECT_TRUE(config.ignore_redundant_escalation);
  EXPECT_EQ(config.refusal_repeats, 0);
  EXPECT_THAT(config.approval_rules,
              ElementsAre(::testing::FieldsAre(Mode::kDangerFullAccess, "", "", false),
                          ::testing::FieldsAre(std::nullopt, "/home/op/.cargo", "", true),
                          ::testing::FieldsAre(std::nullopt, "", "*.example.org", true)));
  EXPECT_THAT(config.guarded, ElementsAre("gen/**"));
  EXPECT_THAT(config.gate_rules, ElementsAre(GateRule{{"make", "check"}, CommandClass::kReadOnly}));
  EXPECT_THAT(config.surfaces.at("reviewer"), ElementsAre("read_file", "web-search"));
  EXPECT_THAT(config.hooks, ElementsAre(::testing::FieldsAre(HookTime::kAfter, ElementsAre("patch"),
                                                             "lint", 30)));
}

TEST_F(Configuration, OwnPresetsFollowTheBuiltInOnesInTheFilesOrder) {
  const Config config = Must(Read(R"(
    default_preset = "zebra"
    presets.zebra = { mode = "read-only", approval = "never" }
    presets.ant = { mode = "workspace-write", approval = "ask", network = "host", gate = "auto" })"));

  const Preset zebra{"zebra", {Mode::kReadOnly, Network::kOff, Approval::kNever, Gate::kNone}};
  const Preset ant{"ant", {Mode::kWorkspaceWrite, Network::kHost, Approval::kAsk, Gate::kAuto}};
  PresetTable expected = BuiltInPresets();
  expected.insert(expected.end(), {zebra, ant});
  EXPECT_EQ(config.presets, expected);
  EXPECT_EQ(config.default_preset, zebra);
}

TEST_F(Configuration, ALowerMaximumLowersTheDefaultTimeout) {
  EXPECT_EQ(Must(Read("limits.max_timeout_s = 20")).timeout_s, 20);
}

TEST_F(Configuration, ARunnerIsSelectedUnlessBackendsSaysOtherwise) {
  const std::string runner =
      "[sandbox]\nrunner_command = ['r']\nrunner_failure_signatures = ['x']\n";

  EXPECT_THAT(Must(Read(runner)).sandbox.backends, ElementsAre(Backend::kRunnerCommand));
  EXPECT_THAT(Must(Read(runner + "backends = ['bwrap']")).sandbox.backends,
              ElementsAre(Backend::kBwrap));
}

TEST_F(Configuration, OptingOutNeedsAFullAccessDefault) {
  const std::string none = "sandbox.backends = ['none']\n";

  EXPECT_THAT(Read(none), Refused("set default_preset = \"danger-full-access\""));
  EXPECT_TRUE(Must(Read(none + "default_preset = 'danger-full-access'")).unconfined());
}

TEST_F(Configuration, AMisspeltKeyGetsItsLineTheNearestKeyAndTheChoices) {
  EXPECT_THAT(Read("[env]\n\npas = []"),
              Refused("c.toml:3: env.pas: unknown key (did you mean \"pass\"?); choose from: pass, "
                      "set"));
  EXPECT_THAT(Read("[env]\ncolour = 1"), Refused("c.toml:2: env.colour: unknown key; choose"));
}

TEST_F(Configuration, EachFaultNamesItsCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"[sandbx]", "c.toml:1: sandbx: unknown key (did you mean \"sandbox\"?)"},
      {"sandbox = 1", "must be a table, not a whole number"},
      {"pin_defaults = 'yes'", "must be true or false, not a string"},
      {"default_preset = 'nope'", "unknown preset \"nope\"; choose from: read-only, "},
      {"default_preset = 'custom'", "\"custom\" only stands for"},
      {"log.content = 'all'", "unknown content \"all\"; choose from: metadata, full"},
      {"log.content = 3", "must be a string; choose from: metadata, full"},
      {"sandbox.backends = [\n'bwrap',\n'jail']", "c.toml:3: sandbox.backends: unknown backend"},
      {"sandbox.backends = []", "must not be empty"},
      {"sandbox.backends = ['bwrap', 'bwrap']", "twice"},
      {"sandbox.backends = ['bwrap', 'none']", "never a fallback"},
      {"sandbox.backends = ['runner_command']", "needs sandbox.runner_command"},
      {"sandbox.runner_command = ['r']", "needs runner_failure_signatures"},
      {"sandbox.runner_failure_signatures = ['x']", "needs runner_command"},
      {"sandbox.runner_failure_signatures = [' ']", "must not be blank"},
      {R"(sandbox.runner_failure_signatures = ["a\nb"])", "must be one line"},
      {"sandbox.write = '/srv'", "must be a list, not a string"},
      {"sandbox.write = ['cache']", "must be absolute"},
      {"sandbox.hide = ['~other/x']", "only ~/ is expanded"},
      {"sandbox.hide = ['$HOME/x']", "variables and wildcards are not expanded"},
      {"sandbox.hide = ['**/.env']", "variables and wildcards are not expanded"},
      {R"(sandbox.hide = ["a\u0000b"])", "NUL"},
      {"network.allow = ['https://example.org/']", "network.allow: "},
      {"limits.timeout_s = 0", "from 1 to 31536000, not 0"},
      {"limits.timeout_s = 1.5", "not a fraction"},
      {"limits.timeout_s = 601", "at most max_timeout_s, which is 600"},
      {"limits.jobs = 99999999999999999999", "not valid TOML"},
      {"env.pass = ['A=b']", "under env.set"},
      {"env.set.'A B' = 'c'", "a variable's name"},
      {"env.set.A = 1", "env.set.A: must be a string"},
      {"approval.redundant_escalation = 'allow'", "choose from: ignore, refuse"},
      {"[[approval.rules]]\nanswer = 'allow'", "exactly one of mode, path and host"},
      {"[[approval.rules]]\nanswer = 'allow'\npath = '/a'\nhost = 'a.org'", "exactly one of"},
      {"\n[[approval.rules]]\npath = '/a'", "c.toml:2: approval.rules: the key \"answer\" is"},
      {"gate.guarded = ['/abs/**']", "relative to the workspace"},
      {"gate.rules = [{ prefix = [], class = 'dangerous' }]", "words one by one"},
      {"gate.rules = [{ prefix = ['git push'], class = 'dangerous' }]", "words one by one"},
      {"[presets.custom]", "match no preset"},
      {"[presets.read-only]", "cannot be redefined"},
      {"[presets.'a b']", "a name is"},
      {"[presets.mine]\nmode = 'read-only'", "\"approval\" is missing"},
      {"surfaces.s = ['*']", "not a tool's name"},
      {"[hooks]\nwhen = 'before'", "written with [[ and ]]"},
      {"[[hooks]]\nwhen = 'before'", "\"command\" is missing"},
      {"pin_defaults = true\npin_defaults = false", "c.toml:2: not valid TOML"},
      {"[=", "not valid TOML"},
      {"a = [}", "not valid TOML"},
      {"a = 1é", "not valid TOML"},
      {"é = 1", "not valid TOML"},
      {"# caf\xE9\n", "not valid TOML"},
      {R"("\u001b[2J" = 1)", R"(\x1b[2J: unknown key)"},
  };
  for (const auto& [text, words] : cases) EXPECT_THAT(Read(text), Refused(words)) << text;
}

TEST_F(Configuration, DeepNestingIsRefusedButPunctuationInTextIsNot) {
  std::string dotted;
  for (int i = 0; i < 100'000; ++i) dotted += "'a'.";
  const std::string marks = std::string(50, '[') + std::string(50, '.');

  EXPECT_THAT(Read(Cat("\n", dotted, "a = 1")), Refused("c.toml:2: nested more than 16 deep"));
  EXPECT_THAT(Read(Cat("x = '''a''''\n[", dotted, "a]")), Refused("nested more than"));
  EXPECT_THAT(Read(Cat("a = ", std::string(100'000, '['))), Refused("nested more than"));
  EXPECT_TRUE(Read(
      Cat("# it's ", marks, "\nenv.set = { A = \"\\\"", marks, "\", B = '''\n'", marks, "''' }")));
}

TEST_F(Configuration, LoadsAFileWithAByteOrderMarkAndCrlf) {
  const TempDir dir;
  Put(dir.path() / "c.toml", "\xEF\xBB\xBF[limits]\r\njobs = 3\r\n");

  const Config config = Must(LoadConfig(dir.path() / "c.toml"));

  EXPECT_EQ(config.jobs, 3);
  EXPECT_EQ(config.file, dir.path() / "c.toml");
}

TEST_F(Configuration, AFileThatIsNotTomlTextNamesTheCause) {
  const TempDir dir;
  Put(dir.path() / "wide", std::string_view("\xFF\xFE#\0\n\0", 6));
  Put(dir.path() / "huge", std::string(2 << 20, '#'));

  EXPECT_THAT(LoadConfig(dir.path() / "wide"), Refused("UTF-16"));
  EXPECT_THAT(LoadConfig(dir.path() / "huge"), Refused("larger than 1048576 bytes"));
  EXPECT_THAT(LoadConfig(dir.path() / "missing"), Refused("No such file"));
  EXPECT_THAT(LoadConfig(dir.path()), Refused("Is a directory"));
}

}  // namespace
}  // namespace paddock
