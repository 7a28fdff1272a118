#include <sqlite3.h>

#include "tests/engine/world.h"
#include "tests/faults/faulty_disk.h"

namespace paddock {
namespace {

using Access = FaultyDisk::Access;
using testing::IsEmpty;
using testing::SizeIs;

struct DiskFault {
  const char* name;
  Access access;
  int code;
};

class OnAFaultyDisk : public EngineWorld {
  FaultyDisk disk_;
};

class FailingDisk : public OnAFaultyDisk, public testing::WithParamInterface<DiskFault> {
 protected:
  static void Break() {
    FaultyDisk::Inject([fault = GetParam()](Access access) {
      return access == fault.access ? fault.code : SQLITE_OK;
    });
  }
};

TEST_P(FailingDisk, NothingRunsUntilItIsMended) {
  const Session session = NewSession();
  const CallRequest command = WithId("c", Bash("echo ran >>count"));
  Break();

  EXPECT_THAT(session.Call(command), FailsWith(Code::kStorage, "free space"));
  EXPECT_THAT(session.Call(ToolCall("write_file", {{"path", "a"}, {"content", ""}})),
              FailsWith(Code::kStorage, ""));
  EXPECT_THAT(session.SetPreset("danger-full-access"), FailsWith(Code::kStorage, ""));
  EXPECT_TRUE(fs::is_empty(workspace));

  FaultyDisk::Mend();
  EXPECT_EQ(Call(session, command).sandbox.value().mode, Mode::kWorkspaceWrite);
  EXPECT_EQ(Get(workspace / "count"), "ran\n");
}

TEST_P(FailingDisk, AResultThatWasNotLoggedIsReportedSoAndLoggedLater) {
  const Session session = NewSession();
  auto call = Begin(session, WithId("c", Bash(kHold)));
  AwaitStart();
  Break();
  LetGo();

  EXPECT_THAT(call.get(), FailsWith(Code::kStorage, "ran and ended as \"ok\""));
  EXPECT_THAT(Logged(session, "tool/result"), IsEmpty());

  FaultyDisk::Mend();
  EXPECT_EQ(Call(session, WithId("c", Bash(kHold))).stdout_text, "done\n");
  EXPECT_EQ(Get(workspace / "started"), "ran\n");
}

TEST_P(FailingDisk, AnApprovalThatWasNotLoggedAllowsNothing) {
  const Session session = NewSession("read-only");
  Call(session, Bash("touch a"));
  const CallRequest retry =
      WithId("c", Retry("touch a", {{"sandbox_permissions", "workspace-write"}}), OnAsk::kDefer);
  const Ask ask = Call(session, retry).approval.value();
  Break();

  EXPECT_THAT(engine().Decide(ask.id, Outcome::kAllowedOnce), FailsWith(Code::kStorage, ""));

  FaultyDisk::Mend();
  EXPECT_THAT(Call(session, retry), EndedAs(CallStatus::kPending));
  EXPECT_FALSE(exists(workspace / "a"));
}

TEST_P(FailingDisk, ACancelStillEndsTheCommand) {
  const Session session = NewSession();
  auto call = Begin(session, Bash(kHold));
  AwaitStart();
  Break();

  EXPECT_THAT(session.Cancel(), FailsWith(Code::kStorage, ""));

  EXPECT_THAT(call.get(), FailsWith(Code::kStorage, "ended as \"cancelled\""));
  FaultyDisk::Mend();
}

INSTANTIATE_TEST_SUITE_P(Each, FailingDisk,
                         testing::Values(DiskFault{"Write", Access::kWrite, SQLITE_IOERR_WRITE},
                                         DiskFault{"Sync", Access::kSync, SQLITE_IOERR_FSYNC},
                                         DiskFault{"Full", Access::kWrite, SQLITE_FULL}),
                         [](const auto& fault) { return fault.param.name; });

class PowerCut : public OnAFaultyDisk {
 protected:
  void RebootWith(const FaultyDisk::Files& files) {
    Restart();
    for (const char* name : {"log.db-wal", "log.db-shm"}) fs::remove(state / name);
    for (const auto& [name, content] : files) Put(name, content);
  }
};

TEST_F(PowerCut, LosesNothingAcknowledgedAndRepeatsNothingBegun) {
  std::mt19937 random(1);
  const Session session = NewSession();
  Call(session, WithId("finished", Bash("echo ran >>count")));
  Must(session.GrantPath(outside));
  Begin(session, WithId("running", Bash(kHold)));
  AwaitStart();
  const std::vector<Event> acknowledged = Must(session.Events());

  RebootWith(FaultyDisk::AfterPowerCut(random));

  EXPECT_EQ(Must(Again(session).Events()), acknowledged);
  EXPECT_TRUE(Call(Again(session), WithId("finished", Bash("echo ran >>count"))).replayed);
  EXPECT_THAT(Call(Again(session), WithId("running", Bash(kHold))),
              EndedAs(CallStatus::kInterrupted));
  EXPECT_EQ(Get(workspace / "count") + Get(workspace / "started"), "ran\nran\n");
}

TEST_F(PowerCut, InTheMiddleOfAnyWriteKeepsWholeCommits) {
  struct Cut {
    FaultyDisk::Files files;
    std::int64_t acknowledged;
  };
  std::mt19937 random(2);
  std::vector<Cut> cuts;
  const Session session = NewSession();
  const std::int64_t base = NextSeq(session);
  // A failed sync leaves the commit's writes pending, as they are just before any sync.
  for (int round = 0; round < 12; ++round) {
    const std::vector batch(3, HostEvent{"chat/message", Dump({{"text", std::string(3000, 'x')}})});
    FaultyDisk::Inject([](Access access) { return access == Access::kSync ? SQLITE_IOERR : 0; });
    ASSERT_FALSE(session.Append(batch));
    cuts.push_back({FaultyDisk::AfterPowerCut(random), NextSeq(session)});
    FaultyDisk::Mend();
    Must(session.Append(batch));
    cuts.push_back({FaultyDisk::AfterPowerCut(random), NextSeq(session)});
  }

  for (const Cut& cut : cuts) {
    RebootWith(cut.files);
    const std::int64_t events = NextSeq(Again(session));
    EXPECT_GE(events, cut.acknowledged);
    EXPECT_EQ((events - base) % 3, 0);
    EXPECT_THAT(Must(Audit(engine()).Verify()).findings, SizeIs(0));
  }
}

}  // namespace
}  // namespace paddock
