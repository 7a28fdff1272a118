#include <random>

#include "sandbox/launcher/protocol.h"
#include "sandbox/src/backends/bwrap.h"
#include "sandbox/src/backends/layout.h"
#include "sandbox/src/backends/seatbelt.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

using testing::HasSubstr;
using testing::Not;

std::vector<Rule> TypicalRules() {
  return {{"/", Access::kRead},         {"/dev", Access::kHidden},
          {"/dev/dri", Access::kWrite}, {"/home/.netrc", Access::kHidden, Rule::Type::kFile},
          {"/state", Access::kHidden},  {"/state/scratch", Access::kWrite},
          {"/work", Access::kWrite},    {"/work/\"hooks\\", Access::kRead}};
}

TEST(BwrapOptions, MountParentsFirstAndSealWhatWasMadeUp) {
  EXPECT_EQ(Join(BwrapOptions(TypicalRules()), " "),
            "--unshare-pid --unshare-ipc --ro-bind / / --proc /proc --dev /dev "
            "--dev-bind /dev/dri /dev/dri --ro-bind /dev/null /home/.netrc --tmpfs /state "
            "--bind /state/scratch /state/scratch --bind /work /work "
            "--ro-bind /work/\"hooks\\ /work/\"hooks\\ --remount-ro /dev --remount-ro /state");
}

TEST(SeatbeltProfile, PutsDeeperRulesLaterAndQuotesPaths) {
  const std::string profile = SeatbeltProfile(TypicalRules(), Network::kOff);

  EXPECT_THAT(profile, HasSubstr(R"((deny file-write* (subpath "/work/\"hooks\\")))"));
  EXPECT_LT(profile.find(R"((deny file-read-data (subpath "/state")))"),
            profile.find(R"((allow file-read-data (subpath "/state/scratch")))"));
  EXPECT_THAT(profile, HasSubstr("(deny network-outbound)"));
  EXPECT_THAT(SeatbeltProfile(TypicalRules(), Network::kHost), Not(HasSubstr("network")));
}

TEST(Layout, AgreesWithThePolicyOnRandomLists) {
  const TempDir root;
  std::vector<fs::path> paths{root.path()};
  for (size_t parent = 0; paths.size() < 40; ++parent) {
    for (const char* name : {"a", "a-b", "ab"}) paths.push_back(root.Make(paths[parent] / name));
  }
  std::mt19937 random(11);
  const auto some = [&] {
    std::vector<fs::path> chosen;
    std::ranges::sample(paths, std::back_inserter(chosen), random() % 6, random);
    return chosen;
  };
  for (int round = 0; round < 200; ++round) {
    Confinement confinement{.mode = Mode::kWorkspaceWrite, .workspace = root.path()};
    for (auto* list :
         {&confinement.writable, &confinement.protect, &confinement.hide, &confinement.readable}) {
      *list = some();
    }
    const std::vector<Rule> rules = Must(LayOut(confinement)).rules;
    const std::vector<Rule> pinned = Must(Must(LayOut(confinement)).pinned);
    for (const fs::path& path : paths) {
      ASSERT_EQ(RuleAt(rules, path.native()).access, AccessAt(confinement, path)) << path;
      ASSERT_EQ(RuleAt(pinned, path.native()).access, AccessAt(confinement, path)) << path;
    }
  }
}

TEST(LauncherProtocol, APlanSurvivesEncodingAndNoPartOfOneDecodes) {
  const std::string bytes = launcher::Encoded(
      launcher::Plan{.workspace = "/a", .rules = TypicalRules(), .attached = true});

  launcher::Plan plan;
  for (size_t size = 0; size <= bytes.size(); ++size) {
    std::string_view part(bytes.data(), size);
    ASSERT_EQ(launcher::Decode(part, plan), size == bytes.size());
  }
  EXPECT_EQ(plan.workspace, "/a");
  EXPECT_EQ(plan.rules.back().path, TypicalRules().back().path);
  EXPECT_TRUE(plan.attached);
}

}  // namespace
}  // namespace paddock
