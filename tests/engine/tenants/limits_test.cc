// What a tenant's calls may use together, and what that leaves to its neighbours.
#include <list>

#include "sandbox/src/limits/limiter.h"
#include "tests/engine/tenants/world.h"

namespace paddock {
namespace {

MATCHER_P2(FailedOn, code, words, Cat("failed with ", code, ", saying \"", words, "\"")) {
  return arg.status == CallStatus::kFailed && arg.code == code &&
         arg.text.find(words) != std::string::npos;
}

class SharedLimits : public TenantWorld {
 protected:
  using enum TenantLimit;
  using Pending = std::future<Result<CallResult>>;

  fs::path In(const std::string& tenant) const { return root.path() / "tenants" / tenant; }

  // Returns once the call runs or waits.
  static Pending Send(const Session& session, CallRequest request) {
    const auto accepted = std::make_shared<std::promise<void>>();
    request.on_accepted = [accepted] { accepted->set_value(); };
    Pending call = Begin(session, std::move(request));
    accepted->get_future().wait();
    return call;
  }

  // A call of the tenant "acme" that has begun, and goes on until Release.
  Pending Holding(const Session& session) const {
    Pending call = Begin(session, Bash(kHold));
    EXPECT_TRUE(Eventually([&] { return exists(In("acme") / "started"); }));
    return call;
  }
  void Release() const { Put(In("acme") / "go", ""); }

