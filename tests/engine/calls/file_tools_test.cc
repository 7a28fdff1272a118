#include "events/src/base/crypto.h"
#include "tests/engine/world.h"

namespace paddock {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

CallRequest ApplyPatch(std::string_view body, Json more = Json::object()) {
  more["patch"] = Cat("*** Begin Patch\n", body, "*** End Patch\n");
  return ToolCall("apply_patch", more);
}

class FileTools : public EngineWorld {
 protected:
  FileTools() { config = "sandbox.shared_tmp = false\n"; }

  std::vector<std::string> CallsThatTouched(const fs::path& path) {
    std::vector<std::string> ids;
    Must(Audit(engine()).Calls({.path = path}, [&](const CallRecord& call) {
      ids.push_back(call.call_id);
      return Status();
    }));
    return ids;
  }
};

TEST_F(FileTools, APatchOfSeveralPlacesHasOneHintAndOneAsk) {
  const Session session = NewSession();
  const fs::path other = root.Make("other");
  Put(outside / "a", "old\n");
  const std::string body =
      "*** Add File: new\n+1\n*** Update File: ../outside/a\n*** Move to: ../other/b\n-old\n+2\n";

  const CallResult denied = Call(session, ApplyPatch(body));
  EXPECT_FALSE(exists(workspace / "new"));
  ASSERT_THAT(denied.retry.value().write_paths, ElementsAre(outside, other));
  AnswerEvery(&Reply::Allow);
  const CallResult done =
      Call(session,
           ApplyPatch(body, {{"write_paths", {outside, other}}, {"justification", "To move."}}));

  EXPECT_THAT(done, Succeeded());
  EXPECT_EQ(Get(workspace / "new") + Get(other / "b"), "1\n2\n");
  EXPECT_EQ(Logged(session, "approval/asked").size(), 1);
  EXPECT_THAT(done.approval.value().diff.value(),
              AllOf(HasSubstr("\n+1\n"), HasSubstr("\n-old\n"), HasSubstr("\n+2\n")));
}

TEST_F(FileTools, AnApprovalHoldsForEveryTargetOfAPatch) {
  const Session session = NewSession();
  Must(session.SetPolicy({.gate = Gate::kAsk}));
  fs::create_directory_symlink(root.Make("workspace/one"), workspace / "link");
  const CallRequest request =
      WithId("c", ApplyPatch("*** Add File: a\n*** Add File: link/b\n"), OnAsk::kDefer);
  Must(engine().Decide(Call(session, request).approval.value().id, Outcome::kAllowedOnce));
  fs::remove(workspace / "link");
  fs::create_directory_symlink(root.Make("workspace/two"), workspace / "link");

  EXPECT_EQ(Call(session, request).code, Code::kRootChanged);
  EXPECT_FALSE(exists(workspace / "a") || exists(workspace / "two/b"));
}

TEST_F(FileTools, TheGateAndTheAuditSeeEveryPathOfAPatch) {
  const Session session = NewSession();
  Must(session.SetPolicy({.gate = Gate::kAuto}));
  Put(workspace / "a", "");
  const auto move = [&](const char* id, const char* to) {
    return Call(session,
                WithId(id, ApplyPatch(Cat("*** Update File: a\n*** Move to: ", to, "\n"))));
  };

  EXPECT_THAT(move("guarded", "generated/a"), Refused(Code::kTargetRefused));
  EXPECT_THAT(move("plain", "b"), Succeeded());
  EXPECT_THAT(CallsThatTouched(workspace / "generated/a"), ElementsAre("guarded"));
  EXPECT_THAT(CallsThatTouched(workspace / "a"), ElementsAre("guarded", "plain"));
  EXPECT_EQ(Logged(session, "tool/call").back()["summary"], "a, b");
}

TEST_F(FileTools, NobodyIsAskedAboutAPatchThatCannotWork) {
  const Session session = NewSession();
  Must(session.SetPolicy({.gate = Gate::kAsk}));
  Put(workspace / "a", "old\n");

  EXPECT_EQ(Call(session, ApplyPatch("*** Update File: a\n-other\n")).code, Code::kNoMatch);
  EXPECT_THAT(Call(session, ApplyPatch("*** Update File: a\nold\n")),
              Erred(Code::kInvalidArguments, "line 3"));
  EXPECT_THAT(Logged(session, "approval/asked"), IsEmpty());
  Call(session, ApplyPatch("*** Update File: a\n-old\n"));
  EXPECT_EQ(Logged(session, "approval/asked").size(), 1);
}

TEST_F(FileTools, EachFileOfAPatchIsMaskedAsWhatItIs) {
  const Session session = NewSession();
  Must(session.SetPolicy({.gate = Gate::kAsk}));
  AnswerEvery(&Reply::Allow);

  const CallResult result =
      Call(session, ApplyPatch("*** Add File: a.py\n+password = os_getpass9\n"
                               "*** Add File: b.ini\n+password = tulip9cellar\n"));

  EXPECT_EQ(Get(workspace / "b.ini"), "password = tulip9cellar\n");
  EXPECT_THAT(result.approval.value().diff.value(), HasSubstr("os_getpass9"));
  EXPECT_THAT(Dump(Logged(session, "tool/call")) + Dump(Logged(session, "tool/result")),
              Not(HasSubstr("tulip9cellar")));
}

TEST_F(FileTools, AWriteShowsTheChangeThatItOverwroteEvenToAnotherEngine) {
  config += "log.content = 'metadata'";
  const Session session = NewSession();
  const auto write = [&](const char* content) {
    Restart();
    return Call(Again(session), ToolCall("write_file", {{"path", "a"}, {"content", content}})).text;
  };
  Put(workspace / "a", "one\n");
  fs::create_symlink("a", workspace / "link");
  Call(session, ToolCall("read_file", {{"path", "link"}}));
  Put(workspace / "a", "one\ntheirs\n");
  Call(session, ApplyPatch("*** Update File: a\n-one\n+1\n"));

  EXPECT_THAT(write("1\nmine\n"), AllOf(HasSubstr("\n-theirs\n"), HasSubstr("had changed")));
  EXPECT_EQ(Get(workspace / "a"), "1\nmine\n");
  Call(Again(session), ApplyPatch("*** Update File: a\n-1\n+2\n"));
  Put(workspace / "a", "2\nmine\n");  // The same again is no change.
  EXPECT_THAT(write("3\n"), Not(HasSubstr("had changed")));
  Put(workspace / "a", "4\n");
  EXPECT_THAT(Call(NewSession(), ToolCall("write_file", {{"path", "a"}, {"content", "5\n"}})).text,
              Not(HasSubstr("had changed")));
  EXPECT_THAT(Call(Again(session), ToolCall("delete_file", {{"path", "a"}})).text,
              HasSubstr("\n-5\n"));
}

TEST_F(FileTools, TheLogKeepsOnlyTheDigestOfAnImage) {
  const Session session = NewSession();
  const std::string bytes = "\xFF\xD8\xFF picture";
  Put(workspace / "a", bytes);
  const CallRequest read = WithId("c", ToolCall("read_file", {{"path", "a"}}));

  EXPECT_EQ(Json::parse(ToJson(Call(session, read)))["images"],
            Json::array({{{"media_type", "image/jpeg"}, {"data", Base64(bytes)}}}));
  const Json logged = Logged(session, "tool/result").back();
  EXPECT_EQ(logged["image_digests"], Json::array({Sha256({bytes})}));
  EXPECT_THAT(Dump(logged), Not(HasSubstr(Base64(bytes))));
  const CallResult again = Call(session, read);
  EXPECT_THAT(again.images, IsEmpty());
  EXPECT_THAT(again.notes, HasSubstr("new call"));
}

}  // namespace
}  // namespace paddock
