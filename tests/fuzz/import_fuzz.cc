// The readers of an export and of a DeepSeek Harness log, plain or zstd.
#include <algorithm>

#include <paddock/json.h>

#include "engine/src/audit/replay/narrator.h"
#include "engine/src/transfer/log_file.h"
#include "events/src/base/fail.h"
#include "events/src/base/fields.h"
#include "events/src/base/strings.h"
#include "events/src/base/utf8.h"
#include "tests/fuzz/fuzz.h"

namespace paddock {
namespace {

// The events in `bytes`, which arrive `piece` at a time, as an export.
Result<std::string> Reexported(std::string_view bytes, size_t piece) {
  LineReader lines([&](char* buffer, size_t size) -> Result<size_t> {
    const size_t count = bytes.copy(buffer, std::min(size, piece));
    bytes.remove_prefix(count);
    return count;
  });
  std::string exported;
  Fields fields;
  Narrator narrator;
  const auto take = [&](const Event& event) {
    FUZZ_CHECK(fields.Read(event.data));
    if (const auto entry = narrator.Tell(event)) FUZZ_CHECK(!Contains(entry->text, '\n'));
    exported += ToJson(event) + "\n";
    return Status();
  };
  TRY(ReadLogFile(lines, "id", LogContent::kFull, take));
  return exported;
}

FUZZ_TARGET(import, input) {
  const Result<std::string> exported = Reexported(input, input.size());
  if (!exported) {
    const Error& error = exported.error();
    FUZZ_CHECK(error.code == Code::kCorruptLog || error.code == Code::kUnsupportedVersion);
    FUZZ_CHECK(IsUtf8(error.message));
    return FUZZ_CHECK(error.message.starts_with("line ") || error.message.ends_with("no events"));
  }
  FUZZ_CHECK(Reexported(input, 1 + (input.size() / 7)) == *exported);
  // Whatever is imported can be exported and imported again.
  FUZZ_CHECK(Reexported(*exported, exported->size()) == *exported);
}

}  // namespace
}  // namespace paddock
