// Hints, and the other things that a model is told of the sandbox's part.
#include "engine/src/calls/causes.h"
#include "tests/engine/world.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Hints : public EngineWorld {
 protected:
  static CallRequest AsHinted(const std::string& command, const CallResult& denied) {
    return Retry(command, {{"write_paths", denied.retry.value().write_paths}});
  }
};

TEST_F(Hints, ADenialInACallThatSucceededIsOneLineAndNeverStopsTheTurn) {
  const Session session = NewSession();

  for (int i = 0; i < 6; ++i) {
    const CallResult result = Call(session, Bash("touch ../a ../b 2>/dev/null; true"));
    EXPECT_THAT(result, testing::AllOf(Succeeded(), WasDenied()));
    EXPECT_THAT(result.notes, HasSubstr("file access denied"));
    EXPECT_THAT(result.notes, Not(HasSubstr("\n")));
    EXPECT_FALSE(result.stop_turn || result.retry);
  }
  EXPECT_FALSE(exists(root.path() / "a"));
}

TEST_F(Hints, ACallThatComplainedAndStillSucceededIsGivenTheRequest) {
  const Session session = NewSession();

  const CallResult piped = Call(session, Bash("touch ../outside/{b,c} 2>&1 | tail -1"));

  EXPECT_THAT(piped.notes, HasSubstr("outside/c, and 1 more; if it matters, ask for write_paths"));
  EXPECT_THAT(Call(session, Bash("touch ../outside/b 2>&-; true")).notes, HasSubstr("ignore"));
}

TEST_F(Hints, ADenialBesideAFailingTestNeverStopsTheTurnOrLeadsToFullAccess) {
  const Session session = NewSession();

  for (int i = 0; i < 6; ++i) {
    const CallResult result = Call(session, Bash("touch ../cache 2>&-; echo 1 test failed; false"));
    EXPECT_THAT(result, WasDenied());
    EXPECT_THAT(result.notes, HasSubstr("another cause"));
    EXPECT_FALSE(result.stop_turn || result.retry);
  }
  EXPECT_EQ(Call(session, Bash("touch ../outside/cache 2>&-; echo no library; false")).retry,
            (Widening{.write_paths = {outside}}));
  // A command that says nothing else is taken to have failed by its denial.
  for (int i = 1; i <= 5; ++i)
    EXPECT_EQ(Call(session, Bash("touch ../cache 2>&-")).stop_turn, i == 5);
  EXPECT_FALSE(exists(root.path() / "cache"));
}

TEST_F(Hints, AProbeThatCannotBeGrantedDoesNotWidenTheRequest) {
  const Session session = NewSession();
  AnswerEvery(&Reply::Allow);
  const std::string command = "touch ../probe 2>&-; mkdir ../tmp$$ 2>&-; mkdir ../store";

  const CallResult denied = Call(session, Bash(command));

  EXPECT_EQ(denied.retry, (Widening{.write_paths = {root.path() / "store"}}));
  EXPECT_EQ(Call(session, Bash("touch ../needed; mkdir ../store")).retry,
            (Widening{.mode = Mode::kDangerFullAccess}));
  EXPECT_THAT(Call(session, AsHinted(command, denied)), Succeeded());
  EXPECT_FALSE(exists(root.path() / "probe"));
}

TEST_F(Hints, APushToALocalRepositoryNeedsOneApproval) {
  const Session session = NewSession();
  AnswerEvery(&Reply::Allow);
  ASSERT_THAT(
      Call(NewSession("danger-full-access"),
           Bash("git init -q --bare ../outside/r && git init -qb main && git -c user.name=a "
                "-c user.email=a@example.org commit -qm a --allow-empty")),
      Succeeded());
  const std::string command = "git push ../outside/r main";

  const CallResult denied = Call(session, Bash(command));

  EXPECT_EQ(denied.retry, (Widening{.write_paths = {outside / "r"}}));
  EXPECT_FALSE(exists(outside / "r/refs/heads/main"));
  EXPECT_THAT(Call(session, AsHinted(command, denied)), Succeeded());
  EXPECT_TRUE(exists(outside / "r/refs/heads/main"));
}

TEST_F(Hints, ALookupThatTheWitnessCannotReadIsHintedByItsName) {
  const Session session = NewSession();
  // As Go's resolver does it, on the session's own loopback.
  const std::string query = "echo query >/dev/udp/127.0.0.1/53; ";

  EXPECT_EQ(Call(session, Bash(query + "echo lookup example.test on 127.0.0.1:53; false")).retry,
            (Widening{.hosts = {"example.test"}}));
  EXPECT_EQ(Call(session, Bash("echo lookup example.test on 127.0.0.1:53; false")).retry,
            std::nullopt);
}

