#include <sqlite3.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "events/src/base/fail.h"
#include "events/src/sqlite/format.h"
#include "events/src/sqlite/sqlite_store.h"
#include "migrations/src/migrations.h"
#include "tests/support/testing.h"

namespace paddock::sqlite {
namespace {

class Migration : public testing::Test {
 protected:
  Connection Connect() const { return {file, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE}; }
  std::int64_t Ask(std::string_view sql) const { return Connect().Integer(sql); }

  // Today's migrations, and then those of an imagined later release.
  Status MigrateWith(const std::vector<std::string_view>& later) const {
    std::vector<std::string_view> scripts(Migrations().begin(), Migrations().end());
    scripts.insert(scripts.end(), later.begin(), later.end());
    Connection connection = Connect();
    TRY(Initialise(connection, file, scripts));
    connection.Run("BEGIN IMMEDIATE");
    TRY(Migrate(connection, file, scripts));
    connection.Run("COMMIT");
    return {};
  }

  static pid_t InChild(const std::function<bool()>& body) {
    const pid_t child = ::fork();
    if (child == 0) ::_exit(body() ? 0 : 1);
    return child;
  }
  static int StatusOf(pid_t child) {
    int status = -1;
    ::waitpid(child, &status, 0);
    return status;
  }

  static constexpr std::string_view kOnce = "CREATE TABLE later (a); INSERT INTO later VALUES (1)";
  const std::int64_t today = std::ssize(Migrations());
  const TempDir root;
  const std::string file = root.path() / "log.db";
};

TEST_F(Migration, RunsOnlyWhatIsMissing) {
  Must(MigrateWith({}));
  Must(MigrateWith({kOnce}));
  Must(MigrateWith({kOnce}));

  EXPECT_EQ(Ask("PRAGMA user_version"), today + 1);
  EXPECT_EQ(Ask("SELECT count(*) FROM later"), 1);
}

TEST_F(Migration, ThatFailsLeavesTheOldVersionWhole) {
  Must(MigrateWith({}));

  EXPECT_FALSE(MigrateWith({kOnce, "INSERT INTO missing VALUES (1)"}));

  EXPECT_EQ(Ask("PRAGMA user_version"), today);
  EXPECT_TRUE(MigrateWith({kOnce}));
}

TEST_F(Migration, ThatIsKilledLeavesTheOldVersionWhole) {
  Must(MigrateWith({}));
  // Fills more pages than the cache holds, so that some reach the disk, and then never ends.
  const pid_t child = InChild([&] {
    return MigrateWith({kOnce,
                        "INSERT INTO later VALUES (zeroblob(8000000));"
                        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) "
                        "SELECT count(*) FROM n"})
        .has_value();
  });
  std::error_code missing;
  EXPECT_TRUE(
      Eventually([&] { return fs::file_size(file + "-wal", missing) > 4'000'000 && !missing; }));
  ::kill(child, SIGKILL);
  ASSERT_TRUE(WIFSIGNALED(StatusOf(child)));

  EXPECT_EQ(Ask("PRAGMA user_version"), today);
  Must(MigrateWith({kOnce}));
  EXPECT_EQ(Ask("SELECT count(*) FROM later"), 1);
}

TEST_F(Migration, RunsOnceWhenProcessesRace) {
  for (int round = 0; round < 10; ++round) {
    for (const char* suffix : {"", "-wal", "-shm"}) fs::remove(file + suffix);
    if (round % 2 == 0) Must(MigrateWith({}));
    std::vector<pid_t> racers;
    while (racers.size() < 4) {
      racers.push_back(InChild([&] { return MigrateWith({kOnce}).has_value(); }));
    }

    for (const pid_t racer : racers) EXPECT_EQ(StatusOf(racer), 0);
    EXPECT_EQ(Ask("SELECT count(*) FROM later"), 1);
  }
}

TEST_F(Migration, WaitsUntilItIsNeededAndThenShutsOutAnOpenOlderProgram) {
  const auto store = Must(OpenSqliteStore(root.path()));
  SQLite::Database older(file, SQLITE_OPEN_READWRITE);
  const auto older_writes = [&](int seq) {
    return older.tryExec(Cat("INSERT INTO events VALUES (NULL, 9, ", seq, ", 0, 'a', '{}', '')")) ==
           SQLITE_OK;
  };
  EXPECT_EQ(Ask("PRAGMA user_version"), 1);
  EXPECT_TRUE(older_writes(0));

  Must(store->Write({}, [](Writer& writer) { return writer.Upgrade(); }));

  EXPECT_EQ(Ask("PRAGMA user_version"), today);
  EXPECT_FALSE(older_writes(1));
  EXPECT_TRUE(store->Write({{std::string(kStoreChain)}}, [](Writer& writer) {
    return writer.Append(kStoreChain, "a", "{}").map([](std::int64_t) {});
  }));
  EXPECT_THAT(Must(store->CheckStorage()), testing::IsEmpty());
}

TEST_F(Migration, ANewerLogIsRefusedUntouched) {
  Must(MigrateWith({kOnce}));
  const std::string before = Get(file) + Get(file + "-wal");

  EXPECT_THAT(OpenSqliteStore(root.path()), FailsWith(Code::kUnsupportedVersion, "upgrade"));
  EXPECT_EQ(Get(file) + Get(file + "-wal"), before);
}

TEST_F(Migration, AForeignFileIsRefusedUntouched) {
  Connect().Script("CREATE TABLE recipes (name)");

  for (const std::string& foreign : {Get(file), std::string(999, 'x'), std::string("x")}) {
    Put(file, foreign);
    EXPECT_THAT(OpenSqliteStore(root.path()), FailsWith(Code::kCorruptLog, "not a Paddock log"));
    EXPECT_EQ(Get(file), foreign);
  }
}

}  // namespace
}  // namespace paddock::sqlite
