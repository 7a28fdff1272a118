// What only a C++ host sees. tests/e2e/test_audit_*.py cover the behaviour itself.
#include <paddock/audit.h>

#include "tests/support/database.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

class AuditHandle : public ::testing::Test {
 protected:
  // Enough for several pages.
  void Chat() const {
    const HostEvent message{"chat/message", Cat(R"({"text":")", std::string(4000, 'x'), "\"}")};
    Must(session.Append(std::vector(600, message)));
  }

  TempDir root;
  const TestDatabase database;
  Engine engine = Must(Engine::Open({.home = root.path() / "state", .store = database.url()}));
  const SessionOptions options{.id = "s", .workspace = root.Make("workspace")};
  Session session = Must(engine.CreateSession(options));
  const Audit audit{engine};
};

TEST_F(AuditHandle, ASinksErrorEndsTheOperation) {
  int lines = 0;
  const Status exported = audit.Export("s", [&](std::string_view) {
    return ++lines == 2 ? Fail(Code::kIoError, "the pipe broke") : Status();
  });

  EXPECT_THAT(exported, FailsWith(Code::kIoError, "the pipe broke"));
  EXPECT_EQ(lines, 2);
}

TEST_F(AuditHandle, AnExportEndsWhereTheSessionDidWhenItBegan) {
  Chat();
  const std::int64_t events = Must(session.Info()).events;
  std::int64_t lines = 0;

  Must(audit.Export("s", [&](std::string_view) {
    if (++lines == 1) Chat();
    return Status();
  }));

  EXPECT_EQ(lines, events);
}

TEST_F(AuditHandle, AnExportDoesNotRunOnIntoANewSessionOfTheSameId) {
  Chat();
  bool replaced = false;

  const Status exported = audit.Export("s", [&](std::string_view) {
    if (std::exchange(replaced, true)) return Status();
    Must(audit.Delete("s"));
    Must(engine.CreateSession(options));
    Chat();
    return Status();
  });

  EXPECT_THAT(exported, FailsWith(Code::kNotFound, "deleted"));
}

TEST_F(AuditHandle, ProgressCountsUpToTheTotal) {
  Chat();
  std::vector<std::int64_t> percents;
  const Audit other(engine, [&](std::int64_t done, std::int64_t total) {
    percents.push_back(100 * done / total);
  });

  EXPECT_TRUE(Must(other.Verify({.session = "s"})).ok);

  EXPECT_THAT(percents, ::testing::ElementsAre(42, 84));
}

TEST_F(AuditHandle, AReadOnlyEngineReadsAndCannotWrite) {
  const Engine reader = Must(Engine::Open(
      {.home = root.path() / "state", .mode = OpenMode::kReadOnly, .store = database.url()}));
  const Audit other(reader);

  EXPECT_TRUE(Must(other.Verify()).ok);
  EXPECT_THAT(other.Checkpoint(), FailsWith(Code::kStorage, ""));
  EXPECT_THAT(other.Delete("s"), FailsWith(Code::kStorage, ""));
  EXPECT_EQ(Must(other.Rebuild("s")).session.head, Must(session.Info()).head);
}

TEST_F(AuditHandle, OutlivesItsEngineHarmlessly) {
  engine.Close();
  EXPECT_THAT(audit.Verify(), FailsWith(Code::kEngineClosed, ""));
}

}  // namespace
}  // namespace paddock
