// formats/N.sql is a log of format version N, as its release wrote it. Each must open, whole, in
// every later release. docs/contributing.md says how to add one.
#include <sqlite3.h>

#include "migrations/src/migrations.h"
#include "tests/engine/world.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::SizeIs;

class ReleasedFormat : public EngineWorld, public testing::WithParamInterface<size_t> {
 protected:
  void SetUp() override {
    fs::create_directories(state);
    const std::string sql = Get(Cat(FORMATS, "/", GetParam(), ".sql"));
    sqlite3* database = nullptr;
    sqlite3_open((state / "log.db").c_str(), &database);
    const int code = sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr);
    sqlite3_close(database);
    ASSERT_EQ(code, SQLITE_OK);
  }
};

TEST_P(ReleasedFormat, StillSaysWhatItSaid) {
  const Replay replay = Must(Audit(engine()).Rebuild("main"));

  EXPECT_EQ(replay.session.preset, "workspace-write");
  EXPECT_THAT(replay.session.grants, ElementsAre(Field(&Grant::path, "/srv/cache")));
  ASSERT_THAT(replay.calls, SizeIs(5));
  EXPECT_TRUE(replay.calls[0].denied);
  EXPECT_EQ(replay.calls[1].approvals.at(0).by, "reviewer");
  EXPECT_TRUE(Must(Must(engine().GetSession("child")).Info()).locked);
  EXPECT_THAT(Must(engine().ListSessions({.labels = {{"tenant", "a"}}})), SizeIs(3));
}

TEST_P(ReleasedFormat, StillKnowsItsCallsAndTakesMore) {
  const Session session = Must(engine().GetSession("main"));

  EXPECT_TRUE(Call(session, WithId("denied", Bash("touch a"))).replayed);
  EXPECT_THAT(Call(session, WithId("denied", Bash("touch b"))), Erred(Code::kCallConflict, ""));
  EXPECT_EQ(Must(session.SetPreset("read-only")).grants.size(), 0);
  EXPECT_THAT(Call(NewSession(), Bash("true")), Succeeded());
}

INSTANTIATE_TEST_SUITE_P(Version, ReleasedFormat,
                         testing::Range<size_t>(1, Migrations().size() + 1));

}  // namespace
}  // namespace paddock
