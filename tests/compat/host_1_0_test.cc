// A host written against the public headers of release 1.0. Every later release must build and run
// it as it is: when this file fails, mend the library. A later release gets a file of its own.
#include <fcntl.h>
#include <unistd.h>

#include <fstream>
#include <future>

#include <gtest/gtest.h>
#include <paddock/audit.h>
#include <paddock/json.h>
#include <paddock/text.h>

namespace {

namespace fs = std::filesystem;
namespace p = paddock;

// New values go at the end, so the last ones of 1.0 keep their numbers.
static_assert(static_cast<int>(p::Code::kEngineClosed) == 35);
static_assert(static_cast<int>(p::CallStatus::kInterrupted) == 7);
static_assert(static_cast<int>(p::Mode::kDangerFullAccess) == 2);
static_assert(static_cast<int>(p::Network::kHost) == 3);
static_assert(static_cast<int>(p::Gate::kNone) == 3);
static_assert(static_cast<int>(p::Outcome::kAllowedSession) == 4);
static_assert(static_cast<int>(p::OnAsk::kDefer) == 2);
static_assert(static_cast<int>(p::Op::kConnect) == 6);
static_assert(static_cast<int>(p::Backend::kNone) == 4);
static_assert(static_cast<int>(p::Ending::kOutOfMemory) == 4);
static_assert(static_cast<int>(p::SchemaFormat::kAnthropic) == 2);
static_assert(p::Name(p::Code::kEngineClosed) == "ENGINE_CLOSED");

class Host : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = "/var/tmp/paddock-host.XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    root = fs::canonical(pattern);
    for (const char* name : {"work", "cache", "scratch"}) fs::create_directory(root / name);
    // Without designators, a member that was moved or put in the middle is noticed.
    engine = p::Engine::Open({root / "state", "", "", false, p::OpenMode::kCreate, true, nullptr})
                 .value();
    session =
        engine->CreateSession({"chat", root / "work", "read-only", "", "", {{"a", "b"}}, "me"})
            .value();
  }

  void TearDown() override {
    engine->Close();
    fs::remove_all(root);
  }

  p::CallResult Bash(const std::string& arguments, const std::string& id = "") {
    return session->Call({"bash", arguments, id, p::OnAsk::kDefer, "me", -1, nullptr, nullptr})
        .value();
  }

  fs::path root;
  std::optional<p::Engine> engine;
  std::optional<p::Session> session;
};

TEST_F(Host, IsDeniedAsksAndRetries) {
  const p::CallResult denied = Bash(R"({"command": "touch made"})");
  EXPECT_EQ(denied.status, p::CallStatus::kFailed);
  EXPECT_EQ(denied.sandbox.value().denials.at(0),
            (p::Denial{p::Op::kCreate, root / "work/made", ""}));
  EXPECT_EQ(denied.retry, (p::Widening{p::Mode::kWorkspaceWrite, {}, std::nullopt, {}}));
  EXPECT_FALSE(fs::exists(root / "work/made"));

  const std::string retry =
      R"({"command": "touch made", "sandbox_permissions": "workspace-write", "justification": "x"})";
  const p::Ask ask = Bash(retry, "retry").approval.value();
  EXPECT_EQ(engine->ListAsks("chat").value().at(0).id, ask.id);
  EXPECT_EQ(engine->Decide(ask.id, p::Outcome::kAllowedOnce, "you").value().by, "you");
  EXPECT_EQ(engine->GetAsk(ask.id).value().command, "touch made");
  EXPECT_EQ(Bash(retry, "retry").exit_code, 0);
  EXPECT_TRUE(Bash(retry, "retry").replayed);
  EXPECT_TRUE(fs::exists(root / "work/made"));
  EXPECT_TRUE(p::CheckJson(p::ToJson(denied)));
}

TEST_F(Host, BringsAToolAndAnAnswerer) {
  const auto echo = [](const p::HostCall& call, const auto& done) { done(call.arguments); };
  ASSERT_TRUE(engine->AddTool({"echo", "Echoes.", R"({"type":"object"})", true, echo}));
  engine->AddAnswerer([](const p::Ask&, const p::Reply& reply) { reply.Allow("you"); });
  ASSERT_TRUE(session->SetPolicy({p::Mode::kWorkspaceWrite, {}, p::Approval::kAsk, p::Gate::kAsk}));

  std::promise<p::Result<p::CallResult>> result;
  session->Call({.tool = "echo"},
                [&](p::Result<p::CallResult> r) { result.set_value(std::move(r)); });

  EXPECT_EQ(result.get_future().get().value().text, "{}");
  EXPECT_NE(engine->ToolSchemas(p::SchemaFormat::kOpenAi, "").value().find("Echoes."),
            std::string::npos);
}

