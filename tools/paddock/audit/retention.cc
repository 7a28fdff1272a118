#include "tools/paddock/audit/retention.h"

#include <paddock/text.h>

#include "events/src/base/codec.h"
#include "tools/paddock/audit/views.h"
#include "tools/paddock/display/times.h"
#include "tools/paddock/operations/selection.h"

namespace paddock::cli {
namespace {

std::string RemainsText(const Erased& erased) {
  std::string text;
  if (erased.stray_copies) {
    text +=
        "Stray copies of deleted text may remain in the log's file; `paddock compact` removes "
        "them.\n";
  }
  for (const std::string& warning : erased.warnings) {
    text += Cat("Warning: ", Printable(warning), '\n');
  }
  return text;
}

Output ErasedOutput(const Erased& erased) {
  return {Encode(Deletion{erased.deleted, erased.stray_copies, erased.warnings}),
          [erased] { return DeletedText(erased.deleted) + RemainsText(erased); }};
}

}  // namespace

Result<Output> EraseSession(const Audit& audit, const Arguments& arguments) {
  return audit.Erase(arguments.String("session"), arguments.by()).map(ErasedOutput);
}

Result<Output> EraseSelected(const Engine& engine, const Arguments& arguments) {
  if (!IsBulk(arguments)) return EraseSession(Audit(engine), arguments);
  const BulkDeletion done = TRY(Operator(engine).Erase(SelectionOf(arguments)));
  return BulkOutput(done.result, "deleted", ToJson(done), RemainsText(done.erased));
}

Result<Output> EraseIdleSessions(const Audit& audit, const Arguments& arguments) {
  const std::int64_t before = TRY(ParseTime(arguments.String("older_than"), NowMs()));
  return audit.EraseIdle(before, arguments.by()).map(ErasedOutput);
}

Result<Output> CompactLog(const Audit& audit, const Arguments& /*arguments*/) {
  const std::int64_t bytes = TRY(audit.Compact());
  return Say(Cat("Rewrote the log, which now takes ", bytes, " bytes."), Encode(Compacted{bytes}));
}

Result<Output> ReindexLog(const Audit& audit, const Arguments& /*arguments*/) {
  const std::vector<std::string> repaired = TRY(audit.Reindex());
  return Say(repaired.empty()
                 ? "The indexes match the events."
                 : Cat("Repaired what is derived from the events of ", Join(repaired), '.'),
             Encode(Reindexed{repaired}));
}

}  // namespace paddock::cli
