#include <mutex>

#include "tests/engine/world.h"

namespace paddock {
namespace {

using Pipeline = EngineWorld;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

TEST_F(Pipeline, TheStartIsInTheLogWhileTheCommandRuns) {
  const Session session = NewSession();
  const std::int64_t from = NextSeq(session);
  auto call = Begin(session, WithId("c", Bash(kHold)));
  AwaitStart();

  const Session elsewhere = Must(OpenEngine().GetSession(session.id()));
  EXPECT_THAT(TypesFrom(session, from), ElementsAre("policy/config", "tool/call", "tool/start"));
  EXPECT_THAT(Must(session.Info()).running, ElementsAre("c"));
  EXPECT_THAT(elsewhere.Info(), FailsWith(Code::kEngineClosed, "closed"));
  LetGo();

  EXPECT_EQ(Finish(call).stdout_text, "done\n");
  EXPECT_EQ(TypesFrom(session).back(), "tool/result");
  EXPECT_THAT(Must(session.Info()).running, IsEmpty());
}

TEST_F(Pipeline, SettingsAreLoggedOnceAndAgainWhenTheyDiffer) {
  const Session session = NewSession();
  Call(session, Bash("true"));
  Call(session, Bash("true"));
  EXPECT_THAT(Logged(session, "policy/config"), SizeIs(1));

  config = Cat("sandbox.write = ['", outside, "']");
  Restart();

  EXPECT_THAT(Call(Again(session), Bash("touch ../outside/a")), Succeeded());
  EXPECT_THAT(Logged(Again(session), "policy/config"), SizeIs(2));
}

TEST_F(Pipeline, AFinishedCallIsReplayedAndNotRunAgain) {
  const Session session = NewSession();
  const CallResult first = Call(session, WithId("c", Bash("echo ran >>count; echo out; exit 3")));
  Restart();
  const CallResult second =
      Call(Again(session), WithId("c", Bash("echo ran >>count; echo out; exit 3")));

  EXPECT_FALSE(first.replayed);
  EXPECT_TRUE(second.replayed);
  EXPECT_EQ(second.text, first.text);
  EXPECT_EQ(second.exit_code, 3);
  EXPECT_EQ(Get(workspace / "count"), "ran\n");
}

TEST_F(Pipeline, SpellingAndNullsDoNotMakeAnotherCall) {
  const Session session = NewSession();
  Call(session, {"bash", R"({"command":"true","description":"d"})", "c"});

  EXPECT_TRUE(
      Call(session, {"bash", R"({ "description": "d", "workdir": null, "command": "true" })", "c"})
          .replayed);
  EXPECT_THAT(Call(session, WithId("c", Bash("touch other"))), Erred(Code::kCallConflict, "\"c\""));
  EXPECT_FALSE(exists(workspace / "other"));
}

TEST_F(Pipeline, OneCallSentToTwoWorkersAtOnceRunsOnce) {
  const Session session = NewSession();
  const Engine other = OpenEngine();
  std::vector<std::future<Result<CallResult>>> calls;
  for (int i = 0; i < 4; ++i) {
    calls.push_back(Begin(session, WithId("c", Bash(kHold))));
    calls.push_back(Begin(Must(other.GetSession(session.id())), WithId("c", Bash(kHold))));
  }
  AwaitStart();
  LetGo();

  int first_hand = 0;
  for (auto& call : calls) {
    const CallResult result = Finish(call);
    EXPECT_EQ(result.stdout_text, "done\n");
    first_hand += result.replayed ? 0 : 1;
  }
  EXPECT_EQ(first_hand, 1);
  EXPECT_EQ(Get(workspace / "started"), "ran\n");
}

TEST_F(Pipeline, FaultyArgumentsAreNamedAndNothingStarts) {
  const Session session = NewSession();
  const std::pair<std::string, std::string> cases[] = {
      {"{", "JSON"},
      {"[]", "object"},
      {"{}", "command"},
      {R"({"command": 1})", "string"},
      {R"({"command": " "})", "blank"},
      {R"({"command": "touch a\u0000"})", "NUL"},
      {R"({"command": "touch a", "command": "true"})", "command"},
      {R"({"command": "touch a", "comand": 1})", "comand"},
      {R"({"command": "touch a", "timeout_s": 601})", "600"},
      {R"({"command": "touch a", "justification": "why"})", "justification"},
      {R"({"command": "touch a", "sandbox_permissions": "danger-full-access"})", "justification"},
      {R"({"command": "touch a", "network": "wide", "justification": "why"})", "outbound"},
      {Dump({{"command", "touch a"}, {"workdir", std::string(5000, '/')}}), "4095"},
  };
  for (const auto& [arguments, words] : cases) {
    EXPECT_THAT(Call(session, {"bash", arguments}), Erred(Code::kInvalidArguments, words));
  }
  EXPECT_THAT(Call(session, ToolCall("zsh")), Erred(Code::kUnknownTool, "bash"));
  EXPECT_THAT(Logged(session, "tool/start"), IsEmpty());
  EXPECT_FALSE(exists(workspace / "a"));
}

TEST_F(Pipeline, ACommandOfHalfAMegabyteRuns) {
  const std::string text(500'000, 'x');

  EXPECT_THAT(Call(NewSession(), Bash(Cat("printf %s ", text, " >long"))), Succeeded());
  EXPECT_EQ(Get(workspace / "long"), text);
}

TEST_F(Pipeline, OutputIsStreamedInWholeCharactersBeforeTheResult) {
  std::vector<std::string> pieces;
  CallRequest request =
      Bash(R"(printf 'a\303'; until [ -e go ]; do sleep 0.01; done; printf '\251')");
  request.on_output = [&](Stream, std::string_view bytes) {
    pieces.emplace_back(bytes);
    LetGo();
  };

  EXPECT_EQ(Call(NewSession(), request).stdout_text, "aé");
  EXPECT_THAT(pieces, ElementsAre("a", "é"));
}

TEST_F(Pipeline, ACallbackMayStartACallButNotWaitForOne) {
  const Session session = NewSession();
  std::promise<std::future<Result<CallResult>>> next;

  session.Call(Bash("true"), [&](const Result<CallResult>&) {
    EXPECT_THAT(session.Call(Bash("true")), FailsWith(Code::kInvalidArguments, "callback"));
    next.set_value(Begin(session, Bash("true")));
  });

  auto call = next.get_future().get();
  EXPECT_THAT(Finish(call), Succeeded());
}

TEST_F(Pipeline, AWorkerThatCannotRunACallLeavesItToOneThatCan) {
  const Session session = NewSession("gated-ask");
  Must(session.SetPolicy({.network = Network::kOff}));
  const CallRequest job = WithId("c", Bash("touch a", {{"background", true}}), OnAsk::kDefer);
  Must(engine().Decide(Call(session, job).approval.value().id, Outcome::kAllowedOnce));
  const Engine jobless =
      Must(Engine::Open({.home = state, .jobs = false, .store = database.url()}));

  EXPECT_THAT(Call(Must(jobless.GetSession(session.id())), job),
              Erred(Code::kInvalidArguments, "background"));
  EXPECT_THAT(Call(session, job), Succeeded());
}

TEST_F(Pipeline, ATimeoutKeepsTheOutputSoFar) {
  const CallResult result = Call(NewSession(), Bash("echo early; sleep 60", {{"timeout_s", 1.5}}));

  EXPECT_THAT(result, EndedAs(CallStatus::kTimeout));
  EXPECT_EQ(result.text, "early\n[timed out after 1500 ms]");
}

TEST_F(Pipeline, ACancelFromAnotherWorkerEndsOnlyThatCall) {
  const Session session = NewSession();
  auto doomed = Begin(session, WithId("doomed", Bash("sleep 60")));
  auto spared = Begin(session, WithId("spared", Bash(kHold)));
  ASSERT_TRUE(Eventually([&] { return Must(session.Info()).running.size() == 2; }));

  const Engine other = OpenEngine();
  Must(Must(other.GetSession(session.id())).Cancel("doomed", "operator"));

  EXPECT_THAT(Finish(doomed), EndedAs(CallStatus::kCancelled));
  LetGo();
  EXPECT_THAT(Finish(spared), Succeeded());
  EXPECT_THAT(session.Cancel("unknown"), FailsWith(Code::kNotFound, "unknown"));
}

TEST_F(Pipeline, CallsPastTheLimitQueueAndCanBeCancelledThere) {
  config = "limits.running_calls = 1";
  const Session session = NewSession();
  auto running = Begin(session, Bash(kHold));
  AwaitStart();
  auto queued = Begin(session, Bash("touch queued"));
  auto dropped = Begin(session, WithId("dropped", Bash("touch dropped")));
  ASSERT_TRUE(Eventually([&] { return Logged(session, "tool/call").size() == 3; }));

  Must(session.Cancel("dropped"));
  EXPECT_THAT(Finish(dropped), EndedAs(CallStatus::kCancelled));
  EXPECT_THAT(Logged(session, "tool/start"), SizeIs(1));
  LetGo();

  EXPECT_THAT(Finish(running), Succeeded());
  EXPECT_THAT(Finish(queued), Succeeded());
  EXPECT_FALSE(exists(workspace / "dropped"));
}

TEST_F(Pipeline, ClosingCancelsWhatRunsAndRefusesWhatComes) {
  const Session session = NewSession();
  auto call = Begin(session, WithId("c", Bash(kHold)));
  AwaitStart();

  Restart();

  EXPECT_THAT(Finish(call), EndedAs(CallStatus::kCancelled));
  EXPECT_THAT(session.Call(Bash("true")), FailsWith(Code::kEngineClosed, ""));
  EXPECT_TRUE(Call(Again(session), WithId("c", Bash(kHold))).replayed);
}

TEST_F(Pipeline, ClosingLeavesQueuedCallsToWhoeverIsSentThemNext) {
  config = "limits.running_calls = 1";
  const Session session = NewSession();
  Engine other = OpenEngine();
  const Session elsewhere = Must(other.GetSession(session.id()));
  auto running = Begin(session, Bash(kHold));
  auto running_elsewhere = Begin(elsewhere, Bash(kHold));
  ASSERT_TRUE(Eventually([&] { return Must(session.Info()).running.size() == 2; }));
  auto queued = Begin(session, WithId("shared", Bash("touch shared")));
  auto own = Begin(elsewhere, WithId("own", Bash("touch own")));
  ASSERT_TRUE(Eventually([&] { return Logged(session, "tool/call").size() == 4; }));
  auto resent = Begin(elsewhere, WithId("shared", Bash("touch shared")));

  other.Close();
  LetGo();

  EXPECT_THAT(Finish(running_elsewhere), EndedAs(CallStatus::kCancelled));
  for (auto* call : {&own, &resent}) EXPECT_EQ(Finish(*call).code, Code::kEngineClosed);
  EXPECT_THAT(Finish(running), Succeeded());
  EXPECT_THAT(Finish(queued), Succeeded());
  EXPECT_TRUE(exists(workspace / "shared"));
  EXPECT_THAT(Call(session, WithId("own", Bash("touch own"))), Succeeded());
  EXPECT_TRUE(exists(workspace / "own"));
}

TEST_F(Pipeline, AWorkspaceThatBecameALinkIsRefused) {
  const Session session = NewSession();
  fs::remove(workspace);
  fs::create_directory_symlink(outside, workspace);

  EXPECT_THAT(Call(session, Bash("touch a")), Erred(Code::kRootChanged, workspace.native()));
  EXPECT_THAT(Call(session, ToolCall("write_file", {{"path", "a"}, {"content", ""}})),
              Erred(Code::kRootChanged, workspace.native()));
  EXPECT_TRUE(fs::is_empty(outside));
}

TEST_F(Pipeline, WithoutASandboxNothingRunsAndNothingIsEditedInThatTurn) {
  config = "[sandbox]\nbackends = ['bwrap']\nbwrap = '/nonexistent/bwrap'";
  const Session session = NewSession();
  const CallRequest edit = ToolCall("write_file", {{"path", "edited"}, {"content", ""}});

  EXPECT_THAT(Call(session, Bash("touch ran")), Erred(Code::kSandboxUnavailable, "doctor"));
  EXPECT_THAT(Call(session, edit), Refused(Code::kEditUnverifiable));
  EXPECT_TRUE(fs::is_empty(workspace));

  Must(session.StartTurn());
  EXPECT_THAT(Call(session, edit), Succeeded());
}

TEST_F(Pipeline, AfterAnUnconfirmedDeathTheSessionAndItsChildrenGetNoNetwork) {
  const Session session = NewSession("danger-full-access");
  ASSERT_THAT(Call(session, Bash("true")), Succeeded());

  // The command's parent is its launcher, which alone can tell that the whole tree has ended.
  Call(session, Bash("kill -KILL $PPID"));

  ASSERT_THAT(Logged(session, "sandbox/unconfirmed"), SizeIs(1));
  const Session child = Must(engine().CreateSession({.parent = session.id()}));
  for (const Session& heir : {session, child, Must(session.Fork())}) {
    EXPECT_THAT(Call(heir, Bash("touch ran")), Erred(Code::kSandboxUnavailable, "network"));
  }
  EXPECT_FALSE(exists(workspace / "ran"));
  Must(session.SetPreset("workspace-write"));
  EXPECT_THAT(Call(session, Bash("touch ran")), Succeeded());
}

TEST_F(Pipeline, ACommandCannotReadOrChangeItsOwnLog) {
  const CallResult result =
      Call(NewSession(), Bash(Cat("cat ", state, "/log.db; echo x >>", state, "/log.db; ",
                                  "echo mine >$TMPDIR/note && cat $TMPDIR/note")));

  EXPECT_EQ(result.stdout_text, "mine\n");
  EXPECT_THAT(result.stderr_text, HasSubstr("log.db"));
}

}  // namespace
}  // namespace paddock
