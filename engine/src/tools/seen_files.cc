#include "engine/src/tools/seen_files.h"

#include "engine/src/model/tags.h"
#include "engine/src/runtime/log.h"

namespace paddock {
namespace {

std::pair<const std::string, std::string> Salted(const Log& log, const FileVersion& version) {
  const std::string& path = version.path.native();
  return {log.Digest({"file", path}), log.Digest({"version", path, version.digest})};
}

}  // namespace

std::map<std::string, std::string> SeenFiles::ToLog(
    const std::vector<FileVersion>& versions) const {
  std::map<std::string, std::string> logged;
  for (const FileVersion& version : versions) logged.insert(Salted(*log, version));
  return logged;
}

Result<Freshness> SeenFiles::Compare(const FileVersion& version) const {
  const auto present = Salted(*log, version);
  const std::optional<Event> last = TRY(log->Peek([&](const Snapshot& snapshot) {
    return SessionView(snapshot, session).Last({.tag = SeenTag(present.first)});
  }));
  if (!last) return Freshness::kUnseen;
  const auto end = TRY(ReadRecord<record::ToolResult>(*last));
  return Contains(end.report.seen, present) ? Freshness::kSame : Freshness::kChanged;
}

}  // namespace paddock
