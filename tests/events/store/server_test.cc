// What only the store in PostgreSQL has to get right. tests/postgres has what needs a faulty
// network.
#include <array>
#include <future>
#include <random>
#include <set>
#include <tuple>

#include "events/src/log/lease.h"
#include "events/src/log/open.h"
#include "events/src/log/session_view.h"
#include "events/src/postgres/migrate.h"
#include "migrations/src/migrations.h"
#include "tests/support/database.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

using WriteBody = std::function<Status(Writer&)>;

class ServerLog : public testing::Test {
 protected:
  void SetUp() override {
    if (!OnPostgres()) GTEST_SKIP() << "it needs a server";
  }

  std::unique_ptr<Store> Open() const {
    return Must(OpenStore(root.path(), {.url = database.url(), .usual_tags = {"x"}}));
  }
  static void Make(Store& store, const std::string& session) {
    Must(store.Write({{session}}, [&](Writer& writer) { return writer.Create(session); }));
  }
  static WriteBody Appending(const std::string& session, const std::string& type,
                             const std::string& tag = {}) {
    return [=](Writer& writer) -> Status {
      const std::int64_t seq = TRY(writer.Append(session, type, "{}"));
      return tag.empty() ? Status() : writer.Tag(session, {tag, seq});
    };
  }
  static void Add(Store& store, const std::string& session, const std::string& type,
                  const std::string& tag = {}) {
    Must(store.Write({{session}}, Appending(session, type, tag)));
  }
  // How often a write to "mine" runs, if it reads with `read` and `meanwhile` follows its first
  // run.
  static int Runs(Store& store, const WriteBody& read, const std::function<void()>& meanwhile) {
    int runs = 0;
    Must(store.Write({{"mine"}}, [&](Writer& writer) {
      std::ignore = read(writer);
      Status appended = Appending("mine", "a")(writer);
      if (appended && ++runs == 1) meanwhile();
      return appended;
    }));
    return runs;
  }

  const TempDir root;
  const TestDatabase database;
};

TEST_F(ServerLog, AWriteRunsAgainOnlyIfWhatItReadHasChanged) {
  const auto ours = Open();
  const auto theirs = Open();
  Make(*ours, "mine");
  Make(*ours, "other");
  const WriteBody locks = [](Writer& writer) {
    return SessionView(writer, "other").Last({.type = "lock"}).map([](const auto&) {});
  };
  const WriteBody finds = [](Writer& writer) { return writer.Find("@f").map([](const auto&) {}); };
  const WriteBody misses = [](Writer& writer) {
    return writer.Describe("new").map([](const auto&) {});
  };

  EXPECT_EQ(Runs(*ours, locks, [&] { Add(*theirs, "other", "chat"); }), 1);
  EXPECT_EQ(Runs(*ours, locks, [&] { Add(*theirs, "other", "lock"); }), 2);
  EXPECT_EQ(Runs(*ours, finds, [&] { Add(*theirs, "other", "a", "@g"); }), 1);
  EXPECT_EQ(Runs(*ours, finds, [&] { Add(*theirs, "other", "a", "@f"); }), 2);
  EXPECT_EQ(Runs(*ours, misses, [&] { Make(*theirs, "new"); }), 2);
  EXPECT_EQ(Runs(*ours, locks, [&] { Add(*theirs, "mine", "a"); }), 2);
}

TEST_F(ServerLog, AWriteThatIsAlwaysOvertakenTakesLocksWhichHoldUpOnlyItsSessions) {
  const auto ours = Open();
  const auto theirs = Open();
  Make(*ours, "mine");
  Make(*ours, "other");
  const auto waiting = [&] {
    return !database.Sql("SELECT 1 FROM pg_locks WHERE NOT granted").empty();
  };
  std::future<void> rival;
  int runs = 0;

  Must(ours->Write({{"mine"}}, [&](Writer& writer) {
    ++runs;
    Status appended = Appending("mine", "slow")(writer);
    rival = std::async(std::launch::async, [&] { Add(*theirs, "mine", "quick"); });
    EXPECT_TRUE(Eventually([&] {
      return rival.wait_for(std::chrono::seconds(0)) == std::future_status::ready || waiting();
    }));
    Add(*theirs, "other", "unhindered");
    return appended;
  }));
  rival.get();

  EXPECT_EQ(runs, 3);
  EXPECT_THAT(database.Sql("SELECT type FROM audit_events WHERE session = 'mine' ORDER BY seq"),
              testing::ElementsAre("quick", "quick", "slow", "quick"));
}

