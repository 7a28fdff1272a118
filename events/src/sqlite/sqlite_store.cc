#include "events/src/sqlite/sqlite_store.h"

#include <sqlite3.h>
#include <unistd.h>

#include <mutex>
#include <optional>

#include "events/src/base/fail.h"
#include "events/src/sqlite/format.h"
#include "events/src/sqlite/group_commit.h"
#include "events/src/sqlite/lock_holder.h"
#include "events/src/sqlite/presence.h"
#include "events/src/sqlite/purge.h"
#include "events/src/sqlite/schema.h"
#include "events/src/sqlite/state_directory.h"
#include "events/src/sqlite/tables.h"
#include "events/src/sqlite/vfs.h"
#include "migrations/src/migrations.h"

namespace paddock {
namespace sqlite {
namespace {

constexpr size_t kIdleReaders = 8;

// Reading a WAL database takes two side files. Where they neither exist nor can be made, as on a
// read-only copy, nobody is writing, and SQLite may do without them.
std::string NameForReading(const fs::path& file) {
  std::string uri = "file:";
  for (const char c : file.native()) uri += c == '/' ? "/" : Cat("%", Hex({&c, 1}));
  const bool frozen = ::access(file.parent_path().c_str(), W_OK) != 0 &&
                      ::access(Cat(file, "-wal").c_str(), F_OK) != 0;
  return frozen ? uri + "?immutable=1" : uri;
}

class SqliteStore final : public Store {
 public:
  SqliteStore(fs::path directory, LogSink log)
      : directory_(std::move(directory)), log_(std::move(log)) {}

  ~SqliteStore() override {
    if (!writer_) return;
    idle_readers_.clear();  // Only the last connection to close can checkpoint.
    writer_.reset();
    descriptors_ = {};
    // If it was the last, the write-ahead log and its index have just given their space back.
    if (!continuity_.lost()) reserve_.RefillSpare();
  }

  Status Open(const StoreOptions& options) {
    if (options.create && !options.read_only) TRY(CreateLogFile(file_));
    exists_ = TRY(InspectLogFile(file_));
    return Guarded(file_,
                   [&] { return exists_ && !options.read_only ? OpenToWrite() : OpenToRead(); });
  }

  Status Read(const std::function<Status(const Snapshot&)>& body) override {
    return WithReader(
        [&](Connection& connection) { return body(Tables(connection, file_, presence_)); });
  }

  Status Write(const WriteScope& scope, const std::function<Status(Writer&)>& body) override {
    const auto run = [&](Connection& connection) {
      Tables tables(connection, file_, presence_, scope);
      return body(tables);
    };
    // Without a writer the body can still tell what it finds, such as an unknown session.
    Status done = writer_ ? writer_->Write(run, scope.priority) : WithReader(run);
    if (done || exists_ || done.error().code != Code::kStorage) return done;
    return NoLog();
  }

  Result<Remains> Purge() override {
    if (!writer_) return Remains::kNothing;
    return PurgeLog(*writer_, reserve_, presence_);
  }

  Result<std::int64_t> Compact() override {
    if (writer_) return CompactLog(*writer_, reserve_, presence_, file_);
    return NotWritable();
  }

  Result<std::vector<std::string>> CheckStorage() override {
    std::vector<std::string> faults;
    TRY(WithReader([&](Connection& connection) -> Status {
      faults = TRY(FindStorageFaults(connection, file_));
      return {};
    }));
    return faults;
  }

  Result<bool> RepairStorage() override {
    if (!writer_) return NotWritable();
    const std::vector<std::string> faults = TRY(CheckStorage());
    if (faults.empty()) return false;
    TRY(writer_->Write([&](Connection& connection) { return RestoreSchema(connection, file_); },
                       Priority::kNormal));
    return true;
  }

  Status CheckNotMoved() override {
    return WithReader([&](Connection& connection) -> Status {
      Rows seal = connection.Select("SELECT value FROM secrets WHERE name = 'seal_url'");
      if (!seal.Next()) return {};
      return Fail(Code::kStorage, "the log ", file_, " has moved to ", seal.Text(0),
                  " and is for reading only");
    });
  }

  bool lost() const override { return continuity_.lost(); }
  std::string presence() const override { return presence_.name(); }
  const std::string& salt() const override { return salt_; }

