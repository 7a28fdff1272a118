#include "events/src/log/copy.h"

#include <algorithm>
#include <array>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"
#include "events/src/postgres/target_log.h"
#include "events/src/postgres/values.h"
#include "events/src/sqlite/source_log.h"

namespace paddock {
namespace {

using postgres::TargetLog;
using sqlite::SourceLog;

// Whatever would stop the copy is better found while the source can still be used.
Status RehearseCopy(SourceLog& source, const CopyOptions& options) {
  TRY(source.Inspect(options.may_seal));
  return source.ScanEvents(0, [&](const sqlite::Rows& event) -> Status {
    if (std::ranges::all_of(std::array{event.Text(4), event.Text(5), event.Text(6)},
                            postgres::IsText)) {
      return {};
    }
    return Fail(Code::kCorruptLog, "an event of the log ", source.file(),
                " is not text, so nothing was moved; `paddock verify` names its session, and "
                "`paddock session delete` erases that");
  });
}

Result<sqlite::LogSeal> SealFor(SourceLog& source, TargetLog& target, const CopyOptions& options) {
  const std::optional<sqlite::LogSeal> earlier = TRY(source.ReadSeal());
  if (earlier) return *earlier;
  TRY(RehearseCopy(source, options));
  const std::string salt = TRY(source.Salt());
  TRY(target.Close(salt));
  return source.Seal({target.id(), target.shown(), RandomHex(16)}, options.may_seal);
}

Status CopyRows(SourceLog& source, TargetLog& target, const LogSize& size,
                const CopyOptions& options) {
  using Part = TargetLog::Part;
  const TargetLog::Reached reached = TRY(target.FindResumePoint());
  TRY(source.ScanSessions(reached.session, [&](const sqlite::Rows& row) {
    return target.Add(Part::kSessions, {row.Text(0), row.Text(1), row.Text(2)});
  }));
  std::int64_t done = reached.events;
  TRY(source.ScanEvents(reached.position, [&](const sqlite::Rows& row) {
    if (options.progress && ++done % 256 == 0) options.progress(done, size.events);
    return target.Add(Part::kEvents, {row.Text(0), row.Text(1), row.Text(2), row.Text(3),
                                      row.Text(4), row.Text(5), row.Text(6)});
  }));
  return source.ScanTags(reached.tagged_session, [&](const sqlite::Rows& row) {
    const std::string_view tag = row.Text(1);
    const std::string key = postgres::TagKey(tag);
    return target.Add(Part::kTags, {row.Text(0), key, row.Text(2), key == tag ? "" : Base64(tag)});
  });
}

}  // namespace

Result<LogSize> CopyLogToServer(const fs::path& directory, const std::string& url,
                                const CopyOptions& options) {
  SourceLog source = TRY(SourceLog::Open(directory));
  TargetLog target = TRY(TargetLog::Connect(url));
  const sqlite::LogSeal seal = TRY(SealFor(source, target, options));
  if (seal.target_id != target.id()) {
    return Fail(Code::kAlreadyExists, "the log ", source.file(), " was sealed for the copy in ",
                seal.target_shown, ", and ", target.shown(),
                " does not hold that copy; if it is lost, docs/fleet.md says how to start over");
  }
  const LogSize size = TRY(source.Measure());
  const bool unfinished = TRY(target.Bind(seal.token));
  if (!unfinished) return size;

  TRY(CopyRows(source, target, size, options));
  TRY(target.Open(size, options.last_type, options.last_data));
  return size;
}

}  // namespace paddock
