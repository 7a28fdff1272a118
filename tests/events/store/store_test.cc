#include <sqlite3.h>

#include <thread>

#include "events/src/log/hash.h"
#include "events/src/log/open.h"
#include "events/src/log/session_view.h"
#include "events/src/sqlite/connection.h"
#include "tests/support/database.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

class AnyLog : public testing::Test {
 protected:
  AnyLog() {
    Must(store->Write({{"s"}}, [](Writer& writer) { return writer.Create("s"); }));
  }

  std::unique_ptr<Store> Open(StoreOptions options = {}) const {
    options.url = database.url();
    return Must(OpenStore(directory, options));
  }
  static Status Append(Store& to, std::string_view type, const Tags& tags = {}) {
    return to.Write({{"s"}}, [&](Writer& writer) -> Status {
      const std::int64_t seq = TRY(writer.Append("s", type, "{}"));
      for (const std::string& tag : tags) TRY(writer.Tag("s", {tag, seq}));
      return {};
    });
  }
  std::vector<Event> Events(const Query& query = {}) const {
    std::vector<Event> events;
    Must(store->Read([&](const Snapshot& snapshot) {
      events = Must(SessionView(snapshot, "s").All(query));
      return Status();
    }));
    return events;
  }
  std::vector<std::int64_t> Seqs(const Query& query) const {
    std::vector<std::int64_t> seqs;
    for (const Event& event : Events(query)) seqs.push_back(event.seq);
    return seqs;
  }
  void ExpectChainOf(size_t count) const {
    std::string previous;
    std::int64_t seq = 0;
    for (const Event& event : Events()) {
      previous = ChainHash(previous, seq++, event.time, event.type, event.data);
      ASSERT_EQ(event.hash, previous);
    }
    EXPECT_EQ(seq, count);
  }

  const TempDir root;
  const TestDatabase database;
  const fs::path directory = root.path() / "state";
  std::unique_ptr<Store> store = Open();
};

TEST(ChainHash, IsTheDocumentedOne) {
  // printf '\n0\n1\nchat/message\n{"a":"é"}' | sha256sum
  EXPECT_EQ(ChainHash("", 0, 1, "chat/message", R"({"a":"é"})"),
            "daa8955bf74e14c75f09ddcb4978a0555e575b57bbb8cadd17f8ca6175e2d9be");
}

TEST_F(AnyLog, IsForItsOwnerAlone) {
  ONLY_ON_SQLITE();
  EXPECT_EQ(fs::status(directory).permissions(), fs::perms::owner_all);
  for (const fs::directory_entry& file : fs::directory_iterator(directory)) {
    EXPECT_EQ(file.status().permissions(), fs::perms::owner_read | fs::perms::owner_write) << file;
  }
}

TEST_F(AnyLog, SelectsByTypeTagAndRange) {
  Must(Append(*store, "a", {"x"}));
  Must(Append(*store, "b", {"x"}));
  Must(Append(*store, "a"));

  EXPECT_THAT(Seqs({.type = "a", .newest_first = true}), ElementsAre(2, 0));
  EXPECT_THAT(Seqs({.tag = "x"}), ElementsAre(0, 1));
  EXPECT_THAT(Seqs({.type = "b", .tag = "x"}), ElementsAre(1));
  EXPECT_THAT(Seqs({.from = 1, .to = 1}), ElementsAre(1));
  EXPECT_THAT(Seqs({.type = "a' OR '1"}), IsEmpty());
}

TEST_F(AnyLog, ManyWritersMakeOneChainAndAFailedWriteCostsOnlyItself) {
  const std::unique_ptr<Store> other = Open();
  {
    std::vector<std::jthread> threads;
    for (Store* writer : {store.get(), other.get()}) {
      for (int thread = 0; thread < 4; ++thread) {
        threads.emplace_back([writer] {
          for (int i = 0; i < 25; ++i) {
            EXPECT_TRUE(Append(*writer, "kept"));
            EXPECT_THAT(writer->Write({{"s"}},
                                      [](Writer& doomed) -> Status {
                                        TRY(doomed.Append("s", "lost", "{}"));
                                        return Fail(Code::kAlreadyDecided, "changed its mind");
                                      }),
                        FailsWith(Code::kAlreadyDecided, "changed its mind"));
          }
        });
      }
    }
  }

  ExpectChainOf(200);
  EXPECT_THAT(Events({.type = "lost"}), IsEmpty());
}

