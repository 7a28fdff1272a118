// A suite runs on PostgreSQL when tests/postgres/with_postgres.py runs it, and else on SQLite.
#pragma once

#include <string>
#include <vector>

namespace paddock {

// An empty database of the test's own. Without a server there is none, and its URL is empty.
class TestDatabase {
 public:
  TestDatabase();
  TestDatabase(const TestDatabase&) = delete;
  TestDatabase& operator=(const TestDatabase&) = delete;
  ~TestDatabase();

  const std::string& url() const { return url_; }
  // Runs one statement as the superuser, and gives the first column of each row. Errors throw.
  std::vector<std::string> Sql(const std::string& statement) const;

 private:
  std::string name_;
  std::string url_;
};

bool OnPostgres();

}  // namespace paddock

#define ONLY_ON_SQLITE() \
  if (::paddock::OnPostgres()) GTEST_SKIP() << "it is about SQLite's files"
