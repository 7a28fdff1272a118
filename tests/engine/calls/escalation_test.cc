#include "tests/engine/world.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

class Escalation : public EngineWorld {
 protected:
  static Json ForMode(Mode mode) { return {{"sandbox_permissions", mode}}; }
  static Json ForPath(const fs::path& path) { return {{"write_paths", {path}}}; }

  // The arguments that a denial's hint names.
  static Json Hinted(const CallResult& denied) {
    const Widening retry = denied.retry.value();
    return {{"sandbox_permissions", retry.mode}, {"write_paths", retry.write_paths}};
  }
};

TEST_F(Escalation, AnApprovalWidensExactlyOneCall) {
  const Session session = NewSession("read-only");
  AnswerEvery(&Reply::Allow);
  const CallResult denied = Call(session, Bash("touch a"));
  EXPECT_THAT(denied.text, HasSubstr("[sandbox: file access denied under read-only mode]"));
  EXPECT_FALSE(exists(workspace / "a"));
  const std::int64_t from = NextSeq(session);

  const CallResult retried = Call(session, Retry("touch a", Hinted(denied)));

  EXPECT_THAT(retried, Succeeded());
  EXPECT_TRUE(exists(workspace / "a"));
  EXPECT_EQ(retried.approval.value().by, "reviewer");
  EXPECT_THAT(
      TypesFrom(session, from),
      ElementsAre("tool/call", "approval/asked", "approval/decided", "tool/start", "tool/result"));
  EXPECT_THAT(Call(session, Bash("touch b")), WasDenied());
  EXPECT_EQ(Must(session.Info()).preset, "read-only");
}

TEST_F(Escalation, FollowingTheHintLiterallyWorks) {
  Put(outside / "old", "");
  Put(workspace / ".git/config", "");
  Put(workspace / ".git/hooks/sample", "");
  AnswerEvery(&Reply::Allow);
  for (const char* preset : {"read-only", "workspace-write"}) {
    const Session session = NewSession(preset);
    for (const char* command : {"touch ../outside/$RANDOM$RANDOM", "echo more >>../outside/old",
                                "chmod 600 ../outside/old", "mkdir -p ../outside/d/deep",
                                "echo more >>.git/config", "touch .git/hooks/$RANDOM$RANDOM",
                                "mv ../outside/old ../outside/new && mv ../outside/{new,old}"}) {
      Put(outside / "old", "");
      fs::remove_all(outside / "d");
      fs::permissions(outside / "old", fs::perms::owner_all);
      const CallResult denied = Call(session, Bash(command));
      ASSERT_THAT(denied, WasDenied()) << preset << ": " << command;
      EXPECT_NE(denied.retry.value().mode, Mode::kDangerFullAccess) << command;
      EXPECT_THAT(Call(session, Retry(command, Hinted(denied))), Succeeded()) << command;
    }
  }
}

TEST_F(Escalation, AnApprovedPathOpensNothingBesideIt) {
  const Session session = NewSession();
  AnswerEvery(&Reply::Allow);
  const fs::path cache = root.Make("outside/cache");
  Call(session, Bash("touch ../outside/cache/a"));

  Call(session, Retry("touch ../outside/cache/a ../outside/b", ForPath(cache)));

  EXPECT_TRUE(exists(cache / "a"));
  EXPECT_FALSE(exists(outside / "b"));
}

TEST_F(Escalation, AMissingPathIsAskedForAsItsNearestDirectory) {
  const Session session = NewSession();
  Call(session, Bash("touch ../outside/new"));

  const CallResult pending = Call(
      session,
      WithId("c", Retry("touch ../outside/new", ForPath(outside / "new/deep")), OnAsk::kDefer));

  EXPECT_THAT(pending.approval.value().request.write_paths, ElementsAre(outside));
}

TEST_F(Escalation, ARequestMustBeWider) {
  const Session session = NewSession();
  Call(session, Bash("touch ../outside/a"));

  for (const Json& request : {ForMode(Mode::kWorkspaceWrite), ForPath(workspace)}) {
    const CallResult result = Call(session, Retry("touch a", request));
    EXPECT_THAT(result, Refused(Code::kEscalationNotWider));
    EXPECT_THAT(result.text, HasSubstr("Leave out"));
  }
  EXPECT_FALSE(exists(workspace / "a"));

  config = "approval.redundant_escalation = 'ignore'";
  Restart();
  EXPECT_THAT(Call(Again(session), Retry("touch a", ForPath(workspace))), Succeeded());
  EXPECT_THAT(Logged(Again(session), "approval/asked"), IsEmpty());
}