TEST_F(AnyLog, AReaderKeepsItsSnapshotAndHoldsNoWriterUp) {
  Must(store->Read([&](const Snapshot& snapshot) {
    EXPECT_EQ(Must(snapshot.Describe("s")).events, 0);
    Must(Append(*store, "a"));
    EXPECT_EQ(Must(snapshot.Describe("s")).events, 0);
    return Status();
  }));

  EXPECT_THAT(Events(), SizeIs(1));
}

TEST_F(AnyLog, TriggersRefuseEveryChangeToAnEvent) {
  ONLY_ON_SQLITE();
  Must(Append(*store, "a"));
  const std::vector<Event> before = Events();
  sqlite::Connection raw(directory / "log.db", SQLITE_OPEN_READWRITE);

  for (const char* sql : {"UPDATE events SET type = 'b'", "DELETE FROM events",
                          "REPLACE INTO events SELECT position, session, seq, time, 'b', data, "
                          "hash FROM events"}) {
    EXPECT_THROW(raw.Script(sql), SQLite::Exception) << sql;
  }
  EXPECT_EQ(Events(), before);
}

TEST_F(AnyLog, AStagedCopyAppearsAtOnceAndASealedOneTakesNoMore) {
  Must(Append(*store, "a"));
  const Event event = Events().at(0);
  StagedSession staged{};
  Must(store->Write({}, [&](Writer& writer) {
    staged = Must(writer.Stage());
    return writer.Copy(staged, event);
  }));

  Must(store->Write({{"copy"}}, [&](Writer& writer) {
    EXPECT_THAT(Must(writer.List()), ElementsAre("s"));
    Must(writer.Publish(staged, "copy", /*sealed=*/true));
    EXPECT_EQ(Must(writer.Describe("copy")).head, event.hash);
    EXPECT_THAT(writer.Append("copy", "a", "{}"), FailsWith(Code::kSessionLocked, "copy"));
    return Status();
  }));
}

TEST_F(AnyLog, AWriteChangesOnlyTheSessionsThatItNamesOrClaims) {
  const auto append = [](Writer& writer) { return writer.Append("s", "a", "{}").map([](auto) {}); };

  EXPECT_FALSE(store->Write({.relies_on = {"s"}}, append));
  EXPECT_THAT(Events(), IsEmpty());
  Must(store->Write({}, [&](Writer& writer) {
    return writer.Claim("s").and_then([&] { return append(writer); });
  }));
  EXPECT_THAT(Events(), SizeIs(1));
}

TEST_F(AnyLog, ACursorGivesWhatWasCommittedAfterIt) {
  Must(Append(*store, "a"));
  Cursor cursor;
  Must(store->Read([&](const Snapshot& now) {
    return now.CursorHere().map([&](const Cursor& here) { cursor = here; });
  }));
  Must(Append(*Open(), "b"));

  Must(store->Read([&](const Snapshot& snapshot) {
    EXPECT_THAT(Must(snapshot.ChangesSince(cursor)), ElementsAre(testing::FieldsAre("s", "b", 1)));
    EXPECT_THAT(Must(snapshot.ChangesSince(Must(snapshot.CursorHere()))), testing::IsEmpty());
    return Status();
  }));
}

TEST_F(AnyLog, AnOpenStoreIsPresentUntilItCloses) {
  std::unique_ptr<Store> other = Open();
  Must(other->TakeLease());
  const std::string name = other->presence();

  const auto present = [&] {
    bool found = false;
    Must(store->Read([&](const Snapshot& snapshot) {
      found = snapshot.IsPresent(name);
      return Status();
    }));
    return found;
  };

  EXPECT_TRUE(present());
  other.reset();
  EXPECT_FALSE(present());
}

TEST_F(AnyLog, OpenedForReadingItTakesNoWrites) {
  EXPECT_THAT(Append(*Open({.read_only = true}), "a"), FailsWith(Code::kStorage, "written"));
  EXPECT_THAT(Events(), IsEmpty());
}

TEST_F(AnyLog, IsNotCreatedUnlessAskedFor) {
  const TestDatabase empty;
  const auto absent =
      Must(OpenStore(root.path() / "absent", {.create = false, .url = empty.url()}));

  EXPECT_THAT(Append(*absent, "a"), FailsWith(Code::kNotFound, "\"s\""));
  EXPECT_FALSE(exists(root.path() / "absent"));
  if (OnPostgres()) {
    EXPECT_THAT(empty.Sql("SELECT to_regnamespace('paddock')"), ElementsAre(""));
  }
}

}  // namespace
}  // namespace paddock
