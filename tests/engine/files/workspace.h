// A workspace under workspace-write, for the file tools to work in.
#pragma once

#include "engine/src/files/files.h"
#include "tests/support/testing.h"

namespace paddock {

class ToolWorkspace : public ::testing::Test {
 protected:
  TempDir root;
  fs::path ws = root.Make("ws");
  fs::path out = root.Make("out");
  fs::path file = ws / "f";
  FileContext context{.confinement = {.mode = Mode::kWorkspaceWrite,
                                      .workspace = ws,
                                      .scratch = root.Make("scratch"),
                                      .writable = {ws},
                                      .readable = {ws}},
                      .state = root.Make("state"),
                      .output_chars = 50000};
};

inline FileReport ApplyChange(const FileChange& change, const FileContext& context) {
  return ApplyChanges({change}, context);
}

// Matches a FileReport with `code` whose notes hold `words`.
MATCHER_P2(Reports, code, words, Cat("reports ", code, ", saying \"", words, "\"")) {
  *result_listener << (arg.code ? Name(*arg.code) : "ok") << ": " << arg.notes;
  return arg.code == code && arg.notes.find(words) != std::string::npos;
}

}  // namespace paddock