TEST_F(Escalation, ARequestNeedsGrounds) {
  const Session session = NewSession("read-only");
  AnswerEvery(&Reply::Allow);
  const auto retry = [&](const std::string& command, const Json& request) {
    return Call(session, Retry(command, request));
  };
  const Json wider = ForMode(Mode::kWorkspaceWrite);
  EXPECT_THAT(retry("touch a", wider), Refused(Code::kEscalationUngrounded));

  Call(session, Bash("touch ../outside/a"));
  Call(session, Bash("test -w ."));
  EXPECT_THAT(retry("touch reworded", wider), Succeeded());

  Must(session.StartTurn());
  EXPECT_THAT(retry("touch a", wider), Refused(Code::kEscalationUngrounded));
  EXPECT_THAT(retry("touch ../outside/b", ForPath(outside)), Succeeded());
  EXPECT_THAT(retry("test -w .", wider), Succeeded());
  EXPECT_FALSE(exists(workspace / "a"));
}

TEST_F(Escalation, ARejectionHoldsForTheTurn) {
  const Session session = NewSession("read-only");
  AnswerEvery(&Reply::Reject);
  Call(session, Bash("touch a"));
  const CallRequest retry = Retry("touch a", ForMode(Mode::kWorkspaceWrite));

  const CallResult rejected = Call(session, retry);
  EXPECT_THAT(rejected, Refused(Code::kApprovalRejected));
  EXPECT_THAT(rejected.text,
              HasSubstr("the user rejected escalating this command to \"workspace-write\""));
  EXPECT_THAT(Call(session, Retry("touch a", ForMode(Mode::kDangerFullAccess))),
              Refused(Code::kAlreadyRejected));

  Must(session.StartTurn());
  EXPECT_THAT(Call(session, retry), Refused(Code::kApprovalRejected));
  EXPECT_THAT(Logged(session, "approval/asked"), SizeIs(2));
  EXPECT_FALSE(exists(workspace / "a"));
}

TEST_F(Escalation, UnderNeverThereIsNoHintAndNobodyIsAsked) {
  config = "[[approval.rules]]\nmode = 'workspace-write'\nanswer = 'allow'";
  const Session session = NewSession("read-only");
  AnswerEvery(&Reply::Allow);
  Must(session.SetPolicy({.approval = Approval::kNever}));

  const CallResult denied = Call(session, Bash("touch a"));

  EXPECT_THAT(denied, WasDenied());
  EXPECT_THAT(denied.text, Not(HasSubstr("sandbox_permissions")));
  EXPECT_THAT(Call(session, Retry("touch a", ForMode(Mode::kWorkspaceWrite))),
              Refused(Code::kApprovalDisabled));
  EXPECT_FALSE(exists(workspace / "a"));
}

TEST_F(Escalation, NoPathThatHoldsTheLogCanBeAskedFor) {
  const Session session = NewSession();
  AnswerEvery(&Reply::Allow);
  Call(session, Bash("touch ../outside/a"));
  fs::create_directory_symlink(state, outside / "link");

  for (const fs::path& path : {root.path(), state, outside / "link", fs::path("/")}) {
    EXPECT_THAT(Call(session, Retry("touch ../a", ForPath(path))), Erred(Code::kStateExposed, ""));
    EXPECT_THAT(session.GrantPath(path), FailsWith(Code::kStateExposed, ""));
  }
  EXPECT_FALSE(exists(root.path() / "a"));
}

TEST_F(Escalation, APathSwappedForALinkAfterItsApprovalIsRefused) {
  const Session session = NewSession();
  const fs::path cache = root.Make("cache");
  Call(session, Bash("touch ../cache/a"));
  const CallRequest retry = WithId("c", Retry("touch ../cache/a", ForPath(cache)), OnAsk::kDefer);
  Must(engine().Decide(Call(session, retry).approval.value().id, Outcome::kAllowedOnce));
  fs::remove(cache);
  fs::create_directory_symlink(outside, cache);

  EXPECT_THAT(Call(session, retry), Erred(Code::kRootChanged, cache.native()));
  EXPECT_TRUE(fs::is_empty(outside));
}

TEST_F(Escalation, AnApprovalDoesNotFollowALinkThatWasTurnedAfterTheAsk) {
  config = "approval.require_denial = false";
  const Session session = NewSession();
  Json write = {{"path", "link/a"}, {"content", ""}, {"justification", "To write."}};
  write.update(ForMode(Mode::kDangerFullAccess));
  Json in_link = ForMode(Mode::kDangerFullAccess);
  in_link["workdir"] = "link";
  const auto point_at = [&](const fs::path& target) {
    fs::remove(workspace / "link");
    fs::create_directory_symlink(target, workspace / "link");
  };
  const fs::path shown = root.Make("shown");
  int calls = 0;

  for (const CallRequest& request : {ToolCall("write_file", write), Retry("touch a", in_link)}) {
    for (const fs::path& later : {outside, shown}) {
      const CallRequest call = WithId(Cat(++calls), request, OnAsk::kDefer);
      point_at(shown);
      Must(engine().Decide(Call(session, call).approval.value().id, Outcome::kAllowedOnce));
      point_at(later);

      EXPECT_EQ(Call(session, call).code == Code::kRootChanged, later == outside);
      EXPECT_EQ(fs::remove(shown / "a"), later == shown);
    }
  }
  EXPECT_TRUE(fs::is_empty(outside));
}