TEST_F(Host, RunsItsSessions) {
  EXPECT_EQ(session->SetPreset("workspace-write", "me").value().policy.mode,
            p::Parse<p::Mode>("workspace-write"));
  EXPECT_TRUE(session->Revoke(session->GrantPath(root / "cache", "me").value().id, "me"));
  EXPECT_EQ(session->GrantHost("example.org", "me").value().host, "example.org");
  EXPECT_TRUE(session->StartTurn("me") && session->Context(true, "me").value());
  const std::int64_t seq = session->Append({{"chat/message", R"({"text":"hi"})"}}).value();
  EXPECT_EQ(session->Events(seq, 1).value().at(0).type, "chat/message");
  EXPECT_TRUE(session->Subscribe([](const p::Event&) {}, seq));
  EXPECT_EQ(session->Fork({seq, "fork", "me"}).value().id(), "fork");
  EXPECT_EQ(engine->ListSessions({{{"a", "b"}}, "chat", 5}).value().size(), 1);
  EXPECT_TRUE(session->Cancel(std::nullopt, "me") && session->Lock("why", "me"));
  EXPECT_TRUE(engine->GetSession("chat").value().Info().value().locked);
  EXPECT_TRUE(session->Unlock("me") && engine->LockAll("why", "me") && engine->UnlockAll("me"));
  EXPECT_EQ(engine->GetSession("none").error().code, p::Code::kNotFound);
  EXPECT_FALSE(engine->Presets().empty() || engine->default_preset().empty());
  EXPECT_EQ(engine->Explain("ls", root / "work").command_class, p::CommandClass::kReadOnly);
}

TEST_F(Host, Audits) {
  Bash(R"({"command": "touch made"})", "one");
  const p::Audit audit(*engine, [](std::int64_t, std::int64_t) {});
  std::string seen;
  const auto keep = [&](std::string_view piece) { return seen.append(piece) += '\n', p::Status(); };

  EXPECT_TRUE(
      audit.Verify({std::nullopt, audit.Checkpoint("me").value(), std::nullopt}).value().ok);
  EXPECT_EQ(audit.Describe("chat", 5).value().events, 6);
  EXPECT_TRUE(audit.Rebuild("chat").value().calls.at(0).denied);
  ASSERT_TRUE(audit.Export("chat", keep));
  std::ofstream(root / "export") << seen;
  const int file = open((root / "export").c_str(), O_RDONLY | O_CLOEXEC);
  EXPECT_TRUE(audit.Import(file, {"copy", "me"}).value().session.imported);
  close(file);

  seen = p::CsvHeader();
  EXPECT_TRUE(audit.Calls({0, {}, {}, true, false, {}, {}},
                          [&](const p::CallRecord& call) { return keep(p::ToCsv(call)); }));
  EXPECT_NE(seen.find(",one,"), std::string::npos);
  EXPECT_TRUE(audit.Timeline("chat", {}, [&](const p::TimelineEntry& e) { return keep(e.text); }));
  EXPECT_TRUE(audit.Report("chat", {}, keep));
  EXPECT_EQ(audit.Delete("copy", "me"), std::vector<std::string>{"copy"});
  EXPECT_TRUE(audit.Prune(p::ParseTime("2020-01-01", 0).value(), "me").value().empty());
  EXPECT_EQ(p::FormatTime(0), "1970-01-01T00:00:00Z");
  EXPECT_EQ(p::Printable("a\x1b"), "a\\x1b");
}

TEST_F(Host, UsesTheSandboxAlone) {
  const p::Sandbox sandbox = p::Sandbox::Create({}).value();
  const p::Confinement confinement{p::Mode::kWorkspaceWrite,
                                   p::Network::kOff,
                                   root / "work",
                                   root / "scratch",
                                   {root / "work"},
                                   {},
                                   {},
                                   {},
                                   {}};

  const p::Execution run =
      sandbox.Run({{"sh", "-c", "cat; touch a ../cache/b"}, "", "in", -1, {}, 100}, confinement)
          .value();

  EXPECT_EQ(run.ending, p::Ending::kExited);
  EXPECT_EQ(run.stdout_text, "in");
  EXPECT_TRUE(fs::exists(root / "work/a") && !fs::exists(root / "cache/b"));
  EXPECT_FALSE(sandbox.Confine({"true"}, confinement).value().argv.empty());
}

}  // namespace