TEST_F(Hints, ADenialWhoseRetryWasApprovedDoesNotCountForTheBreaker) {
  const Session session = NewSession();
  AnswerEvery(&Reply::Allow);
  const std::string command = "echo >>../outside/a";
  Put(outside / "a", "");

  for (int i = 0; i < 6; ++i) {
    const CallResult denied = Call(session, Bash(command));
    EXPECT_FALSE(denied.stop_turn);
    EXPECT_THAT(Call(session, AsHinted(command, denied)), Succeeded());
  }
  for (int i = 1; i <= 5; ++i) EXPECT_EQ(Call(session, Bash(command)).stop_turn, i == 5);
}

TEST_F(Hints, ANewDirectoryIsAskedForAsItselfAndMadeOnlyOnceThatIsApproved) {
  const Session session = NewSession();
  const fs::path made = root.path() / "new";  // Its parent holds the log, and cannot be asked for.
  const std::string command = "mkdir ../new && touch ../new/a; touch ../beside";
  const CallResult denied = Call(session, Bash("mkdir ../new"));
  EXPECT_THAT(denied.retry.value().write_paths, ElementsAre(made));
  const CallRequest retry =
      WithId("c", Retry(command, {{"write_paths", {made / "deep"}}}), OnAsk::kDefer);

  const Ask ask = Call(session, retry).approval.value();
  EXPECT_THAT(ask.request.write_paths, ElementsAre(made));
  EXPECT_FALSE(exists(made));
  Must(engine().Decide(ask.id, Outcome::kAllowedOnce));
  Call(session, retry);

  EXPECT_TRUE(exists(made / "a"));
  EXPECT_FALSE(exists(root.path() / "beside"));
}

TEST_F(Hints, ANewDirectoryIsNotMadeThroughALinkThatCameLater) {
  const Session session = NewSession();
  const fs::path parent = root.Make("parent");
  const std::string command = "mkdir ../parent/new";
  const CallRequest retry =
      WithId("c", AsHinted(command, Call(session, Bash(command))), OnAsk::kDefer);
  Must(engine().Decide(Call(session, retry).approval.value().id, Outcome::kAllowedOnce));
  fs::remove(parent);
  fs::create_directory_symlink(outside, parent);

  EXPECT_THAT(Call(session, retry), Erred(Code::kRootChanged, "new"));
  EXPECT_TRUE(fs::is_empty(outside));
}

TEST_F(Hints, ADirectoryWithARandomNameGetsItsParentAtTheSecondTry) {
  const Session session = NewSession();
  AnswerEvery(&Reply::Allow);
  const std::string command = "mktemp -d -p ../outside";

  const CallResult again = Call(session, AsHinted(command, Call(session, Bash(command))));

  EXPECT_EQ(again.retry, (Widening{.write_paths = {outside}}));
  EXPECT_THAT(Call(session, AsHinted(command, again)), Succeeded());
}

TEST_F(Hints, AFileToolGetsTheDirectoryThatItWouldMake) {
  const Session session = NewSession();
  AnswerEvery(&Reply::Allow);
  Json write = {{"path", "../new/deep/a"}, {"content", "x"}};
  const CallResult denied = Call(session, ToolCall("write_file", write));
  EXPECT_THAT(denied.retry.value().write_paths, ElementsAre(root.path() / "new"));

  write.update({{"write_paths", denied.retry.value().write_paths}, {"justification", "x"}});

  EXPECT_THAT(Call(session, ToolCall("write_file", write)), Succeeded());
  EXPECT_EQ(Get(root.path() / "new/deep/a"), "x");
}

TEST_F(Hints, AVariableInAPathIsNotTakenForAName) {
  const Session session = NewSession();
  const auto write = [&](const char* path) {
    return Call(session, ToolCall("write_file", {{"path", path}, {"content", "x"}}));
  };

  EXPECT_THAT(write("$TMPDIR/a"), Erred(Code::kInvalidArguments, "echo $TMPDIR"));
  EXPECT_FALSE(exists(workspace / "$TMPDIR"));
  EXPECT_THAT(write("./$TMPDIR/a"), Succeeded());
  EXPECT_THAT(write("$id.tsx"), Succeeded());
}

TEST_F(Hints, ManyPathsGiveWayToTheDirectoryAboveThem) {
  const CallResult denied = Call(NewSession(), Bash("mkdir ../outside/{1..12}"));

  EXPECT_EQ(denied.retry, (Widening{.write_paths = {outside}}));
}

