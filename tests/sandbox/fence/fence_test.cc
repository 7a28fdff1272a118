#include <fcntl.h>

#include <cstdio>
#include <thread>

#include "tests/sandbox/fence/world.h"

namespace paddock {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

using TheFence = FencedWorld;

TEST_F(TheFence, WritesStopAtTheWorkspaceEdgeByEveryRoute) {
  fs::create_directory_symlink(out, ws / "link");
  fs::create_symlink("../out/x", ws / "dangling");
  fs::create_directory_symlink(root.Make("out/deep"), ws / "deep");

  EXPECT_EQ(Write(ws / "a/b/inside"), "done");
  for (const char* path : {"../out/x", "link/x", "dangling", "deep/../x", "no/../link/x"}) {
    EXPECT_EQ(Write(ws / path), Cat("create ", out / "x")) << path;
  }
  EXPECT_EQ(Write(ws / "link/p/q"), Cat("create ", out / "p/q"));
  EXPECT_EQ(Write(Cat(ws, "2/x")), Cat("create ", ws, "2/x"));

  EXPECT_EQ(Get(ws / "a/b/inside"), "new");
  EXPECT_THAT(NamesIn(ws), ElementsAre("a", "dangling", "deep", "link"));
  EXPECT_THAT(NamesIn(out), ElementsAre("deep"));
}

TEST_F(TheFence, ALinkFromOutsideLeadsIn) {
  fs::create_symlink(ws / "new/file", out / "link");

  EXPECT_EQ(Write(out / "link"), "done");
  EXPECT_EQ(Get(ws / "new/file"), "new");
  EXPECT_EQ(Remove(out / "link"), Cat("remove ", out / "link"));
}

TEST_F(TheFence, ReadOnlyBindsEditsAndFullAccessDoesNot) {
  Put(ws / "f", "old");
  confinement.writable.clear();
  confinement.mode = Mode::kReadOnly;
  EXPECT_EQ(Write(ws / "f"), Cat("write ", ws / "f"));
  EXPECT_EQ(Remove(ws / "f"), Cat("remove ", ws / "f"));
  EXPECT_EQ(Get(ws / "f"), "old");
  EXPECT_TRUE(Find(ws / "f"));

  confinement.mode = Mode::kDangerFullAccess;
  EXPECT_EQ(Write(out / "f"), "done");
  EXPECT_TRUE(Find(out / "f"));
}

TEST_F(TheFence, ReadsOnlyTheRootsLessWhatIsHidden) {
  for (const char* name : {"ws/f", "ws/secret/key", "out/f", "docs/f"}) Put(root.path() / name, "");
  fs::create_symlink(out / "f", ws / "link");
  confinement.readable.push_back(root.path() / "docs");
  confinement.hide.push_back(ws / "secret");

  EXPECT_TRUE(Find(ws / "f"));
  EXPECT_TRUE(Find(root.path() / "docs/f"));
  EXPECT_THAT(Find(ws / "missing"), FailsWith(Code::kNotFound, "does not exist"));
  for (const fs::path& path : {out / "f", out / "missing", out / "f/x", ws / "link"}) {
    EXPECT_THAT(Find(path), FailsWith(Code::kNotReadable, "outside"));
  }
  EXPECT_THAT(Find(ws / "secret/key"), FailsWith(Code::kNotReadable, "hidden"));
  EXPECT_THAT(Find(ws / "secret/missing"), FailsWith(Code::kNotReadable, "hidden"));
  EXPECT_EQ(Write(ws / "secret/key"), Cat("write ", ws / "secret/key"));
}

TEST_F(TheFence, AWorkspaceInsideAHiddenDirectoryStaysUsable) {
  confinement.hide.push_back(root.path());

  EXPECT_EQ(Write(ws / "f"), "done");
  EXPECT_TRUE(Find(ws / "f"));
}

TEST_F(TheFence, AProtectedLinkHoldsItselfAndItsTarget) {
  Put(ws / "scripts/hook", "old");
  fs::create_directory_symlink("../scripts", root.Make("ws/git") / "hooks");
  fs::create_directory_symlink("git", ws / ".git");
  confinement.protect = {ws / ".git/hooks", ws / "absent"};

  EXPECT_EQ(Write(ws / ".git/hooks/hook"), Cat("write ", ws / "scripts/hook"));
  EXPECT_EQ(Write(ws / "scripts/other"), Cat("create ", ws / "scripts/other"));
  EXPECT_EQ(Remove(ws / ".git/hooks"), Cat("remove ", ws / "git/hooks"));
  EXPECT_EQ(Remove(ws / ".git"), Cat("remove ", ws / ".git"));
  EXPECT_EQ(Get(ws / ".git/hooks/hook"), "old");
  EXPECT_EQ(Write(ws / ".git/HEAD"), "done");
  EXPECT_EQ(Write(ws / "absent"), "done");
}

TEST_F(TheFence, AHiddenLinkHidesItsTarget) {
  Put(ws / "dotfiles/key", "");
  fs::create_directory_symlink(ws / "dotfiles", out / ".ssh");
  ASSERT_TRUE(Find(ws / "dotfiles/key"));

  confinement.hide.push_back(out / ".ssh");

  EXPECT_THAT(Find(ws / "dotfiles/key"), FailsWith(Code::kNotReadable, "hidden"));
}

TEST_F(TheFence, ARootThatNowLeadsElsewhereIsRefused) {
  confinement.writable.push_back(root.path() / "cache");
  EXPECT_EQ(Write(root.path() / "cache/f"), Cat("create ", root.path() / "cache/f"));

  fs::create_directory_symlink(out, root.path() / "cache");
  EXPECT_THAT(Write(root.path() / "cache/f"), StartsWith("ROOT_CHANGED"));

  confinement.writable.pop_back();
  fs::remove(ws);
  EXPECT_THAT(Write(ws / "f"), StartsWith("ROOT_CHANGED"));
  fs::create_directory_symlink(out, ws);
  EXPECT_THAT(Write(ws / "f"), StartsWith("ROOT_CHANGED"));
  EXPECT_THAT(NamesIn(out), IsEmpty());
}

TEST_F(TheFence, SpecialFilesAreNamedAndLeftAloneInEveryMode) {
  confinement.mode = Mode::kDangerFullAccess;
  ASSERT_EQ(::mkfifo((ws / "pipe").c_str(), 0600), 0);
  Put(ws / "f", "");
  fs::create_symlink("loop", ws / "loop");
  fs::create_symlink(Cat("/proc/self/root", ws / "f"), ws / "through-proc");

  EXPECT_THAT(Find(ws / "pipe"), FailsWith(Code::kNotText, "FIFO"));
  EXPECT_THAT(Find("/dev/zero"), FailsWith(Code::kNotText, "device"));
  EXPECT_THAT(Find("/proc/self/status"), FailsWith(Code::kNotReadable, "/proc"));
  EXPECT_THAT(Find(ws / "through-proc"), FailsWith(Code::kNotReadable, "/proc"));
  EXPECT_THAT(Find(ws / "loop"), FailsWith(Code::kIoError, "symbolic links"));
  EXPECT_THAT(Find(ws / "f/"), FailsWith(Code::kNotFound, "Not a directory"));
  EXPECT_THAT(Write(ws / "pipe"), HasSubstr("FIFO"));
  EXPECT_THAT(Remove(ws / "pipe"), HasSubstr("FIFO"));
  EXPECT_THAT(Write(ws), HasSubstr("is a directory"));
  EXPECT_THAT(Remove(ws), HasSubstr("is a directory"));
  EXPECT_THAT(Write(ws / "new/"), HasSubstr("names a directory"));
  EXPECT_THAT(NamesIn(ws), ElementsAre("f", "loop", "pipe", "through-proc"));
}

TEST_F(TheFence, TheLogIsNeverOpenedSoItsLocksSurvive) {
  Put(state / "log.db", "log");
  fs::create_hard_link(state / "log.db", ws / "twin");
  const Fd log(::open((state / "log.db").c_str(), O_RDWR | O_CLOEXEC));
  struct flock lock = {.l_type = F_WRLCK};
  ASSERT_EQ(::fcntl(log.get(), F_SETLK, &lock), 0);

  for (const Mode mode : {Mode::kWorkspaceWrite, Mode::kDangerFullAccess}) {
    confinement.mode = mode;
    for (const fs::path& path : {state / "log.db", state / "log.db-wal", ws / "twin"}) {
      EXPECT_THAT(Find(path), FailsWith(Code::kNotReadable, ""));
      EXPECT_NE(Write(path), "done");
      EXPECT_NE(Remove(path), "done");
    }
  }
  EXPECT_EQ(Write(confinement.scratch / "note"), "done");

  ASSERT_EQ(::fcntl(log.get(), F_OFD_GETLK, &lock), 0);
  EXPECT_EQ(lock.l_type, F_WRLCK);
  EXPECT_EQ(Get(state / "log.db"), "log");
}

TEST_F(TheFence, SwappingADirectoryForALinkRedirectsNothing) {
  Put(out / "secret", "outside");
  Put(ws / "dir/secret", "inside");
  fs::create_directory_symlink(out, ws / "link");
  const std::jthread swapper([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      ::renameat2(AT_FDCWD, (ws / "dir").c_str(), AT_FDCWD, (ws / "link").c_str(), RENAME_EXCHANGE);
    }
  });

  int written = 0;
  int denied = 0;
  for (int i = 0; i < 3000 || written == 0 || denied == 0; ++i) {
    const fs::path path = ws / (i % 8 == 0 ? Cat("dir/", i, "/f") : "dir/f");
    ++(Write(path) == "done" ? written : denied);
    if (const auto place = Find(ws / "dir/secret")) {
      ASSERT_EQ(::lseek(Must(OpenToRead(*place)).get(), 0, SEEK_END), 6);
    }
  }

  EXPECT_THAT(NamesIn(out), ElementsAre("secret"));
}

}  // namespace
}  // namespace paddock
