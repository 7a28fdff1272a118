// A search's glob, and the output of its command. The glob is the input's first line.
#include "engine/src/files/files.h"
#include "events/src/base/strings.h"
#include "events/src/base/utf8.h"
#include "tests/fuzz/fuzz.h"

namespace paddock {
namespace {

FUZZ_TARGET(search, input) {
  const std::string_view glob = input.substr(0, input.find('\n'));
  // Seeds are text, with "|" for the NUL that ends a path.
  std::string output = Cat("/ws|", ToUtf8(input.substr(glob.size())));
  std::ranges::replace(output, '|', '\0');
  const FileContext context{
      .confinement = {.workspace = "/ws", .hide = {"/ws/keys"}, .readable = {"/ws"}},
      .output_chars = 200};

  for (const SearchRequest& request :
       {SearchRequest{.pattern = "", .glob = std::string(glob), .context = 1},
        SearchRequest{.glob = std::string(glob)}}) {
    const FileReport report =
        ReportSearch(request, context, {.exit_code = 0, .stdout_text = output});

    FUZZ_CHECK(IsUtf8(report.content) && report.content.size() <= context.output_chars);
    for (const std::string_view line : Split(report.content, '\n')) {
      FUZZ_CHECK(!line.starts_with("keys/"));
    }
  }
}

}  // namespace
}  // namespace paddock
