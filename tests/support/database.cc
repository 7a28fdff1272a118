#include "tests/support/database.h"

#include <cstdlib>
#include <tuple>

#include "events/src/base/crypto.h"
#include "events/src/postgres/connection.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

const char* ServerUrl() { return std::getenv("PADDOCK_TEST_POSTGRES"); }

Result<std::vector<std::string>> RunSqlAt(const std::string& url, const std::string& sql) {
  postgres::Haste haste;
  const postgres::ServerAddress address = TRY(postgres::ServerAddress::Parse(url));
  const auto connection = TRY(postgres::ServerConnection::Open(address, true, haste));
  const postgres::SqlStatement statement{sql};
  const postgres::TripResults results =
      TRY(connection->Run({&statement, 1}, std::chrono::minutes(1)));
  std::vector<std::string> rows(results.front().size());
  for (int row = 0; row < std::ssize(rows); ++row) rows[row] = results.front().Text(row, 0);
  return rows;
}

}  // namespace

bool OnPostgres() { return ServerUrl() != nullptr; }

TestDatabase::TestDatabase() {
  if (!OnPostgres()) return;
  const std::string server = ServerUrl();
  name_ = Cat("log_", RandomHex(6));
  url_ = Cat(server.substr(0, server.rfind('/') + 1), name_);
  Must(RunSqlAt(server, Cat("CREATE DATABASE ", name_)));
}

TestDatabase::~TestDatabase() {
  if (OnPostgres()) std::ignore = RunSqlAt(ServerUrl(), Cat("DROP DATABASE ", name_, " (FORCE)"));
}

std::vector<std::string> TestDatabase::Sql(const std::string& statement) const {
  return Must(RunSqlAt(url_, statement));
}

}  // namespace paddock
