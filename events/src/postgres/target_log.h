// A log as `copy-log` fills it. It writes to the tables themselves, which only their owner may.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "events/src/log/copy.h"
#include "events/src/postgres/connection.h"

namespace paddock::postgres {

// Not thread-safe, though several may fill one log from one source at once.
class TargetLog {
 public:
  enum class Part { kSessions, kEvents, kTags };

  // How many events it holds, and the highest of the others.
  struct Reached {
    std::int64_t events = 0;
    std::int64_t session = 0;
    std::int64_t position = 0;
    std::int64_t tagged_session = 0;
  };

  // Changes nothing.
  [[nodiscard]] static Result<TargetLog> Connect(const std::string& url);

  // Makes the log if there is none, shuts every engine out of it, and gives it `salt` and a new id.
  // It must be empty, and either open or closed for the same salt.
  [[nodiscard]] Status Close(const std::string& salt);
  // Ties the log to the one source that has `token`. Returns whether it is still closed.
  [[nodiscard]] Result<bool> Bind(const std::string& token);
  [[nodiscard]] Result<Reached> FindResumePoint();

  // `row` has the columns that SourceLog gives, and for a tag also `whole`. Rows are sent in
  // batches and in order, and one that is there already is passed over.
  [[nodiscard]] Status Add(Part part, std::initializer_list<std::string_view> row);

  // If it holds exactly so much, appends one event to the store's chain and lets engines in.
  [[nodiscard]] Status Open(const LogSize& expected, const std::string& type,
                            const std::string& data);

  const std::string& id() const { return id_; }  // Empty if there is no log.
  const std::string& shown() const { return shown_; }

 private:
  Result<ResultRows> Run(const std::vector<SqlStatement>& statements);
  // Begins a transaction that has the log to itself, and returns whether the log is closed.
  Result<bool> Begin();
  Status BeginWhileClosed();
  Status Commit(std::vector<SqlStatement> statements);
  Status Flush();
  tl::unexpected<Error> Occupied() const;

  std::unique_ptr<Haste> haste_ = std::make_unique<Haste>();
  std::unique_ptr<ServerConnection> connection_;
  std::string shown_;
  std::string id_;
  Part part_ = Part::kSessions;
  std::vector<std::string> columns_;  // Of the batch, each an array that lacks its closing brace.
  size_t rows_ = 0;
  size_t bytes_ = 0;
};

}  // namespace paddock::postgres
