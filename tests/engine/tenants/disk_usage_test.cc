#include "engine/src/files/disk_usage.h"

#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/stat.h>

#include "events/src/base/fd.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

class DiskUsage : public testing::Test {
 protected:
  // Of bytes that no filesystem compresses much.
  static std::string Megabyte() {
    std::string bytes(1 << 20, '\0');
    std::uint32_t state = 1;
    for (char& byte : bytes) byte = static_cast<char>((state = (state * 1664525) + 1) >> 24U);
    return bytes;
  }

  static std::int64_t Megabytes(std::vector<fs::path> roots) {
    return MeasureDiskUsage(std::move(roots)) >> 20;
  }

  TempDir root;
  fs::path inside = root.Make("inside");
  fs::path outside = root.Make("outside");
};

TEST_F(DiskUsage, EachFileCountsOnceAndByWhatItTakes) {
  Put(inside / "a/b/file", Megabyte());
  Put(outside / "file", Megabyte());
  fs::create_hard_link(inside / "a/b/file", inside / "again");
  fs::create_directory_symlink(outside, inside / "link");
  Put(inside / "sparse", "");
  fs::resize_file(inside / "sparse", 1 << 30);

  EXPECT_EQ(Megabytes({inside / "a", inside, inside, root.path() / "missing"}), 1);
  EXPECT_EQ(Megabytes({inside / "link"}), 0);
  EXPECT_EQ(Megabytes({inside, outside}), 2);
}

TEST_F(DiskUsage, NoDepthHidesAFile) {
  const std::string name(100, 'd');
  Fd level(::open(inside.c_str(), O_PATH | O_CLOEXEC));
  for (int depth = 0; depth < 100; ++depth) {
    const fs::path here = Cat("/proc/self/fd/", level.get());
    if (depth >= 98) Put(here / "a/file", Megabyte());
    fs::create_directory(here / name);
    if (depth >= 98) Put(here / "z/file", Megabyte());
    level = Fd(::openat(level.get(), name.c_str(), O_PATH | O_CLOEXEC));
  }
  const std::int64_t directories = 100 * MeasureDiskUsage({outside});

  EXPECT_EQ((MeasureDiskUsage({inside}) - directories) >> 20, 4);
}

TEST_F(DiskUsage, ADirectoryThatItsOwnerClosedCountsAndStaysClosed) {
  const uid_t user = ::geteuid() == 0 ? 65534 : ::geteuid();  // Nothing is closed to root.
  Put(inside / "closed/unlisted/file", Megabyte());
  fs::permissions(root.path(), fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add);
  for (const auto& [name, mode] : {std::pair("closed/unlisted", 0300), std::pair("closed", 0)}) {
    ASSERT_EQ(::chown((inside / name).c_str(), user, -1), 0);
    ASSERT_EQ(::chmod((inside / name).c_str(), mode), 0);
  }

  const auto before = static_cast<uid_t>(::setfsuid(user));
  const Fd opened(::open((inside / "closed").c_str(), O_RDONLY | O_CLOEXEC));
  const std::int64_t used = Megabytes({inside});
  ::setfsuid(before);

  EXPECT_FALSE(opened);
  EXPECT_EQ(used, 1);
  EXPECT_EQ(fs::status(inside / "closed").permissions(), fs::perms::none);
}

}  // namespace
}  // namespace paddock
