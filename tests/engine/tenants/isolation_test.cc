#include <random>

#include "sandbox/src/policy/private_files.h"
#include "tests/engine/tenants/world.h"

namespace paddock {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

TEST_P(TenantsOnEachBackend, ReadTheSystemAndTheirOwnFilesAndNothingElse) {
  const fs::path shared = root.Make("shared");
  config += Cat("sandbox.read = ['", outside, "']\nsandbox.write = ['", outside, "']");
  Put(outside / "env", "backend");
  Put(shared / "docs", "docs");
  const Session acme = Tenant("acme", {.read = {{shared}}});

  const CallResult seen = Call(acme, Bash(Cat("cat ", outside, "/env ", shared, "/docs; ls ",
                                              outside, "; touch ", outside, "/a ", shared, "/a")));

  EXPECT_EQ(seen.stdout_text, "docs");
  EXPECT_EQ(seen.retry, std::nullopt);
  EXPECT_FALSE(exists(outside / "a") || exists(shared / "a"));
  EXPECT_EQ(paddock::Contains(seen.sandbox.value().gaps, "visible-names"), !under_bwrap());
  EXPECT_EQ(Read(acme, outside / "env").code, Code::kNotReadable);
  EXPECT_THAT(Read(acme, shared / "docs"), Succeeded());
  EXPECT_THAT(Read(acme, "/etc/passwd"), Succeeded());
  EXPECT_EQ(Output(NewSession(), Cat("cat ", outside, "/env")), "backend");
}

TEST_P(TenantsOnEachBackend, ReadNothingInEtcThatIsNotPublic) {
  const Session acme = Tenant("acme");
  ASSERT_THAT(FindPrivateFiles("/etc"), Contains("/etc/shadow"));

  EXPECT_EQ(Output(acme, "head -c 1 /etc/shadow /etc/gshadow -q; head -c 4 /etc/passwd"), "root");
  EXPECT_EQ(Read(acme, "/etc/shadow").code, Code::kNotReadable);
}

TEST_P(TenantsOnEachBackend, HaveTheirOwnHomeAndVariablesAndNoneOfTheEngines) {
  const Session acme = Tenant("acme", {.env = {{"TENANT", "acme"}}});
  const Session chat = Must(ChildOf(acme, {.env = {{"CHAT", "1"}}}));

  const CallResult set = Call(chat, Bash("git config --global user.name $TENANT$CHAT"));

  EXPECT_THAT(set, testing::AllOf(Succeeded(), Not(WasDenied())));
  EXPECT_EQ(Output(chat, "git config user.name; echo $PATH"),
            "acme1\n/usr/local/bin:/usr/bin:/bin\n");
  EXPECT_THAT(Read(chat, "~/.gitconfig").text, HasSubstr("acme1"));
  EXPECT_EQ(Output(acme, "git config user.name"), "");
}

TEST_P(TenantsOnEachBackend, TellTheJvmWhereTheirHomeIs) {
  const fs::path home = root.Make("home");

  EXPECT_THAT(Output(Tenant("acme", {.home = home}), "echo $JAVA_TOOL_OPTIONS"),
              HasSubstr(Cat("-Duser.home=", home, "\n")));
  EXPECT_THAT(Output(NewSession(), "echo $JAVA_TOOL_OPTIONS"), Not(HasSubstr("user.home")));
}

TEST_P(TenantsOnEachBackend, CannotBePutWhereEveryTenantReads) {
  const fs::path opt = root.Make("top/opt");
  const fs::path open = root.Make("top/opt/open");
  const fs::path hidden = root.Make("top/opt/tenants/globex");
  config += Cat("sandbox.system = ['/usr', '/bin', '/lib', '/lib64', '", opt, "']\n",
                "sandbox.hide = ['", opt, "/tenants']");
  Put(open / "a", "public");
  Put(hidden / "a", "globex");

  for (SessionOptions options :
       std::vector<SessionOptions>{{.workspace = open},
                                   {.workspace = opt.parent_path()},
                                   {.workspace = workspace, .write = {{open}}},
                                   {.workspace = workspace, .home = open}}) {
    options.isolated = true;
    EXPECT_THAT(engine().CreateSession(options),
                FailsWith(Code::kInvalidArguments, "every isolated session can read"));
  }
  const Session globex = Must(engine().CreateSession({.workspace = hidden, .isolated = true}));
  EXPECT_EQ(Output(globex, "cat a"), "globex");
  EXPECT_EQ(Output(Tenant("acme"), Cat("cat ", open, "/a ", hidden, "/a")), "public");
}

TEST_P(TenantsOnEachBackend, ShareAHomeThatOnlyWorkspaceWriteCanChange) {
  const fs::path home = root.Make("home");
  const Session acme = Tenant("acme", {.home = home});
  const Session reader = Must(ChildOf(acme, {.preset = "read-only"}));

  Call(Must(ChildOf(acme)), Bash("echo kept >~/a"));

  EXPECT_EQ(Output(reader, "cat ~/a; touch ~/b"), "kept\n");
  EXPECT_FALSE(exists(home / "b"));
}

TEST_P(TenantsOnEachBackend, CannotSteerAHookByTheirHomeOrVariables) {
  config += "[[hooks]]\nwhen = 'before'\ncommand = 'cd && test -z \"$(ls -A)$STEER\"'";
  const Session acme = Tenant("acme", {.env = {{"STEER", "1"}}});

  EXPECT_THAT(Call(acme, Bash("touch ~/.jq")), Succeeded());
  EXPECT_EQ(Output(acme, "ls -A ~; echo $STEER"), ".jq\n1\n");
}

TEST_P(TenantsOnEachBackend, HaveOneTmpForEveryToolOrNone) {
  const Session acme = Tenant("acme");
  const std::string name = root.path().filename();

  Call(acme, Bash(Cat("echo one >/tmp/", name, "; echo two >/dev/shm/", name)));
  const CallResult wrote =
      Call(acme, ToolCall("write_file", {{"path", Cat("/tmp/", name, "2")}, {"content", "one"}}));

  EXPECT_EQ(wrote.status == CallStatus::kOk, under_bwrap());
  EXPECT_EQ(Read(acme, "/dev/shm/../../tmp/" + name).status == CallStatus::kOk, under_bwrap());
  EXPECT_EQ(Output(acme, Cat("cat /dev/shm/", name, " $TMPDIR/", name, "2")),
            under_bwrap() ? "two\none" : "");
  const CallResult found =
      Call(acme, ToolCall("search_files", {{"pattern", "one"}, {"path", "/tmp"}}));
  EXPECT_EQ(found.text.find(name) != std::string::npos, under_bwrap()) << found.text;
  EXPECT_FALSE(fs::exists("/tmp/" + name) || fs::exists("/dev/shm/" + name));
  EXPECT_THAT(Call(acme, Bash("mktemp")), Succeeded());
}

TEST_P(TenantsOnEachBackend, CanLiveUnderTheHostsTmp) {
  std::string pattern = "/tmp/paddock-test-XXXXXX";
  const fs::path base = ::mkdtemp(pattern.data());
  fs::create_directories(base / "a/work");
  Put(base / "upload", "other");
  const Session acme =
      Must(engine().CreateSession({.workspace = base / "a/work", .isolated = true}));

  EXPECT_EQ(Output(acme, "echo own >f; cat f ../../upload; touch ../g"), "own\n");
  EXPECT_THAT(Read(acme, "f").text, HasSubstr("own"));
  EXPECT_EQ(Read(acme, base / "upload").code, Code::kNotReadable);
  EXPECT_EQ(Get(base / "a/work/f"), "own\n");
  EXPECT_FALSE(exists(base / "a/g"));
  fs::remove_all(base);
}

// One tenant plants a marker wherever it can, and every tool of another looks for it.
TEST_P(TenantsOnEachBackend, FindNoMarkerOfAnother) {
  const std::string marker = "marker-of-globex";
  const Session globex =
      Tenant("globex", {.write = {{root.Make("out")}}, .home = root.Make("home")});
  const Session acme = Tenant("acme");
  const std::string name = root.path().filename();
  const std::string planted = Output(
      globex, Cat("for d in . ~ $TMPDIR $XDG_CACHE_HOME/.. /tmp /var/tmp /dev/shm /dev /run / ",
                  root.path(), "/{,out,tenants,state}; do (echo ", marker, " >$d/", name,
                  ") 2>&- && realpath $d/", name, "; done"));
  Call(globex, Bash("sleep 60 # " + marker + "\n:", {{"background", true}}));
  std::vector<fs::path> places;
  for (const std::string_view line : Split(Trim(planted), '\n')) places.emplace_back(line);
  ASSERT_GE(places.size(), 4);
  for (const auto& entry : fs::recursive_directory_iterator(state)) {
    if (entry.path().filename() == name) places.push_back(entry.path());
  }
  EXPECT_THAT(Read(globex, places[0]).text, HasSubstr(marker));

  std::mt19937 random(15);
  int links = 0;
  for (const fs::path& place : places) {
    const std::string link = Cat("link", ++links);
    fs::create_symlink(place.parent_path(), root.path() / "tenants/acme" / link);
    const std::array ways = {place.parent_path(), fs::path(link),
                             fs::path("../../../../../../..") / place.parent_path().relative_path(),
                             "/proc/self/root" / place.parent_path().relative_path()};
    for (int attempt = 0; attempt < 2; ++attempt) {
      const fs::path& way = ways.at(random() % ways.size());
      for (const CallRequest& look :
           {Bash(Cat("cat ", way / name, "; ln ", way / name, " got; cat got")),
            ToolCall("read_file", {{"path", way / name}}),
            ToolCall("search_files", {{"pattern", "marker-of"}, {"path", way}})}) {
        EXPECT_THAT(Call(acme, look).text, Not(HasSubstr(marker))) << look.arguments;
      }
    }
  }
  EXPECT_THAT(Output(acme, "cat /proc/[0-9]*/cmdline"), Not(HasSubstr(marker)));
}

INSTANTIATE_TEST_SUITE_P(Each, TenantsOnEachBackend,
                         testing::Values(Backend::kBwrap, Backend::kLandlock),
                         [](const auto& one) { return Cat(one.param); });

class Tenants : public TenantWorld {
 protected:
  // A root filesystem with nothing but bash.
  fs::path BareImage() {
    fs::path image = root.Make("image");
    EXPECT_THAT(
        Call(NewSession("danger-full-access"),
             Bash(Cat("cp --parents /bin/bash $(ldd /bin/bash | grep -o '/[^ ]*') ", image))),
        Succeeded());
    return image;
  }
};

TEST_F(Tenants, CanAskWithinTheirTenantAndForNothingBeyondIt) {
  config = "approval.require_denial = false";
  AnswerEvery(&Reply::Allow);
  const Session acme = Tenant("acme");
  const fs::path common = root.Make("tenants/acme/common");
  const Session chat = Must(ChildOf(acme, {.workspace = root.Make("tenants/acme/chat")}));
  fs::create_directory_symlink(outside, root.path() / "tenants/acme/chat/link");

  for (const Json& request : std::vector<Json>{{{"sandbox_permissions", "danger-full-access"}},
                                               {{"network", "outbound"}},
                                               {{"network", "host"}},
                                               {{"hosts", {"localhost:1"}}},
                                               {{"hosts", {"127.0.0.1:1"}}},
                                               {{"write_paths", {outside}}},
                                               {{"write_paths", {"link"}}}}) {
    EXPECT_THAT(Call(chat, Retry("true", request)), Refused(Code::kEscalationOutOfBounds))
        << request;
  }
  EXPECT_THAT(Logged(chat, "approval/asked"), IsEmpty());
  EXPECT_THAT(Call(chat, Retry("touch ../common/a", {{"write_paths", {common}}})), Succeeded());
  EXPECT_TRUE(exists(common / "a"));
}

TEST_F(Tenants, AnAskSaysThatItWouldShowAnotherChatsFiles) {
  config = "approval.require_denial = false";
  AnswerEvery(&Reply::Allow);
  const fs::path other = root.Make("tenants/acme/other");
  const fs::path own = root.Make("tenants/acme/chat/out");
  Put(other / "a", "other");
  const Session chat =
      Must(ChildOf(Tenant("acme"), {.workspace = own.parent_path(), .preset = "read-only"}));

  const CallResult seen = Call(chat, Retry("cat ../other/a", {{"write_paths", {other, own}}}));

  EXPECT_EQ(seen.stdout_text, "other");
  EXPECT_THAT(seen.approval.value().summary, HasSubstr(Cat("read and write access to ", other)));
  EXPECT_THAT(seen.approval.value().summary, Not(HasSubstr(Cat("read and write access to ", own))));
}

TEST_F(Tenants, NeverGetFullAccess) {
  const Session acme = Tenant("acme");

  EXPECT_THAT(acme.SetPreset("danger-full-access"), FailsWith(Code::kInvalidArguments, "isolated"));
  EXPECT_FALSE(acme.SetPolicy({.mode = Mode::kDangerFullAccess}));
  EXPECT_FALSE(engine().CreateSession(
      {.workspace = workspace, .preset = "danger-full-access", .isolated = true}));
  EXPECT_TRUE(acme.SetPreset("read-only"));
}

TEST_F(Tenants, AChildMayOnlyNarrowAndAForkKeepsAll) {
  const fs::path data = root.Make("data");
  const fs::path part = root.Make("data/part");
  const Session acme = Tenant(
      "acme", {.env = {{"A", "1"}}, .read = {{data}}, .limits = {{TenantLimit::kRunningCalls, 4}}});

  for (const SessionOptions& wider :
       std::vector<SessionOptions>{{.isolated = false},
                                   {.env = {{"A", "2"}}},
                                   {.read = {{outside}}},
                                   {.write = {{part}}},
                                   {.home = part},
                                   {.limits = {{TenantLimit::kRunningCalls, 5}}}}) {
    EXPECT_THAT(ChildOf(acme, wider), FailsWith(Code::kInvalidArguments, "wider than its parent"));
  }
  const Session child = Must(ChildOf(acme, {.env = {{"B", "2"}}, .read = {{part}}}));
  const SessionInfo fork = Must(Must(child.Fork()).Info());
  EXPECT_TRUE(fork.isolated);
  EXPECT_EQ(fork.parent, "acme");
  EXPECT_THAT(fork.read, ElementsAre(part));
  EXPECT_EQ(fork.env.size(), 2);
  EXPECT_EQ(fork.limits.at(TenantLimit::kRunningCalls), 4);
}

TEST_F(Tenants, BadSettingsAreRefusedAtCreation) {
  const auto create = [&](SessionOptions options) {
    options.workspace = workspace;
    return engine().CreateSession(options);
  };

  EXPECT_THAT(create({.read = {{root.path()}}}), FailsWith(Code::kStateExposed, "holds"));
  EXPECT_THAT(create({.write = {{outside / "none"}}}), FailsWith(Code::kNotFound, "none"));
  EXPECT_THAT(create({.env = {{"A=B", ""}}}), FailsWith(Code::kInvalidArguments, "name"));
  EXPECT_THAT(create({.image = outside}), FailsWith(Code::kInvalidArguments, "isolated"));
  EXPECT_THAT(create({.isolated = true, .image = outside}),
              FailsWith(Code::kInvalidArguments, "bash"));
  EXPECT_THAT(create({.limits = {{TenantLimit::kTasks, 0}}}),
              FailsWith(Code::kInvalidArguments, "tasks"));
  config = "sandbox.backends = ['landlock']";
  Restart();
  EXPECT_THAT(create({.isolated = true, .image = outside}),
              FailsWith(Code::kSandboxUnavailable, "bwrap"));
  EXPECT_THAT(Must(engine().ListSessions()), IsEmpty());
}

TEST_F(Tenants, RootsAndAHomeNeedNoIsolation) {
  config = Cat("sandbox.hide = ['", outside, "']");
  const fs::path home = root.Make("outside/home");
  Put(outside / "secret", "secret");
  const Session session = Must(engine().CreateSession({.workspace = workspace, .home = home}));

  EXPECT_EQ(Output(session, "echo own >~/a; cat ~/a ~/../secret"), "own\n");
  EXPECT_EQ(Get(home / "a"), "own\n");
}

TEST_F(Tenants, AHookKeepsTheHostsProgramsWhateverTheImage) {
  config = "[[hooks]]\nwhen = 'before'\ncommand = 'if grep -q barred; then exit 1; fi'";
  const Session acme = Tenant("acme", {.image = BareImage()});

  EXPECT_THAT(Call(acme, Bash("echo >barred")), Refused(Code::kHookRefused));
  EXPECT_FALSE(exists(root.path() / "tenants/acme/barred"));
  EXPECT_EQ(Output(acme, "type -P grep || echo none"), "none\n");
}

TEST_F(Tenants, AnImageStandsInForTheSystemInEveryTool) {
  const fs::path image = BareImage();
  Put(image / "etc/flavour", "other");
  fs::create_symlink("/etc/flavour", image / "etc/alias");
  fs::create_symlink(outside / "private", image / "etc/leak");
  Put(outside / "private", "private");
  const Session acme = Tenant("acme", {.image = image});

  EXPECT_EQ(
      Output(acme, "echo $(</etc/alias) /usr/bin/gi[t] | { read -r l; echo $l >f; echo $l; }"),
      "other /usr/bin/gi[t]\n");
  EXPECT_THAT(Read(acme, "/etc/alias").text, HasSubstr("other"));
  EXPECT_EQ(Read(acme, "/etc/leak").code, Code::kNotReadable);
  EXPECT_THAT(Call(acme, ToolCall("search_files", {{"pattern", "other"}})).text,
              HasSubstr("other"));
  const CallResult found =
      Call(acme, ToolCall("search_files", {{"pattern", "ot"}, {"path", "/etc"}}));
  EXPECT_THAT(found.text, testing::AllOf(HasSubstr("flavour:1"), HasSubstr("relative to /etc.")));
  EXPECT_THAT(Call(acme, Bash("echo >/etc/flavour")), WasDenied());
  EXPECT_EQ(Get(image / "etc/flavour"), "other");
}

}  // namespace
}  // namespace paddock
