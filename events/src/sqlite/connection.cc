#include "events/src/sqlite/connection.h"

#include <sqlite3.h>

#include <thread>

#include "events/src/base/strings.h"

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

Connection::Connection(const std::string& name, int flags)
    : database_(name, flags | SQLITE_OPEN_NOMUTEX) {
  sqlite3_busy_handler(database_.getHandle(), &Connection::OnBusy, this);
  sqlite3_db_config(database_.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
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
  if (attempts == 0) self.busy_since_ = now;
  if (now - self.busy_since_ > self.patience_) return 0;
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

Error Connection::Explain(const SQLite::Exception& error, std::string_view file) {
  const auto because = [&](Code code, std::string_view problem, std::string_view remedy) {
    return Error{code, Cat("the log ", file, " ", problem, " (", error.what(), "); ", remedy)};
  };
  switch (error.getErrorCode()) {
    case SQLITE_NOTADB:
      return because(Code::kCorruptLog, "is not a Paddock log",
                     "move it away or choose another state directory");
    case SQLITE_CORRUPT:
    case SQLITE_ERROR:  // The statements are fixed, so the tables are not what they should be.
      return because(Code::kCorruptLog, "is damaged", "restore it from a backup");
    case SQLITE_BUSY:
      return because(Code::kStorage, "is held by another program", "end that and try again");
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
    case SQLITE_PERM:
      return because(Code::kStorage, "cannot be written",
                     "check that it exists, and the owner and mode of it and its directory");
    default:
      return because(Code::kStorage, "cannot be used", "check the disk and its free space");
  }
}

}  // namespace paddock::sqlite
