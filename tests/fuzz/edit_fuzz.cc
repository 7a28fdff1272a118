// A patch and its diff. The input is a file, old_string and new_string, with "|" between them.
#include "engine/src/files/diff.h"
#include "engine/src/files/edit.h"
#include "events/src/base/strings.h"
#include "tests/fuzz/fuzz.h"

namespace paddock {
namespace {

std::string ReplacedNaively(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

FUZZ_TARGET(edit, input) {
  const std::vector<std::string_view> parts = Split(input, '|');
  if (parts.size() != 3) return;
  const std::string before(parts[0]);
  const FilePatch patch{std::string(parts[1]), std::string(parts[2]), true};
  const Result<Edited> after = Patched(before, patch);
  if (!after) return;
  FUZZ_CHECK(DiffHunks(before, after->bytes).empty() == (before == after->bytes));

  // Line endings aside, a patch is a plain replacement. A lone "\r" could come to join a "\n".
  const auto with_lf = [](const std::string& text) { return ReplacedNaively(text, "\r\n", "\n"); };
  if (Contains(Cat(with_lf(before), patch.old_string, patch.new_string), '\r')) return;
  FUZZ_CHECK(with_lf(after->bytes) ==
             ReplacedNaively(with_lf(before), patch.old_string, patch.new_string));
  FUZZ_CHECK(Contains(before, '\r') || !Contains(after->bytes, '\r'));
}

}  // namespace
}  // namespace paddock