 private:
  tl::unexpected<Error> NoLog() const {
    return Fail(Code::kStorage, "there is no log in ", directory_,
                "; check --home, or make a session first");
  }

  tl::unexpected<Error> NotWritable() const {
    if (!exists_) return NoLog();
    return Fail(Code::kStorage, "the log ", file_, " cannot be written: it is open for reading");
  }

  Status OpenToWrite() {
    auto connection = Connect(file_, SQLITE_OPEN_READWRITE);
    connection->Script(
        "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA recursive_triggers = ON;"
        "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 8388608");
    TRY(Initialise(*connection, file_, Migrations()));
    // A copy made by VACUUM INTO is not in WAL mode.
    connection->Script("PRAGMA journal_mode = WAL");
    ReadSalt(*connection);
    presence_ = TRY(Presence::Announce(presence_file()));
    descriptors_ = TRY(Descriptors::Of(file_));
    reserve_.Attach(descriptors_);
    continuity_.WatchAll(descriptors_);
    writer_.emplace(std::move(connection), file_, reserve_, continuity_);
    return {};
  }

  Status OpenToRead() {
    presence_ = Presence::Observe(presence_file());
    if (!exists_) return {};
    continuity_.WatchName();
    auto connection = TRY(ConnectForReading());
    const std::int64_t version = TRY(FormatVersion(*connection, file_, std::ssize(Migrations())));
    exists_ = version > 0;
    if (!exists_) return {};
    // A file that is damaged there must still open, for verify to say so.
    std::ignore = Guarded(file_, [&] {
      ReadSalt(*connection);
      return Status();
    });
    idle_readers_.push_back(std::move(connection));
    return {};
  }

  void ReadSalt(Connection& connection) {
    if (Rows row = connection.Select("SELECT value FROM secrets WHERE name = 'salt'"); row.Next())
      salt_ = row.Text(0);
  }

  std::unique_ptr<Connection> Connect(const std::string& name, int flags) const {
    return std::make_unique<Connection>(name, flags, vfs_.name(), [this] {
      if (!log_) return;
      log_(Severity::kWarning,
           Cat("waiting for the log ", file_, ", which is held by ", LockHolder(file_)));
    });
  }

  Result<std::unique_ptr<Connection>> ConnectForReading() const {
    if (exists_) return Connect(NameForReading(file_), SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
    auto empty = std::make_unique<Connection>(":memory:", SQLITE_OPEN_READWRITE);
    TRY(Initialise(*empty, file_, Migrations()));
    empty->Script("PRAGMA query_only = ON");
    return empty;
  }

  std::unique_ptr<Connection> TakeIdleReader() {
    const std::scoped_lock lock(mutex_);
    if (idle_readers_.empty()) return nullptr;
    auto connection = std::move(idle_readers_.back());
    idle_readers_.pop_back();
    return connection;
  }

  Status WithReader(const std::function<Status(Connection&)>& body) {
    return Guarded(file_, [&]() -> Status {
      auto connection = TakeIdleReader();
      if (!connection) {
        TRY(continuity_.CheckFiles());
        connection = TRY(ConnectForReading());
      }
      connection->Run("BEGIN");
      Continuity::Mark mark = TRY(continuity_.Check(*connection));
      continuity_.Advance(*connection, mark);
      continuity_.Remember(mark);
      Status status = body(*connection);
      connection->Rollback();
      const std::scoped_lock lock(mutex_);
      if (idle_readers_.size() < kIdleReaders) idle_readers_.push_back(std::move(connection));
      return status;
    });
  }

  fs::path presence_file() const { return directory_ / "engines.lock"; }

  const fs::path directory_;
  const std::string file_ = directory_ / "log.db";
  const LogSink log_;
  bool exists_ = false;
  std::string salt_;
  Presence presence_;
  Descriptors descriptors_;
  Reserve reserve_{directory_};
  Vfs vfs_{reserve_};
  Continuity continuity_{file_};
  std::optional<GroupCommit> writer_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_readers_;
};

}  // namespace
}  // namespace sqlite

Result<std::unique_ptr<Store>> OpenSqliteStore(const fs::path& directory,
                                               const StoreOptions& options) {
  auto store = std::make_unique<sqlite::SqliteStore>(directory, options.log);
  TRY(store->Open(options));
  return store;
}

}  // namespace paddock