  static size_t Started(const Session& session) { return Logged(session, "tool/start").size(); }
  static CallRequest Write(const std::string& path, size_t bytes) {
    return ToolCall("write_file", {{"path", path}, {"content", std::string(bytes, 'x')}});
  }
  static std::string Fill(const std::string& path, const std::string& size) {
    return Cat("head -c ", size, " /dev/urandom >", path);
  }
};

TEST_F(SharedLimits, AFloodFromAllOfATenantsChatsLeavesASlotForAnother) {
  config = "limits.running_calls = 8";
  const Session acme = Tenant("acme");
  const Session chat = Must(ChildOf(acme));
  std::list<Pending> flood;
  for (int i = 0; i < 10; ++i) flood.push_back(Send(i % 2 == 0 ? acme : chat, Bash(kHold)));

  const CallResult other = Call(NewSession(), Bash("true"));

  EXPECT_THAT(other, Succeeded());
  EXPECT_EQ(other.queued_ms, 0);
  EXPECT_EQ(chat.tenant(), "acme");
  EXPECT_EQ(Started(acme) + Started(chat), 6U);
  Release();
  CallResult last;
  for (Pending& call : flood) EXPECT_THAT(last = Finish(call), Succeeded());
  EXPECT_GT(last.queued_ms, 0);
}

TEST_F(SharedLimits, RunningCallsHoldForTheTreeAndForAChildThatNarrowsThem) {
  const Session acme = Tenant("acme", {.limits = {{kRunningCalls, 2}}});
  const Session narrow = Must(ChildOf(acme, {.limits = {{kRunningCalls, 1}}}));
  const Session chat = Must(ChildOf(acme));
  std::list<Pending> calls;

  for (const Session& session : {narrow, narrow, chat, chat})
    calls.push_back(Send(session, Bash(kHold)));

  EXPECT_EQ(Started(narrow), 1U);
  EXPECT_EQ(Started(chat), 1U);
  Release();
  for (Pending& call : calls) EXPECT_THAT(Finish(call), Succeeded());
}

TEST_F(SharedLimits, AJobHoldsNoSlotAndAHookNeedsOne) {
  config = "[[hooks]]\nwhen = 'after'\ntools = ['job_list']\ncommand = 'test -e go'";
  const Session acme = Tenant("acme", {.limits = {{kRunningCalls, 1}}});
  ASSERT_THAT(Call(acme, Bash("sleep 600", {{"background", true}})), Succeeded());
  [[maybe_unused]] Pending holding = Holding(acme);

  Pending listing = Send(acme, ToolCall("job_list"));
  ASSERT_TRUE(Eventually([&] { return Logged(acme, "tool/result").size() == 2; }));
  EXPECT_THAT(Call(NewSession(), Bash("true")), Succeeded());
  EXPECT_THAT(Logged(acme, "hook/start"), testing::IsEmpty());
  Release();

  EXPECT_THAT(Finish(listing), Succeeded());
  EXPECT_EQ(Logged(acme, "hook/result").at(0)["status"], "ok");
}

TEST_F(SharedLimits, MemoryIsSharedWithJobsAndOnlyTheCallThatWasKilledSaysSo) {
  if (const Status can = CheckLimitGroup({"any", 150}); !can) {
    EXPECT_THAT(engine().CreateSession({.workspace = workspace, .limits = {{kMemoryMb, 150}}}),
                FailsWith(Code::kSandboxUnavailable, can.error().message));
    ASSERT_FALSE(::geteuid() == 0 && std::getenv("CI") != nullptr) << can.error().message;
    return;
  }
  const auto use = [](int mb, const std::string& then = "") {
    return Cat("python3 -c 'import time; kept = b\"x\" * (", mb, " << 20); ", then, "'");
  };
  const Session acme = Tenant("acme", {.limits = {{kMemoryMb, 150}}});
  const Session chat = Must(ChildOf(acme));
  const Session narrow = Must(ChildOf(acme, {.limits = {{kMemoryMb, 40}}}));
  Pending innocent = Holding(acme);
  ASSERT_THAT(Call(chat, Bash(use(110))), Succeeded());
  EXPECT_THAT(Call(narrow, Bash(use(60))), FailedOn(Code::kOutOfMemory, narrow.id() + ": 40 MB"));
  const std::string stay = use(45, "open(\"up\", \"w\"); time.sleep(600)");
  ASSERT_THAT(Call(acme, Bash(stay, {{"background", true}})), Succeeded());
  ASSERT_TRUE(Eventually([&] { return exists(In("acme") / "up"); }));

  EXPECT_THAT(Call(chat, Bash(use(110))), FailedOn(Code::kOutOfMemory, "acme: 150 MB"));

  Release();
  EXPECT_THAT(Finish(innocent), Succeeded());
}

TEST_F(SharedLimits, TheDiskLimitEndsTheWriterAloneAndLeavesAWayBack) {
  const Session acme = Tenant("acme", {.limits = {{kDiskMb, 4}}});
  const Session chat = Must(ChildOf(acme));
  Pending innocent = Holding(acme);
  ASSERT_THAT(Call(chat, Bash(Fill("small", "1M"))), Succeeded());

  EXPECT_THAT(Call(chat, Bash(Fill("big", "4M") + "; sleep 600")),
              FailedOn(Code::kDiskLimit, "acme and its descendants use"));

  EXPECT_THAT(Call(Must(ChildOf(acme)), Bash("cksum big")), Succeeded());
  EXPECT_THAT(Call(chat, Bash("echo more >more")), FailedOn(Code::kDiskLimit, "limit is 4 MB"));
  EXPECT_THAT(Call(Tenant("globex"), Bash(Fill("big", "5M"))), Succeeded());
  EXPECT_THAT(Call(chat, Bash("rm more")), Succeeded());
  EXPECT_THAT(Call(chat, Bash("rm big; echo fits >more")), Succeeded());
  Release();
  EXPECT_THAT(Finish(innocent), Succeeded());
}

TEST_F(SharedLimits, TheHomeAndEveryDescendantsScratchCountAndJobsAreHeldToIt) {
  const Session acme = Tenant("acme", {.home = root.Make("home"), .limits = {{kDiskMb, 5}}});
  const Session chat = Must(ChildOf(Must(ChildOf(acme))));
  ASSERT_THAT(Call(acme, Bash(Fill("~/kept", "2M"))), Succeeded());
  ASSERT_THAT(Call(chat, Bash(Fill("$TMPDIR/kept", "2M"))), Succeeded());

  const CallResult job =
      Call(acme, Bash(Fill("$TMPDIR/more", "2M") + "; sleep 600", {{"background", true}}));

  EXPECT_THAT(Call(acme, ToolCall("job_output", {{"job_id", *job.job_id}, {"wait_s", 30}})),
              FailedOn(Code::kDiskLimit, "limit is 5 MB"));
}

TEST_F(SharedLimits, AFileToolChangesNothingThatWouldNotFit) {
  const Session acme = Tenant("acme", {.limits = {{kDiskMb, 3}}});
  const Session narrow =
      Must(ChildOf(acme, {.workspace = root.Make("tenants/acme/chat"), .limits = {{kDiskMb, 1}}}));
  ASSERT_THAT(Call(acme, Write("first", 2'000'000)), Succeeded());

  EXPECT_THAT(Call(acme, Write("second", 2'000'000)), FailedOn(Code::kDiskLimit, "3 MB"));
  EXPECT_THAT(Call(narrow, Write("second", 1'100'000)), FailedOn(Code::kDiskLimit, "1 MB"));

  EXPECT_FALSE(exists(In("acme") / "second"));
  EXPECT_FALSE(exists(In("acme") / "chat/second"));
  Put(In("acme") / "from-outside", std::string(4'000'000, 'x'));
  EXPECT_THAT(Call(narrow, Write("second", 10)), FailedOn(Code::kDiskLimit, "3 MB"));
  EXPECT_THAT(Call(acme, Write("first", 1'000'000)), Succeeded());
  EXPECT_THAT(Call(acme, ToolCall("delete_file", {{"path", "from-outside"}})), Succeeded());
  EXPECT_THAT(Call(narrow, Write("second", 10)), Succeeded());
}

TEST_F(SharedLimits, TheHostsWritesAreHeldToItToo) {
  const Session chat = Must(ChildOf(Tenant("acme", {.limits = {{kDiskMb, 1}}})));
  const std::string piece(700'000, 'x');
  Must(chat.WriteFile("upload", piece));

  EXPECT_THAT(chat.WriteFile("upload", piece, WriteMode::kAppend),
              FailsWith(Code::kDiskLimit, "limit is 1 MB"));

  EXPECT_EQ(fs::file_size(In("acme") / "upload"), piece.size());
  EXPECT_TRUE(chat.WriteFile("upload", piece));
}

}  // namespace
}  // namespace paddock
