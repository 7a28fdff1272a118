#include <sys/resource.h>
#include <sys/xattr.h>

#include <thread>

#include "tests/sandbox/fence/world.h"

namespace paddock {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class FencedWrite : public FencedWorld {
 protected:
  static struct stat StatusOf(const fs::path& path) {
    struct stat status{};
    EXPECT_EQ(::stat(path.c_str(), &status), 0);
    return status;
  }

  // Root may write anything, so under root `body` runs as another user, who owns the world.
  void AsOrdinaryUser(const std::function<void()>& body) {
    constexpr uid_t kNobody = 65534;
    if (::geteuid() != 0) return body();
    ASSERT_EQ(::chown(root.path().c_str(), kNobody, -1), 0);
    for (const auto& entry : fs::recursive_directory_iterator(root.path())) {
      ASSERT_EQ(::chown(entry.path().c_str(), kNobody, -1), 0);
    }
    ASSERT_EQ(::seteuid(kNobody), 0);
    body();
    ASSERT_EQ(::seteuid(0), 0);
  }
};

TEST_F(FencedWrite, KeepsTheModeOwnerAttributesAndLink) {
  Put(ws / "f", "old");
  fs::create_symlink("f", ws / "link");
  const uid_t owner = ::geteuid() == 0 ? 12345 : ::geteuid();
  ASSERT_EQ(::chown((ws / "f").c_str(), owner, -1), 0);
  ASSERT_EQ(::chmod((ws / "f").c_str(), 0751), 0);
  const bool has_attributes = ::setxattr((ws / "f").c_str(), "user.tag", "abc", 3, 0) == 0;

  EXPECT_EQ(Write(ws / "link"), "done");

  EXPECT_EQ(Get(ws / "f"), "new");
  EXPECT_TRUE(fs::is_symlink(ws / "link"));
  EXPECT_EQ(StatusOf(ws / "f").st_mode & ALLPERMS, 0751);
  EXPECT_EQ(StatusOf(ws / "f").st_uid, owner);
  EXPECT_EQ(::getxattr((ws / "f").c_str(), "user.tag", nullptr, 0), has_attributes ? 3 : -1);
  EXPECT_THAT(NamesIn(ws), ElementsAre("f", "link"));
}

TEST_F(FencedWrite, DoesNotGoThroughAHardLink) {
  Put(out / "store", "old");
  fs::create_hard_link(out / "store", ws / "f");

  EXPECT_EQ(Write(ws / "f"), "done");

  EXPECT_EQ(Get(ws / "f"), "new");
  EXPECT_EQ(Get(out / "store"), "old");
}

TEST_F(FencedWrite, ARootMayBeOneFile) {
  Put(out / "f", "a longer old text");
  confinement.writable.push_back(out / "f");
  const struct stat before = StatusOf(out / "f");

  EXPECT_EQ(Write(out / "f"), "done");
  EXPECT_EQ(Write(out / "g"), Cat("create ", out / "g"));
  EXPECT_EQ(Remove(out / "f"), Cat("remove ", out / "f"));

  EXPECT_EQ(Get(out / "f"), "new");
  EXPECT_TRUE(SameFile(before, StatusOf(out / "f")));
}

TEST_F(FencedWrite, FollowsFilePermissionsAsAShellWould) {
  Put(ws / "frozen", "old");
  Put(ws / "closed/f", "old");
  fs::permissions(ws / "frozen", fs::perms::owner_read);
  fs::permissions(ws / "closed", fs::perms::owner_read | fs::perms::owner_exec);

  AsOrdinaryUser([&] {
    EXPECT_THAT(Write(ws / "frozen"), HasSubstr("Permission denied"));
    EXPECT_THAT(Write(ws / "closed/sub/g"), HasSubstr("Permission denied"));
    EXPECT_EQ(Write(ws / "closed/f"), "done");
  });

  EXPECT_EQ(Get(ws / "frozen"), "old");
  EXPECT_EQ(Get(ws / "closed/f"), "new");
  fs::permissions(ws / "closed", fs::perms::owner_all);
}

TEST_F(FencedWrite, AFailureLeavesTheOldFileWholeAndNoLitter) {
  Put(ws / "f", "old");
  Put(out / "f", "old");
  confinement.writable.push_back(out / "f");
  rlimit usual{};
  ASSERT_EQ(::getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit small{1000, usual.rlim_max};

  ASSERT_EQ(::setrlimit(RLIMIT_FSIZE, &small), 0);
  std::vector<std::string> outcomes;
  for (const fs::path& path : {ws / "f", out / "f", ws / "a/b/c"}) {
    outcomes.push_back(Write(path, std::string(2000, 'x')));
  }
  ASSERT_EQ(::setrlimit(RLIMIT_FSIZE, &usual), 0);

  EXPECT_THAT(outcomes, ::testing::Each(HasSubstr("File too large")));
  EXPECT_THAT(Write(ws / "a" / std::string(300, 'n')), HasSubstr("too long"));
  EXPECT_EQ(Get(ws / "f"), "old");
  EXPECT_EQ(Get(out / "f"), "old");
  EXPECT_THAT(NamesIn(ws), ElementsAre("f"));
}

TEST_F(FencedWrite, AReaderSeesTheOldOrTheNewContentWhole) {
  const std::string a(100'000, 'a');
  const std::string b(50'000, 'b');
  Put(ws / "f", a);
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const std::string seen = Get(ws / "f");
      ASSERT_TRUE(seen == a || seen == b);
    }
  });

  for (int i = 0; i < 100; ++i) ASSERT_EQ(Write(ws / "f", i % 2 == 0 ? b : a), "done");
}

TEST_F(FencedWrite, RemovingALinkLeavesItsTarget) {
  Put(out / "f", "old");
  fs::create_symlink(out / "f", ws / "link");
  fs::create_directory_symlink(out, ws / "dir");

  EXPECT_EQ(Remove(ws / "dir/f"), Cat("remove ", out / "f"));
  EXPECT_EQ(Remove(ws / "link"), "done");
  EXPECT_EQ(Remove(ws / "dir"), "done");
  EXPECT_THAT(Remove(ws / "link"), HasSubstr("NOT_FOUND"));

  EXPECT_TRUE(NamesIn(ws).empty());
  EXPECT_EQ(Get(out / "f"), "old");
}

}  // namespace
}  // namespace paddock