TEST_F(ServerLog, AWriteUnderALeaseThatHasRunOutIsRefused) {
  const auto store = Open();
  Make(*store, "s");
  const std::shared_ptr<const Lease> first = Must(store->TakeLease());
  Must(store->Write({.changes = {"s"}, .lease = first}, Appending("s", "in time")));
  database.Sql("UPDATE leases SET expires = now()");

  EXPECT_THAT(store->Write({.changes = {"s"}, .lease = first}, Appending("s", "late")),
              FailsWith(Code::kStorage, "ran out"));
  EXPECT_FALSE(first->live());
  const std::shared_ptr<const Lease> second = Must(store->TakeLease());
  EXPECT_NE(second->name(), first->name());
  Must(store->Write({.changes = {"s"}, .lease = second}, Appending("s", "anew")));
  EXPECT_THAT(database.Sql("SELECT type FROM events ORDER BY seq"),
              testing::ElementsAre("in time", "anew"));
}

TEST_F(ServerLog, ACursorMissesNoWriteThatCommitsOutOfOrder) {
  const auto store = Open();
  Make(*store, "early");
  Make(*store, "late");
  postgres::Haste haste;
  const auto slow = Must(postgres::ServerConnection::Open(
      Must(postgres::ServerAddress::Parse(database.url())), true, haste));
  const auto changes = [&](Cursor& cursor) {
    std::vector<std::string> sessions;
    Must(store->Read([&](const Snapshot& now) -> Status {
      const std::vector<SessionChange> since = TRY(now.ChangesSince(cursor));
      for (const SessionChange& change : since) sessions.push_back(change.session);
      cursor = TRY(now.CursorHere());
      return {};
    }));
    return sessions;
  };
  Cursor cursor;
  Must(store->Read([&](const Snapshot& now) {
    return now.CursorHere().map([&](const Cursor& here) { cursor = here; });
  }));

  Must(
      slow->Script("BEGIN; INSERT INTO events (session, seq, time, type, data, hash) "
                   "SELECT id, 0, 0, 'a', '{}', '' FROM sessions WHERE name = 'early'",
                   std::chrono::minutes(1)));
  Add(*store, "late", "a");
  EXPECT_THAT(changes(cursor), testing::ElementsAre("late"));
  Must(slow->Script("COMMIT", std::chrono::minutes(1)));
  EXPECT_THAT(changes(cursor), testing::ElementsAre("early"));
  EXPECT_THAT(changes(cursor), testing::IsEmpty());

  const std::string log = cursor.substr(0, cursor.find(':'));
  for (const Cursor& bad : {Cursor("7"), "x" + cursor, log + ":9999999999:{}", log + ":1:{a}"}) {
    EXPECT_THAT(store->Read([&](const Snapshot& now) {
      return now.ChangesSince(bad).map([](const auto&) {});
    }),
                FailsWith(Code::kInvalidArguments, "cursor"));
  }
}

TEST_F(ServerLog, ManyStoresMayStartAtOnceAndALaterMigrationRunsOnce) {
  std::vector<std::string_view> scripts(PostgresMigrations().begin(), PostgresMigrations().end());
  scripts.emplace_back("INSERT INTO paddock.secrets VALUES ('added', 'once');");
  const auto at_once = [](const std::function<void()>& job) {
    std::vector<std::future<void>> all(6);
    for (std::future<void>& one : all) one = std::async(std::launch::async, job);
    for (std::future<void>& one : all) one.get();
  };
  at_once([&] { Open(); });
  const auto older = Open();

  at_once([&] {
    postgres::Haste haste;
    const auto connection = Must(postgres::ServerConnection::Open(
        Must(postgres::ServerAddress::Parse(database.url())), true, haste));
    EXPECT_EQ(Must(postgres::MigrateLog(*connection, "it", scripts)).version, std::ssize(scripts));
  });

  EXPECT_THAT(older->Write({{"s"}}, [](Writer& writer) { return writer.Create("s"); }),
              FailsWith(Code::kUnsupportedVersion, "upgrade Paddock"));
}

TEST_F(ServerLog, AStoreWhoseLogWasReplacedIsLost) {
  const auto store = Open();
  Make(*store, "s");
  database.Sql("DROP SCHEMA paddock CASCADE");
  Make(*Open(), "s");

  EXPECT_THAT(store->Write({{"s"}}, Appending("s", "a")), FailsWith(Code::kStorage, "replaced"));
  EXPECT_TRUE(store->lost());
  EXPECT_THAT(database.Sql("SELECT seq FROM events"), testing::IsEmpty());
}

