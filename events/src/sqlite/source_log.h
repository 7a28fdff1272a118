// A log as `copy-log` takes it: sealed, and then read row by row.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "events/src/log/copy.h"
#include "events/src/sqlite/connection.h"

namespace paddock::sqlite {

struct LogSeal {
  std::string target_id;
  std::string target_shown;
  std::string token;  // Tells this file from a backup of it that was sealed apart.
};

// Not thread-safe.
class SourceLog {
 public:
  using RowVisitor = std::function<Status(const Rows& row)>;

  [[nodiscard]] static Result<SourceLog> Open(const fs::path& directory);

  [[nodiscard]] Result<std::string> Salt();
  [[nodiscard]] Result<std::optional<LogSeal>> ReadSeal();
  // Runs `check` on the log as it is now.
  [[nodiscard]] Status Inspect(const std::function<Status(const Snapshot&)>& check);
  // Ends all writing for good, if `check` agrees. Returns the seal, which may be an earlier one.
  [[nodiscard]] Result<LogSeal> Seal(const LogSeal& seal,
                                     const std::function<Status(const Snapshot&)>& check);

  // These leave out the sessions that are deleted or half imported.
  [[nodiscard]] Result<LogSize> Measure();
  // Rows of (id, name, state), in the order of id.
  [[nodiscard]] Status ScanSessions(std::int64_t after_id, const RowVisitor& visit);
  // Rows of (position, session, seq, time, type, data, hash), in the order of position.
  [[nodiscard]] Status ScanEvents(std::int64_t after_position, const RowVisitor& visit);
  // Rows of (session, tag, seq), in the order of session.
  [[nodiscard]] Status ScanTags(std::int64_t from_session, const RowVisitor& visit);

  const std::string& file() const { return file_; }

 private:
  Status Scan(std::string_view sql, std::int64_t from, const RowVisitor& visit);
  Status Check(const std::function<Status(const Snapshot&)>& check);

  fs::path directory_;
  std::string file_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace paddock::sqlite
