#include "engine/src/sessions/reindex.h"

#include <set>
#include <utility>

#include "engine/src/model/tag_check.h"
#include "engine/src/runtime/progress_meter.h"

namespace paddock {
namespace {

Result<bool> HasSoundTags(const SessionView& log) {
  TagSum derived;
  TagSum stored;
  TRY(DeriveTags(log, derived.Adder()));
  TRY(ScanDerivedTags(log, stored.Adder()));
  return derived == stored;
}

Status RepairTags(Writer& writer, const std::string& session) {
  const SessionView log(writer, session);
  std::set<std::pair<std::string, std::int64_t>> missing;
  std::vector<TagRow> stray;
  TRY(DeriveTags(log, [&](const TagRow& row) {
    missing.emplace(row.tag, row.seq);
    return Status();
  }));
  TRY(ScanDerivedTags(log, [&](const TagRow& row) {
    if (missing.erase({row.tag, row.seq}) == 0) stray.push_back(row);
    return Status();
  }));
  for (const TagRow& row : stray) TRY(writer.Untag(session, row));
  for (const auto& [tag, seq] : missing) TRY(writer.Tag(session, {tag, seq}));
  return {};
}

// Returns whether there was anything to repair. A sound session holds up no writer.
Result<bool> ReindexSession(Log& log, const std::string& session) {
  const bool sound = TRY(log.Read(
      [&](const Snapshot& snapshot) { return HasSoundTags(SessionView(snapshot, session)); }));
  if (sound) return false;
  TRY(log.Write({{session}}, [&](Writer& writer) { return RepairTags(writer, session); }));
  return true;
}

}  // namespace

Result<std::vector<std::string>> Reindex(Log& log, const Progress& progress) {
  const bool storage_mended = TRY(log.store().and_then(&Store::RepairStorage));
  std::vector<std::string> sessions = TRY(log.Read([](const Snapshot& now) { return now.List(); }));
  sessions.emplace(sessions.begin(), kStoreChain);
  ProgressMeter meter(progress);
  meter.Expect(std::ssize(sessions));
  std::vector<std::string> repaired;
  for (const std::string& session : sessions) {
    meter.Advance();
    const Result<bool> mended = ReindexSession(log, session);
    if (!mended && mended.error().code == Code::kNotFound) continue;  // Deleted meanwhile.
    TRY(mended);
    if (*mended || (storage_mended && session == kStoreChain)) repaired.push_back(session);
  }
  return repaired;
}

}  // namespace paddock
