#include "engine/src/sessions/remove_tree.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "events/src/base/fd.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

TEST(RemoveTree, LeavesWhatLinksLeadTo) {
  const TempDir root;
  Put(root.path() / "kept/file", "text");
  fs::permissions(root.path() / "kept", fs::perms::owner_read | fs::perms::owner_exec);
  fs::create_directory_symlink(root.path() / "kept", root.Make("tree/inner") / "link");
  fs::create_directory_symlink(root.path() / "kept", root.path() / "link");

  Must(RemoveTree(root.path() / "tree"));
  Must(RemoveTree(root.path() / "link"));
  Must(RemoveTree(root.path() / "absent/too"));

  EXPECT_EQ(std::distance(fs::directory_iterator(root.path()), {}), 1);
  EXPECT_EQ(Get(root.path() / "kept/file"), "text");
  EXPECT_EQ(fs::status(root.path() / "kept").permissions() & fs::perms::owner_write,
            fs::perms::none);
  fs::permissions(root.path() / "kept", fs::perms::owner_all);
}

TEST(RemoveTree, TakesDownATreeDeeperThanAnyPathAndClosedToItsOwner) {
  const TempDir root;
  Fd directory(::open(root.Make("tree").c_str(), O_RDONLY | O_CLOEXEC));
  for (int depth = 0; depth < 1500; ++depth) {
    ASSERT_EQ(::mkdirat(directory.get(), "deeper", 0700), 0);
    Fd deeper(::openat(directory.get(), "deeper", O_RDONLY | O_CLOEXEC));
    ASSERT_EQ(::fchmod(directory.get(), 0), 0);
    directory = std::move(deeper);
  }

  Must(RemoveTree(root.path() / "tree"));

  EXPECT_TRUE(fs::is_empty(root.path()));
}

}  // namespace
}  // namespace paddock
