#include "tests/fuzz/fuzz.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

TEST(FuzzTargets, HoldForTheirSeedsWholeAndCutShort) {
  constexpr size_t kCutsPerSeed = 40;
  for (const auto& [name, target] : fuzz::Targets()) {
    const fs::path corpus = fs::path(PADDOCK_CORPUS) / name;
    ASSERT_TRUE(fs::is_directory(corpus)) << name << " has no seeds";
    for (const fs::path& file : fs::directory_iterator(corpus)) {
      const std::string seed = Get(file);
      for (size_t cut = 0; cut <= seed.size(); cut += 1 + (seed.size() / kCutsPerSeed)) {
        const std::string input = seed.substr(0, seed.size() - cut);
        EXPECT_NO_THROW(target(input)) << file << " cut to " << input.size() << " bytes";
      }
    }
  }
}

}  // namespace
}  // namespace paddock