TEST_F(ServerLog, ReadSeesTheDatabaseAndNeverWhatIsRemembered) {
  const auto store = Open();
  Make(*store, "s");
  Add(*store, "s", "a");
  database.Sql("ALTER TABLE events DISABLE TRIGGER ALL");
  database.Sql("UPDATE events SET data = '[]'");

  Must(store->Read([](const Snapshot& now) {
    EXPECT_EQ(Must(SessionView(now, "s").Last({.type = "a"}))->data, "[]");
    return Status();
  }));
  EXPECT_THAT(Must(store->CheckStorage()), testing::SizeIs(2));
  EXPECT_TRUE(Must(store->RepairStorage()));
  EXPECT_THAT(Must(store->CheckStorage()), testing::IsEmpty());
}

// Random reads and changes, which give the same transcript for the same seed on any store.
class StoreScript {
 public:
  explicit StoreScript(unsigned seed) : random_(seed) {}

  void Read(const Snapshot& now) {
    const std::string session = AnySession();
    const Result<Chain> chain = Pick(3) == 0 ? now.Describe(session) : Chain();
    Note(chain.map([&](const Chain& is) { text += Cat(is.events, is.sealed ? "!" : ""); }));
    const std::string type = Pick(2) == 0 ? AnyType() : "";
    const std::string tag = Pick(2) == 0 ? AnyTag() : "";
    const Query query{type, tag, Pick(2) * Pick(40), Pick(3) == 0 ? Pick(60) : kEndOfLog,
                      Pick(2) == 0};
    std::int64_t wanted = Pick(2) == 0 ? 1 + Pick(6) : kEndOfLog;
    Note(now.Scan(session, query, [&](const Event& event) {
      text += Cat(" ", event.seq, event.type, event.data.substr(0, 12), event.data.size());
      return --wanted > 0;
    }));
    std::set<std::string> rows;
    if (Pick(6) == 0) {
      Note(now.ScanTags(session, [&](const TagRow& row) {
        rows.insert(Cat(row.seq, row.tag));
        return Status();
      }));
    } else if (Pick(6) == 0) {
      for (const EventAddress& at : now.Find("@y").value_or(std::vector<EventAddress>())) {
        rows.insert(Cat(at.session, at.seq));
      }
    }
    text += Join(rows);
  }

  void Change(Writer& writer) {
    const std::string session = AnySession();
    const std::int64_t length = writer.Describe(session).value_or(Chain()).events;
    const std::int64_t choice = Pick(120);
    const TagRow row{AnyTag(), std::max<std::int64_t>(0, length - 1 - Pick(2) * Pick(10))};
    if (choice == 0) return Note(writer.Delete(session));
    if (choice < 12) return Note(writer.Create(session));
    if (choice < 80 || length == 0) {
      const std::string filler(Pick(40) == 0 ? Pick(300'000) : 0, 'x');
      const std::string data = Cat(R"({"\\\"(é,':)", Pick(99), filler, "}");
      return Note(writer.Append(session, AnyType(), data).map([](auto) {}));
    }
    Note(choice < 108 ? writer.Tag(session, row) : writer.Untag(session, row));
  }

  std::int64_t Pick(std::int64_t below) { return static_cast<std::int64_t>(random_() % below); }

  std::string text;

 private:
  std::string AnySession() { return Cat("s", Pick(2)); }
  std::string AnyType() { return Cat("t", Pick(3)); }
  std::string AnyTag() {
    const std::vector<std::string> tags = {"x", "@y", std::string("n\0\xff", 3),
                                           std::string(5000, 'l')};
    return Pick(4) == 0 ? Cat("many", Pick(40)) : tags[Pick(4)];
  }
  void Note(const Status& status) { text += status ? ";" : Cat(status.error().code, ";"); }

  std::mt19937 random_;
};

TEST_F(ServerLog, TwoStoresThatTakeTurnsAnswerAsSqliteDoes) {
  const auto model = Must(OpenStore(root.path() / "model"));
  const std::array stores = {Open(), Open()};
  const auto step = [](Store& store, unsigned seed) {
    std::string transcript;
    const auto read = [&](const Snapshot& now) {
      StoreScript script(seed);
      for (int i = 0; i < 4; ++i) script.Read(now);
      transcript = script.text;
      return Status();
    };
    const auto write = [&](Writer& writer) {
      StoreScript script(seed);
      for (int i = 0; i < 8; ++i) script.Pick(3) == 0 ? script.Read(writer) : script.Change(writer);
      transcript = script.text;
      return Status();
    };
    Must(seed % 2 == 0   ? store.Write({{"s0", "s1"}}, write)
         : seed % 8 == 1 ? store.Read(read)
                         : store.Peek(read));
    return transcript;
  };

  for (unsigned seed = 0; seed < 600; ++seed) {
    ASSERT_EQ(step(*stores.at(seed % 37 < 30 ? 0 : 1), seed), step(*model, seed)) << seed;
  }
}

}  // namespace
}  // namespace paddock
