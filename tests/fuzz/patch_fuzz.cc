// The parser of apply_patch, and its hunks. The input is a file, a "|" and a patch.
#include "engine/src/files/edit.h"
#include "engine/src/files/patch_format.h"
#include "engine/src/files/revision.h"
#include "tests/fuzz/fuzz.h"

namespace paddock {
namespace {

void CheckHunks(std::string_view file, const std::vector<Hunk>& hunks) {
  const Result<Edited> edited = WithHunks(file, hunks);
  if (!edited || !file.ends_with('\n')) return;
  std::ptrdiff_t lines = std::ranges::count(file, '\n');
  for (const Hunk& hunk : hunks) {
    for (const std::string& line : hunk.lines) {
      if (line.starts_with('+')) ++lines;
      if (line.starts_with('-')) --lines;
    }
  }
  FUZZ_CHECK(std::ranges::count(edited->bytes, '\n') == lines);
  FUZZ_CHECK(!file.starts_with(kByteOrderMark) || edited->bytes.starts_with(kByteOrderMark));
}

FUZZ_TARGET(patch, input) {
  const std::string_view file = input.substr(0, input.find('|'));
  const std::string_view patch = input.substr(std::min(input.size(), file.size() + 1));
  const std::vector<std::string> named = PathsInPatch(patch);
  const Result<FileChanges> changes = ParsePatch(patch);
  if (!changes) {
    FUZZ_CHECK(changes.error().message.starts_with("line ") ||
               changes.error().code == Code::kLimitReached);
    return;
  }
  // The gate and the audit go by `named`, so the tool must touch exactly those.
  const auto path_of = [](const PathIntent& intent) { return intent.path.native(); };
  FUZZ_CHECK(std::ranges::equal(named, IntentsOf(*changes), {}, {}, path_of));
  for (const FileChange& change : *changes) {
    if (const auto* update = std::get_if<FileUpdate>(&change.edit)) CheckHunks(file, update->hunks);
  }
}

}  // namespace
}  // namespace paddock
