#include <sqlite3.h>

#include "events/src/sqlite/connection.h"
#include "events/src/sqlite/sqlite_store.h"
#include "events/src/sqlite/vfs.h"
#include "tests/support/testing.h"

namespace paddock::sqlite {
namespace {

class WriteAheadLog : public testing::Test {
 protected:
  void Fill(std::string_view session, int megabytes) const {
    const std::string data = Cat(R"({"t":")", std::string(10'000, 'x'), "\"}");
    Must(store->Write({{std::string(session)}},
                      [&](Writer& writer) { return writer.Create(session); }));
    for (int done = 0; done < megabytes; ++done) {
      Must(store->Write({{std::string(session)}}, [&](Writer& writer) -> Status {
        for (int i = 0; i < 100; ++i) TRY(writer.Append(session, "a", data));
        return {};
      }));
    }
  }
  void Delete(std::string_view session) const {
    Must(store->Write({{std::string(session)}},
                      [&](Writer& writer) { return writer.Delete(session); }));
  }

  const TempDir root;
  const std::string file = root.path() / "log.db";
  const std::unique_ptr<Store> store = Must(OpenSqliteStore(root.path()));
};

TEST_F(WriteAheadLog, NoCheckpointRunsBesideAWriter) {
  Fill("s", 1);
  const auto size = fs::file_size(file);
  Reserve reserve(root.path());
  const Vfs vfs(reserve);
  Connection ruled(file, SQLITE_OPEN_READWRITE, vfs.name());
  Connection plain(file, SQLITE_OPEN_READWRITE);
  Connection writer(file, SQLITE_OPEN_READWRITE);
  for (Connection* connection : {&ruled, &plain}) connection->Bytes();
  writer.Run("BEGIN IMMEDIATE");

  for (const int mode : {SQLITE_CHECKPOINT_PASSIVE, SQLITE_CHECKPOINT_FULL,
                         SQLITE_CHECKPOINT_RESTART, SQLITE_CHECKPOINT_TRUNCATE}) {
    EXPECT_EQ(ruled.Checkpoint(mode).code, SQLITE_BUSY);
  }
  Must(store->Purge());
  EXPECT_EQ(fs::file_size(file), size);

  plain.Checkpoint(SQLITE_CHECKPOINT_TRUNCATE);
  EXPECT_GT(fs::file_size(file), size);
  writer.Rollback();
  EXPECT_EQ(ruled.Checkpoint(SQLITE_CHECKPOINT_TRUNCATE).code, SQLITE_OK);
  Fill("after", 1);
}

TEST_F(WriteAheadLog, StartsOverAsCommitsGoOn) {
  Fill("s", 30);

  EXPECT_LT(fs::file_size(file + "-wal"), 10'000'000);
}

TEST_F(WriteAheadLog, DoesNotBalloonInAPurgeBesideAReaderAndTheNextPurgeFinishes) {
  Fill("doomed", 30);
  Fill("kept", 1);
  Delete("doomed");

  Must(store->Read([&](const Snapshot& snapshot) {
    EXPECT_EQ(Must(snapshot.Describe("kept")).events, 100);
    EXPECT_EQ(Must(store->Purge()), Remains::kText);
    return Status();
  }));
  EXPECT_LT(fs::file_size(file + "-wal"), 12'000'000);

  EXPECT_EQ(Must(store->Purge()), Remains::kStrayCopies);
  EXPECT_LT(fs::file_size(file), 2'000'000);
  EXPECT_EQ(Must(store->Purge()), Remains::kNothing);
  EXPECT_THAT(Must(store->CheckStorage()), testing::IsEmpty());
}

TEST_F(WriteAheadLog, AStoreWhoseLogIsGoneIsLost) {
  Fill("s", 0);
  EXPECT_FALSE(store->lost());

  fs::remove(file);

  EXPECT_THAT(store->Write({.changes = {"t"}, .priority = Priority::kStop},
                           [](Writer& writer) { return writer.Create("t"); }),
              FailsWith(Code::kStorage, "restart it"));
  EXPECT_TRUE(store->lost());
  EXPECT_THAT(store->Purge(), FailsWith(Code::kStorage, "restart it"));
}

}  // namespace
}  // namespace paddock::sqlite
