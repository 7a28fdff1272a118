#include "events/src/sqlite/connection.h"

#include <sqlite3.h>

#include <thread>
#include <utility>

#include "events/src/base/strings.h"
#include "events/src/sqlite/lock_holder.h"

namespace paddock::sqlite {

Rows::~Rows() {
  if (!statement_) return;
  statement_->tryReset();
  statement_->clearBindings();
  shelf_.push_back(std::move(statement_));
}

std::int64_t Rows::Integer(int column) const { return statement_->getColumn(column).getInt64(); }

std::string_view Rows::Text(int column) const {
  const SQLite::Column value = statement_->getColumn(column);
  const char* text = value.getText();
  return {text, static_cast<size_t>(value.getBytes())};
}

Connection::Connection(const std::string& name, int flags, const std::string& vfs,
                       std::function<void()> on_long_wait)
    : database_(name, flags | SQLITE_OPEN_NOMUTEX, 0, vfs), on_long_wait_(std::move(on_long_wait)) {
  sqlite3_busy_handler(database_.getHandle(), &Connection::OnBusy, this);
  sqlite3_db_config(database_.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  // See migrations/sql/0002_features.sql.
  sqlite3_create_function(
      database_.getHandle(), "upgrade_paddock_to_write_to_this_log", 0,
      SQLITE_UTF8 | SQLITE_INNOCUOUS, nullptr,
      [](sqlite3_context* call, int, sqlite3_value**) { sqlite3_result_int(call, 1); }, nullptr,
      nullptr);
}

Rows Connection::Borrow(std::string_view sql) {
  Rows::Shelf& shelf = statements_[sql];
  if (shelf.empty()) {
    return {std::make_unique<SQLite::Statement>(database_, std::string(sql)), shelf};
  }
  Rows rows(std::move(shelf.back()), shelf);
  shelf.pop_back();
  return rows;
}

// SQLite's own handler backs off to 100 ms, and then starves beside a busy writer.
int Connection::OnBusy(void* connection, int attempts) {
  auto& self = *static_cast<Connection*>(connection);
  const auto now = std::chrono::steady_clock::now();
  if (attempts == 0) {
    self.busy_since_ = now;
    self.wait_reported_ = false;
  }
  const auto waited = now - self.busy_since_;
  if (waited > self.patience_) return 0;
  if (waited > std::chrono::seconds(1) && !std::exchange(self.wait_reported_, true) &&
      self.on_long_wait_) {
    self.on_long_wait_();
  }
  std::this_thread::sleep_for(std::chrono::microseconds(100 * std::min(attempts + 1, 10)));
  return 1;
}

bool Connection::InTransaction() const {
  return sqlite3_get_autocommit(database_.getHandle()) == 0;
}

void Connection::Rollback() noexcept {
  if (InTransaction()) database_.tryExec("ROLLBACK");
}

void Connection::CheckpointOnClose() {
  sqlite3_db_config(database_.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
}

Connection::Checkpointed Connection::Checkpoint(int mode) {
  int frames = -1;
  patience_ = std::chrono::milliseconds(5);
  const int code = sqlite3_wal_checkpoint_v2(database_.getHandle(), "main", mode, &frames, nullptr);
  patience_ = kPatience;
  return {code, frames < 0 ? std::nullopt : std::optional(frames * PageSize())};
}

// It cannot change in WAL mode.
std::int64_t Connection::PageSize() {
  if (page_size_ == 0) page_size_ = Integer("PRAGMA page_size");
  return page_size_;
}

void Connection::DropCache() { sqlite3_db_release_memory(database_.getHandle()); }

std::int64_t Connection::DirtyBytes() {
  DropCache();
  int bytes = 0;
  int peak = 0;
  sqlite3_db_status(database_.getHandle(), SQLITE_DBSTATUS_CACHE_USED, &bytes, &peak, 0);
  return bytes;
}

Error Connection::Explain(const SQLite::Exception& error, std::string_view file) {
  const auto because = [&](Code code, std::string_view problem, std::string_view remedy) {
    return Error{code, Cat("the log ", file, " ", problem, " (", error.what(), "); ", remedy)};
  };
  if (std::string_view(error.what()) == "sealed by copy-log") {  // See migrations/sql/seal.sql.
    return because(Code::kStorage, "has moved to a server and is for reading only",
                   "give that server as --store");
  }
  switch (error.getErrorCode()) {
    case SQLITE_NOTADB:
      return because(Code::kCorruptLog, "is not a Paddock log",
                     "move it away or choose another state directory");
    case SQLITE_CORRUPT:
      return because(Code::kCorruptLog, "is damaged", "restore it from a backup");
    case SQLITE_ERROR:  // The statements are fixed, so the tables are not what they should be.
      return because(Code::kCorruptLog, "is damaged",
                     "run `paddock reindex`, or else restore it from a backup");
    case SQLITE_BUSY:
      return because(Code::kStorage, Cat("is held by ", LockHolder(file)),
                     "end that and try again");
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
    case SQLITE_PERM:
      return because(Code::kStorage, "cannot be written",
                     "check that it exists, the owner and mode of it and its directory, and that "
                     "the disk has free inodes");
    default:
      return because(Code::kStorage, "cannot be used", "check the disk and its free space");
  }
}

}  // namespace paddock::sqlite
