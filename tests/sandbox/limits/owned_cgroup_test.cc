// Real cgroups of each version, beneath the test's own. None of this needs a controller.
#include <csignal>
#include <optional>

#include "sandbox/src/limits/cgroupfs.h"
#include "sandbox/src/spawn/spawn.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

using testing::IsEmpty;

class OwnedCgroupTest : public testing::TestWithParam<CgroupVersion> {
 protected:
  void SetUp() override {
    // No version 1 hierarchy has the second, so it is looked for in version 2.
    const auto own = CgroupsOf("self", {GetParam() == CgroupVersion::kV1 ? "pids" : "none"});
    if (!own || own->front().version != GetParam()) GTEST_SKIP() << "not mounted";
    auto parent = OwnedCgroup::Make(own->front().path);
    if (!parent) GTEST_SKIP() << parent.error().message;
    made = *std::move(parent);
  }

  void TearDown() override {
    if (made) {
      EXPECT_TRUE(Eventually([this] { return made->Remove(); }));
    }
  }

  const fs::path& parent() const { return made->path(); }

  static Child SleepIn(const OwnedCgroup& cgroup) {
    const Fd entry = Must(cgroup.OpenEntry(GetParam()));
    Child child = Must(Spawn({.argv = {"/bin/sh", "-c", "echo 0; exec /bin/sleep 60"},
                              .descriptors = {-1, entry.get()}}));
    EXPECT_TRUE(Eventually([&] { return !Get(cgroup.path() / "cgroup.procs").empty(); }));
    return child;
  }

  std::optional<OwnedCgroup> made;
};

TEST_P(OwnedCgroupTest, RemovalKillsWhatIsLeftAlsoFurtherDown) {
  const OwnedCgroup cgroup = Must(OwnedCgroup::Make(parent()));
  Child direct = SleepIn(cgroup);
  Child nested = SleepIn(Must(OwnedCgroup::Make(cgroup.path())));

  EXPECT_TRUE(Eventually([&] { return cgroup.Remove(); }));

  EXPECT_FALSE(exists(cgroup.path()));
  EXPECT_EQ(direct.Wait(), 128 + SIGKILL);
  EXPECT_EQ(nested.Wait(), 128 + SIGKILL);
}

TEST_P(OwnedCgroupTest, OnlyACallsCgroupWithoutAnOwnerIsAbandoned) {
  const OwnedCgroup live = Must(OwnedCgroup::Make(parent()));
  const fs::path dead = Must(OwnedCgroup::Make(parent())).path();
  fs::create_directory(parent() / "somebody-elses");

  const auto abandoned = OwnedCgroup::Abandoned(parent());

  ASSERT_EQ(abandoned.size(), 1U);
  EXPECT_EQ(abandoned[0].path(), dead);
  EXPECT_THAT(OwnedCgroup::Abandoned(parent()), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Kernel, OwnedCgroupTest,
                         testing::Values(CgroupVersion::kV1, CgroupVersion::kV2),
                         [](const auto& test) { return test.index == 0 ? "V1" : "V2"; });

}  // namespace
}  // namespace paddock
