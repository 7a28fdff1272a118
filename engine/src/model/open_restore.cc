#include "engine/src/model/open_restore.h"

namespace paddock {

Result<OpenRestore> LoadOpenRestore(const SessionView& log, const SessionPolicy& session) {
  if (session.header.value.history.empty()) return std::nullopt;
  const std::optional<Event> start =
      TRY(log.Last({.type = record::SessionRestore::kType, .from = session.header.seq}));
  if (!start) return std::nullopt;
  const std::optional<Event> end =
      TRY(log.Last({.type = record::SessionRestored::kType, .from = start->seq}));
  if (end) return std::nullopt;
  auto restore = TRY(ReadRecord<record::SessionRestore>(*start));
  return OpenRestore({start->seq, start->time, std::move(restore)});
}

Result<bool> IsBeingRestored(const SessionView& log) {
  const std::optional<Event> any = TRY(log.Last({.type = record::SessionRestore::kType}));
  if (!any) return false;
  const SessionPolicy session = TRY(LoadHeaderAndLock(log));
  const OpenRestore open = TRY(LoadOpenRestore(log, session));
  return open && log.snapshot().IsPresent(open->value.engine);
}

}  // namespace paddock