TEST_F(Hints, NameNothingThatARuleRejects) {
  config = Cat("[[approval.rules]]\npath = '", outside, "'\nanswer = 'reject'\n",
               "[[approval.rules]]\nmode = 'workspace-write'\nanswer = 'reject'");
  const Session session = NewSession("read-only");

  const CallResult barred = Call(session, Bash("touch ../outside/a"));
  EXPECT_EQ(barred.retry, std::nullopt);
  EXPECT_THAT(barred.notes, HasSubstr("rules forbid it"));
  const CallResult other = Call(session, Bash("touch a"));
  EXPECT_EQ(other.retry, (Widening{.write_paths = {workspace}}));
  EXPECT_THAT(other.notes, Not(HasSubstr("workspace-write")));

  for (const Code code : {Code::kApprovalRejected, Code::kAlreadyRejected}) {
    const CallResult asked =
        Call(session, Retry("touch ../outside/a", {{"write_paths", {outside}}}));
    EXPECT_THAT(asked, Refused(code));
    EXPECT_THAT(asked.text, HasSubstr("a rule of the operator's"));
  }
}

TEST_F(Hints, NobodyIsAskedForACommandThatCouldNotBegin) {
  const Session session = NewSession();
  AnswerEvery(&Reply::Allow);
  Call(session, Bash("touch ../outside/a"));

  EXPECT_THAT(Call(session, Retry("touch a", {{"write_paths", {outside}}, {"workdir", "gone"}})),
              Erred(Code::kSpawnFailed, "gone"));
  EXPECT_THAT(Logged(session, "approval/asked"), IsEmpty());
  EXPECT_THAT(Call(session, Retry("touch a", {{"write_paths", {outside}}})), Succeeded());
}

TEST_F(Hints, AFailureOnAHiddenFileSaysSo) {
  config = Cat("sandbox.hide = ['", outside, "']");
  Put(outside / "key", "");
  const Session session = NewSession();

  EXPECT_THAT(Call(session, Bash("cat ../outside/key $PWD/../none " + Cat(outside, "/key"))).notes,
              HasSubstr("hidden"));
  EXPECT_THAT(Call(session, Bash("cat none")).notes, Not(HasSubstr("likely cause")));
}

TEST(LikelyCauses, FollowWhatWasSaidAndWhatCouldBe) {
  const auto causes = [](std::string said, Network network = Network::kOff, bool root = false) {
    const SandboxFacts facts{
        .network = network, .backend = Backend::kBwrap, .evidence = Evidence::kSyscall};
    return Join(LikelyCauses({std::move(said),
                              facts,
                              "/w",
                              "/h/state/scratch/1",
                              "/h",
                              {"/h/.ssh", "/w/.env", "/h/state"},
                              root}));
  };
  for (const auto& [said, word] : std::vector<std::pair<const char*, const char*>>{
           {"cat: /h/.ssh/id: No such file", "/h/.ssh hidden"},
           {"git@example.org: Permission denied (publickey).", "/h/.ssh hidden"},
           {"open .env: denied", "/w/.env hidden"},
           {"npm error code ENOTCACHED", "cache"},
           {"OSError: [Errno 18] Invalid cross-device link", "EXDEV"},
           {"open: Interrupted system call", "EINTR"},
           {"error connecting to /tmp/tmux-0/default (Permission denied)", "socket"},
           {"fatal: detected dubious ownership in repository", "nobody"},
           {"Aborting commit due to empty commit message.", "-m"},
           {"bash: line 1: apply_patch: command not found", "tool"},
           {"kill: (12) - No such process", "job_kill"},
           {"connect ECONNREFUSED 127.0.0.1:5432", "background"}}) {
    EXPECT_THAT(causes(said), HasSubstr(word)) << said;
  }
  EXPECT_THAT(causes("getaddrinfo EAI_AGAIN", Network::kAllowlist), HasSubstr("proxy"));
  EXPECT_THAT(causes("Server returned HTTP response code: 407", Network::kAllowlist),
              HasSubstr("password"));

  for (const char* said : {"process.env.X is unset", "/h/state/scratch/1/tmp/a: no such file",
                           "getaddrinfo EAI_AGAIN", "connect\nPermission denied", "x.sshd"}) {
    EXPECT_EQ(causes(said), "") << said;
  }
  EXPECT_EQ(causes("dubious ownership", Network::kOff, /*root=*/true), "");
}

TEST(LikelyCauses, TakeTheDenialsIntoAccount) {
  const auto causes = [](std::string said, Network network, std::string host) {
    const SandboxFacts facts{.network = network, .denials = {{Op::kConnect, {}, std::move(host)}}};
    return Join(LikelyCauses({std::move(said), facts}));
  };
  EXPECT_THAT(causes("fetch failed", Network::kAllowlist, "example.test"), HasSubstr("proxy"));
  EXPECT_EQ(causes("fetch failed", Network::kAllowlist, "example.test:443"), "");
  EXPECT_EQ(causes("Try --offline to use the cache", Network::kOff, "example.test"), "");
}

}  // namespace
}  // namespace paddock
