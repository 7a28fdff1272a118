#include "sandbox/src/limits/hierarchy.h"

#include "tests/support/testing.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using enum CgroupVersion;

constexpr std::string_view kUnifiedMount =
    "20 1 0:20 / /proc rw - proc proc rw\n"
    "30 1 0:26 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n";

TEST(LocateCgroups, VersionTwoHasOnePlaceForEverything) {
  EXPECT_THAT(
      Must(LocateCgroups("0::/system.slice/a:b.service\n", kUnifiedMount, {"pids", "cpu"})),
      ElementsAre(CgroupPlace{"/sys/fs/cgroup/system.slice/a:b.service", kV2, {"pids", "cpu"}}));
  EXPECT_EQ(Must(LocateCgroups("0::/", kUnifiedMount, {"cpu"}))[0].path, "/sys/fs/cgroup");
}

TEST(LocateCgroups, AHybridTakesEachControllerFromWhereItIs) {
  const auto places = LocateCgroups("3:cpuset:/x\n2:cpu,cpuacct:/a\n1:memory:/b\n0::/c\n",
                                    "1 0 0:1 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
                                    "2 0 0:2 / /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                                    "3 0 0:3 / /cg/my\\040memory rw - cgroup none rw,memory\n"
                                    "4 0 0:4 / /cg/unified rw - cgroup2 cgroup2 rw\n",
                                    {"memory", "pids", "cpu"});

  EXPECT_THAT(Must(places), ElementsAre(CgroupPlace{"/cg/my memory/b", kV1, {"memory"}},
                                        CgroupPlace{"/cg/unified/c", kV2, {"pids"}},
                                        CgroupPlace{"/cg/cpu/a", kV1, {"cpu"}}));
}

TEST(LocateCgroups, AContainerSeesOnlyItsOwnPart) {
  const std::string_view mounts = "1 0 0:1 /box/1 /cg/pids rw - cgroup cgroup rw,pids\n";

  EXPECT_EQ(Must(LocateCgroups("1:pids:/box/1/app", mounts, {"pids"}))[0].path, "/cg/pids/app");
  EXPECT_THAT(LocateCgroups("1:pids:/box/12", mounts, {"pids"}),
              FailsWith(Code::kSandboxUnavailable, "pids controller"));
  EXPECT_FALSE(LocateCgroups("0::/../elsewhere", kUnifiedMount, {"pids"}));
  EXPECT_FALSE(LocateCgroups("", "", {"pids"}));
}

TEST(CgroupSettings, SwapMustBeClosedOnlyWhereThereIsSome) {
  const CgroupPlace place{"/cg", kV2, {"memory"}};
  const ResourceLimits limits{.memory_mb = 1, .tasks = 5};

  EXPECT_THAT(CgroupSettings(place, limits, /*swap=*/true),
              ElementsAre(CgroupSetting{"memory.max", "1048576", false},
                          CgroupSetting{"memory.swap.max", "0", false}));
  EXPECT_TRUE(CgroupSettings(place, limits, /*swap=*/false).back().optional);
}

}  // namespace
}  // namespace paddock
