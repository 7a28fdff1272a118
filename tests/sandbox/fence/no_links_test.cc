#include "sandbox/src/policy/no_links.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "tests/sandbox/fence/world.h"

namespace paddock {
namespace {

// The inode that was opened, or the error.
std::string OutcomeOfOpening(const Fd& fd) {
  struct stat status{};
  if (!fd || ::fstat(fd.get(), &status) != 0) return Cat("error ", errno);
  return Cat("inode ", status.st_ino);
}

TEST(WalkWithoutLinks, AgreesWithTheKernelOnEveryShortPath) {
  const TempDir root;
  const fs::path top = root.Make("dir/dir").parent_path();
  for (const fs::path& directory : {top, top / "dir"}) {
    Put(directory / "file", "");
    fs::create_directory_symlink(top, directory / "to-dir");
    fs::create_symlink("file", directory / "to-file");
    fs::create_symlink("absent", directory / "dangling");
  }
  const auto names = {"dir", "file", "to-dir", "to-file", "dangling", "absent", ".", "..", ""};
  std::vector<std::string> paths{"", "/", ".", "/proc/self/cwd", std::string(5000, '/')};
  for (const char* first : names) {
    paths.push_back(Cat(top, "/", first));
    for (const char* second : names) {
      paths.push_back(Cat(top, "/", first, "/", second));
      for (const char* third : names)
        paths.push_back(Cat(top, "/", first, "/", second, "/", third));
    }
  }

  for (const std::string& path : paths) {
    for (const int flags : {0, O_NOFOLLOW}) {
      const std::string kernels = OutcomeOfOpening(OpenWithoutLinks(path, flags));
      EXPECT_EQ(OutcomeOfOpening(WalkWithoutLinks(path, flags)), kernels) << path << ' ' << flags;
    }
  }
  EXPECT_TRUE(WalkWithoutLinks(top / "dir/file"));
  EXPECT_EQ(OutcomeOfOpening(WalkWithoutLinks(top / "to-dir/file")), Cat("error ", ELOOP));
}

}  // namespace
}  // namespace paddock