TEST_F(Escalation, RewordedAttemptsOnOneTargetAlsoStopTheTurn) {
  const Session session = NewSession("read-only");

  for (int attempt = 1; attempt <= 5; ++attempt) {
    EXPECT_EQ(Call(session, Bash(Cat("echo ", attempt, " >a"))).stop_turn, attempt == 5);
  }
}

TEST_F(Escalation, AFileToolIsDeniedAndAsksLikeBashButShowsADiff) {
  Put(workspace / "note", "old\n");
  const Session session = NewSession("read-only");
  Json patch = {{"path", "note"}, {"old_string", "old"}, {"new_string", "new"}};
  const CallResult denied = Call(session, ToolCall("patch", patch));
  EXPECT_EQ(denied.code, Code::kFsSandboxDenied);
  EXPECT_EQ(Get(workspace / "note"), "old\n");

  AnswerEvery(&Reply::Allow);
  patch.update(Hinted(denied));
  patch["justification"] = "It is wrong.";
  const CallResult retried = Call(session, ToolCall("patch", patch));

  EXPECT_THAT(retried, Succeeded());
  EXPECT_THAT(retried.approval.value().diff.value(), HasSubstr("-old\n+new\n"));
  EXPECT_EQ(Get(workspace / "note"), "new\n");
}

TEST_F(Escalation, AllowingForTheSessionGrantsAPathUntilItIsRevoked) {
  const Session session = NewSession();
  AnswerEvery(&Reply::AllowForSession);
  Call(session, Bash("touch ../outside/a"));
  Call(session, Retry("touch ../outside/a", ForPath(outside)));

  EXPECT_THAT(Call(session, Bash("touch ../outside/b")), Succeeded());
  const std::vector<Grant> grants = Must(session.Info()).grants;
  ASSERT_THAT(grants, SizeIs(1));
  EXPECT_EQ(Must(session.GrantPath("../outside")), grants[0]);

  Must(session.Revoke(grants[0].id));
  EXPECT_THAT(Call(session, Bash("touch ../outside/c")), WasDenied());
  EXPECT_FALSE(exists(outside / "c"));
  EXPECT_THAT(session.Revoke(grants[0].id), FailsWith(Code::kNotFound, grants[0].id));
}

TEST_F(Escalation, AModeIsNeverAllowedForTheSession) {
  const Session session = NewSession("read-only");
  Call(session, Bash("touch a"));
  const CallResult pending =
      Call(session, WithId("c", Retry("touch a", ForMode(Mode::kWorkspaceWrite)), OnAsk::kDefer));

  EXPECT_THAT(engine().Decide(pending.approval.value().id, Outcome::kAllowedSession),
              FailsWith(Code::kInvalidArguments, "once"));
  EXPECT_THAT(Must(engine().ListAsks()), SizeIs(1));
}

TEST_F(Escalation, RulesAnswerBeforePeopleAndARejectingRuleWins) {
  const fs::path cache = root.Make("outside/cache");
  const fs::path keys = root.Make("outside/keys");
  config = Cat("[[approval.rules]]\npath = '", outside, "'\nanswer = 'allow'\n",
               "[[approval.rules]]\npath = '", keys, "'\nanswer = 'reject'\n");
  const Session session = NewSession();
  Call(session, Bash("touch ../outside/a"));

  const CallResult allowed = Call(session, Retry("touch ../outside/cache/a", ForPath(cache)));
  EXPECT_THAT(allowed, Succeeded());
  EXPECT_EQ(allowed.approval.value().by, Cat("rule:path=", outside));
  EXPECT_THAT(Call(session, Retry("touch ../outside/keys/a", ForPath(outside))),
              Refused(Code::kApprovalRejected));
  EXPECT_TRUE(fs::is_empty(keys));

  // A rule does not speak for the rest of a request.
  Json more = ForPath(cache);
  more["network"] = "host";
  EXPECT_THAT(Call(session, Retry("true", more)), Refused(Code::kApprovalUnavailable));
}

TEST_F(Escalation, TheFifthIdenticalRefusalStopsTheTurn) {
  const Session session = NewSession("read-only");
  for (const char* command : {"touch a", "touch  a", "touch 'a'", "touch ./a"}) {
    EXPECT_FALSE(Call(session, Bash(command)).stop_turn);
  }
  EXPECT_FALSE(Call(session, Bash("touch b")).stop_turn);

  EXPECT_TRUE(Call(session, Bash("touch \"a\"")).stop_turn);
  EXPECT_THAT(Logged(session, "turn/stalled"), SizeIs(1));
  Must(session.StartTurn());
  EXPECT_FALSE(Call(session, Bash("touch a")).stop_turn);
}

}  // namespace
}  // namespace paddock
