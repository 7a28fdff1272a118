#include <sqlite3.h>

#include "tests/engine/world.h"

namespace paddock {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using testing::SizeIs;

// A log with each kind of tag.
class Reindexing : public EngineWorld {
 protected:
  void SetUp() override {
    config = "[[hooks]]\nwhen = 'after'\ncommand = 'true'\n";
    const Session session = Must(engine().CreateSession({.id = "s",
                                                         .workspace = workspace,
                                                         .preset = "workspace-write",
                                                         .labels = {{"team", "a"}}}));
    const std::string denied = Cat("touch ", outside, "/file");
    const auto ask = [&](const std::string& id, const std::string& command) {
      return Call(session, WithId(id, Retry(command, {{"write_paths", {outside}}}), OnAsk::kDefer))
          .approval.value()
          .id;
    };
    Must(engine().CreateSession({.id = "child", .parent = "s"}));
    EXPECT_THAT(Call(session, WithId("once", Bash("echo ran >>count"))), Succeeded());
    EXPECT_THAT(Call(session, Bash(denied)), WasDenied());
    Must(engine().Decide(ask("rejected", denied), Outcome::kRejected));
    Must(session.Fork({.id = "fork"}));
    ask("waiting", denied + "2");
    EXPECT_THAT(Call(session, Bash(kHold, {{"background", true}})), Succeeded());
  }

  // The first column of each row.
  std::vector<std::string> Sql(const std::string& sql) const {
    if (OnPostgres()) return database.Sql(sql);
    std::vector<std::string> rows;
    const auto keep = [](void* kept, int, char** values, char**) {
      static_cast<std::vector<std::string>*>(kept)->emplace_back(*values);
      return 0;
    };
    sqlite3* file = nullptr;
    sqlite3_open((state / "log.db").c_str(), &file);
    sqlite3_busy_timeout(file, 30'000);
    EXPECT_EQ(sqlite3_exec(file, sql.c_str(), keep, &rows, nullptr), SQLITE_OK)
        << sqlite3_errmsg(file);
    sqlite3_close(file);
    return rows;
  }
  std::vector<std::string> AllTags() const {
    return Sql("SELECT session || ',' || seq || ',' || tag FROM tags ORDER BY 1");
  }

  void ExpectFoundAndMended(const std::string& damage) {
    SCOPED_TRACE(damage);
    const Audit audit(engine());
    Sql(damage);
    const Verdict verdict = Must(audit.Verify());
    EXPECT_FALSE(verdict.ok);
    EXPECT_THAT(verdict.findings, Each(Field(&Finding::kind, "storage")));

    EXPECT_THAT(Must(audit.Reindex()), Not(IsEmpty()));
    EXPECT_TRUE(Must(audit.Verify()).ok);
  }
};

TEST_F(Reindexing, LeavesASoundLogAsItIs) {
  const std::vector<std::string> tags = AllTags();

  EXPECT_THAT(Must(Audit(engine()).Reindex()), IsEmpty());
  EXPECT_EQ(AllTags(), tags);
}

TEST_F(Reindexing, BringsBackAnyOneTag) {
  const std::vector<std::string> tags = AllTags();
  ASSERT_THAT(tags, SizeIs(testing::Gt(25)));
  for (const std::string& row : tags) {
    ExpectFoundAndMended(
        Cat("DELETE FROM tags WHERE session || ',' || seq || ',' || tag = '", row, "'"));
    ASSERT_EQ(AllTags(), tags);
  }
}

TEST_F(Reindexing, RemovesTagsThatNoEventGives) {
  const std::vector<std::string> tags = AllTags();
  ExpectFoundAndMended("UPDATE tags SET seq = seq + 1 WHERE tag = '@open-ask'");
  ExpectFoundAndMended("UPDATE tags SET tag = '@label:team=b' WHERE tag = '@label:team=a'");
  ExpectFoundAndMended("UPDATE tags SET tag = 'failed:forged' WHERE tag = 'denied'");
  ExpectFoundAndMended("INSERT INTO tags VALUES (1, '@open-ask', 0)");
  ExpectFoundAndMended("INSERT INTO tags VALUES (99, '@open-ask', 0)");

  EXPECT_EQ(AllTags(), tags);
}

TEST_F(Reindexing, SetsATableAsideThatTookTheViewsName) {
  ONLY_ON_SQLITE();
  ExpectFoundAndMended(
      "DROP VIEW audit_events; CREATE TABLE audit_events (a); INSERT INTO audit_events VALUES (7)");

  EXPECT_THAT(Sql("SELECT a FROM audit_events_displaced"), ElementsAre("7"));
}

TEST_F(Reindexing, LetsASecondLockEndWhatTheFirstOneMissed) {
  const Engine other = OpenEngine();
  const Session session = Must(other.GetSession("s"));
  Sql("DELETE FROM tags WHERE tag = '@live'");
  Must(session.Lock());
  Must(Audit(other).Reindex());
  EXPECT_THAT(Must(session.Info()).running, SizeIs(1));

  Must(session.Lock());

  EXPECT_TRUE(Eventually([&] { return Must(session.Info()).running.empty(); }));
}

TEST_F(Reindexing, BringsBackEachTriggerIndexAndView) {
  const std::string sql =
      OnPostgres()
          ? "SELECT 'trigger ' || tgname || ' ON events' FROM pg_trigger WHERE NOT tgisinternal "
            "UNION SELECT 'view ' || viewname FROM pg_views WHERE schemaname = 'paddock' "
            "UNION SELECT 'index ' || indexname FROM pg_indexes WHERE schemaname = 'paddock' "
            "AND indexdef NOT LIKE '%UNIQUE%' ORDER BY 1"
          : "SELECT type || ' ' || name FROM sqlite_schema WHERE type != 'table' AND sql NOT NULL "
            "ORDER "
            "BY 1";
  const std::vector<std::string> objects = Sql(sql);
  ASSERT_THAT(objects, SizeIs(testing::Gt(3)));
  for (const std::string& object : objects) ExpectFoundAndMended("DROP " + object);

  EXPECT_EQ(Sql(sql), objects);
}

TEST_F(Reindexing, GivesTheEngineItsMemoryBack) {
  ExpectFoundAndMended("DELETE FROM tags");
  const Session session = Must(engine().GetSession("s"));

  EXPECT_TRUE(Call(session, WithId("once", Bash("echo ran >>count"))).replayed);
  EXPECT_EQ(Get(workspace / "count"), "ran\n");
  EXPECT_THAT(Must(engine().ListAsks()), ElementsAre(Field(&Ask::call_id, "waiting")));
  Must(OpenEngine().LockAll("drill"));
  EXPECT_TRUE(Eventually([&] { return Logged(session, "job/end").size() == 1; }));
}

}  // namespace
}  // namespace paddock
