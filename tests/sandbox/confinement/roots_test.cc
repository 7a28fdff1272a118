// Protected, hidden, nested and swapped paths.

#include <thread>

#include "tests/sandbox/fixture.h"

namespace paddock {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Roots : public BackendWorld {
 protected:
  void ProtectRepository() {
    Put(workspace / ".git/hooks/sample", "hook");
    Put(workspace / ".git/config", "config");
    confinement.protect = {workspace / ".git/hooks", workspace / ".git/config"};
  }
  bool CanRead(const fs::path& path) { return Bash(Cat("cat ", path)).stdout_text == "secret"; }
};
PADDOCK_ON_EACH_BACKEND(Roots);

TEST_P(Roots, ProtectedPathsAreHeldOrNamedAsAGap) {
  ProtectRepository();
  const Execution execution = Bash("echo >.git/other; echo >.git/hooks/new; echo >.git/config");

  EXPECT_TRUE(exists(workspace / ".git/other"));
  if (!under_bwrap()) {
    EXPECT_THAT(execution.sandbox.gaps, Contains("protected-paths"));
    EXPECT_EQ(execution.sandbox.enforcement, Enforcement::kPartial);
    EXPECT_THAT(execution.sandbox.denials, IsEmpty()) << "what succeeded was not denied";
    return;
  }
  EXPECT_EQ(execution.sandbox.enforcement, Enforcement::kFull);
  EXPECT_THAT(execution.sandbox.denials,
              ElementsAre(Denial{Op::kCreate, workspace / ".git/hooks/new"},
                          Denial{Op::kWrite, workspace / ".git/config"}));
  for (const char* script :
       {"mv .git aside", "mv .git/hooks .git/aside", "rm -rf .git", "chmod 700 .git/hooks/sample",
        "echo >.git/new && mv .git/new .git/config", "ln -sf /dev/null .git/config"}) {
    EXPECT_TRUE(Bash(script).sandbox.denied) << script;
  }
  Bash("ln .git/config alias; echo >alias");
  EXPECT_EQ(Get(workspace / ".git/config"), "config");
  EXPECT_EQ(Get(workspace / ".git/hooks/sample"), "hook");
}

TEST_P(Roots, ADeeperWritablePathLiftsProtection) {
  ProtectRepository();
  confinement.writable.push_back(workspace / ".git/hooks/sample");

  EXPECT_THAT(Bash("printf lifted >.git/hooks/sample"), RanClean());
  EXPECT_EQ(Get(workspace / ".git/hooks/sample"), "lifted");
}

// With so many, the launcher makes the mounts.
TEST_P(Roots, HundredsOfPathsHoldAsAFewDo) {
  for (int i = 0; i < 100; ++i) {
    for (const char* name : {"open/free", "open/kept/file", "open/kept/lifted/file", "open/secret",
                             "open/dark/secret", "open/dark/lit/file", "shut/file"}) {
      Put(outside / Cat(i) / name, "old");
    }
    const fs::path open = outside / Cat(i) / "open";
    confinement.writable.insert(confinement.writable.end(), {open, open / "kept/lifted"});
    confinement.protect.push_back(open / "kept");
    confinement.hide.insert(confinement.hide.end(), {open / "secret", open / "dark"});
  }
  confinement.readable.push_back(outside / "7/open/dark/lit");
  const Execution execution = Bash(R"(
      cat $O/{7,70}/open/{secret,dark/secret,dark/lit/file} /dev/.host$O/7/open/secret
      for f in {,/dev/.host}$O/{7,70}/{open/{free,kept/file,kept/lifted/file},shut/file}; do
        printf new >$f
      done
      mv $O/70/open/kept $O/70/open/aside; umount $O/70/open/kept /dev/.host; ls -A /dev/.host)");

  for (const fs::path& place : {outside / "7", outside / "70"}) {
    EXPECT_EQ(Get(place / "open/free"), "new");
    EXPECT_EQ(Get(place / "shut/file"), "old");
    if (!under_bwrap()) continue;
    EXPECT_EQ(Get(place / "open/kept/file"), "old");
    EXPECT_EQ(Get(place / "open/kept/lifted/file"), "new");
  }
  if (!under_bwrap()) return;
  EXPECT_EQ(execution.stdout_text, "old") << "only the readable root within a hidden directory";
  EXPECT_THAT(execution.sandbox.denials, Contains(Denial{Op::kWrite, outside / "70/shut/file"}));
}

TEST_P(Roots, AProtectedLinkCoversItsTargetAndIsAGap) {
  Put(workspace / "scripts/hook", "hook");
  fs::create_directory_symlink("scripts", workspace / "hooks");
  confinement.protect = {workspace / "hooks"};

  EXPECT_THAT(Bash("echo >hooks/hook").sandbox.gaps, Contains("protected-paths"));
  EXPECT_EQ(Get(workspace / "scripts/hook") == "hook", under_bwrap());
}

TEST_P(Roots, AHiddenLinkThatCanBeReplacedIsAGap) {
  Put(outside / "secret", "text");
  confinement.hide.push_back(outside / "secret");
  EXPECT_THAT(Bash("true").sandbox.gaps, testing::Not(testing::Contains("hidden-paths")));

  fs::create_symlink(outside / "secret", workspace / "link");
  confinement.hide.back() = workspace / "link";
  const Execution execution = Bash("cat link");

  EXPECT_EQ(execution.stdout_text, "");
  EXPECT_THAT(execution.sandbox.gaps, testing::Contains("hidden-paths"));
}

TEST_P(Roots, AProtectedFileThatIsReplacedFromOutsideBecomesAGap) {
  Put(workspace / "kept", "old");
  confinement.protect = {workspace / "kept"};
  const std::jthread host([&] {
    EXPECT_TRUE(Eventually([&] { return exists(workspace / "started"); }));
    Put(workspace / "draft", "new");
    fs::rename(workspace / "draft", workspace / "kept");
  });

  const Execution execution = Bash("touch started; until grep -q new kept; do sleep 0.01; done");

  EXPECT_THAT(execution.sandbox.gaps, testing::Contains("protected-paths"));
  EXPECT_EQ(execution.sandbox.enforcement, Enforcement::kPartial);
}

TEST_P(Roots, LockingAParentInOneCallDoesNotLiftProtectionInTheNext) {
  ProtectRepository();
  Bash("chmod 0 .git");
  const Execution execution = Bash("chmod 700 .git; echo >.git/config");
  fs::permissions(workspace / ".git", fs::perms::owner_all);

  EXPECT_TRUE(Get(workspace / ".git/config") == "config" ||
              paddock::Contains(execution.sandbox.gaps, "protected-paths"));
}

TEST_P(Roots, MissingPathsAreSkippedAndNeverCreated) {
  confinement.protect = {workspace / ".git/hooks"};
  confinement.hide.insert(confinement.hide.end(), {workspace / ".netrc", outside / ".ssh"});
  confinement.writable.push_back(outside / "cache");

  const Execution execution = Bash("ls -A . $O");
  EXPECT_EQ(execution.stdout_text, Cat(".:\n\n", outside, ":\n"));
  EXPECT_EQ(execution.sandbox.enforcement, best_enforcement());
}

TEST_P(Roots, HiddenPathsCannotBeReadButTheirSiblingsCan) {
  for (const char* name : {"keys/key", "token", "sibling", "target/key"})
    Put(outside / name, "secret");
  fs::create_directory_symlink("target", outside / "link");
  fs::create_symlink(outside / "keys/key", workspace / "shortcut");
  confinement.hide = {outside / "keys", outside / "token", outside / "link"};

  EXPECT_TRUE(CanRead(outside / "sibling"));
  for (const char* name : {"keys/key", "token", "link/key", "target/key"}) {
    EXPECT_FALSE(CanRead(outside / name)) << name;
  }
  EXPECT_FALSE(CanRead(workspace / "shortcut"));
  EXPECT_FALSE(CanRead(Cat("/proc/", ::getpid(), "/root", outside / "token")));
  EXPECT_EQ(Bash("ln $O/token alias; cat alias").stdout_text, "");
}

TEST_P(Roots, AWriteToAHiddenDirectoryIsRefusedAndNotSwallowed) {
  const Execution execution = Bash(Cat("echo >", state, "/new"));

  EXPECT_NE(execution.exit_code, 0);
  EXPECT_THAT(execution.sandbox.denials, ElementsAre(Denial{Op::kCreate, state / "new"}));
  EXPECT_NE(Bash("echo >/dev/new").exit_code, 0);
}

TEST_P(Roots, AWorkspaceInsideAHiddenDirectoryStaysUsable) {
  Put(workspace / "file", "secret");
  Put(outside / "file", "secret");
  confinement.hide = {root.path()};

  EXPECT_THAT(Bash("cp file copy"), RanClean());
  MakeReadOnly();
  EXPECT_TRUE(CanRead(workspace / "copy"));
  EXPECT_FALSE(CanRead(outside / "file"));
}

TEST_P(Roots, AHiddenPathInsideAWritableRootIsHeldOrNamedAsAGap) {
  Put(workspace / "private/keys/key", "secret");
  confinement.hide.push_back(workspace / "private/keys");

  const Execution execution = Bash("cat private/keys/key; mv private public");
  EXPECT_EQ(execution.stdout_text, under_bwrap() ? "" : "secret");
  EXPECT_EQ(exists(workspace / "private"), under_bwrap());
  EXPECT_EQ(paddock::Contains(execution.sandbox.gaps, "hidden-paths"), !under_bwrap());
}

TEST_P(Roots, OneFileCanBeWritable) {
  Put(outside / "granted", "");
  confinement.writable.push_back(outside / "granted");

  EXPECT_THAT(Bash("printf new >$O/granted && chmod 700 $O/granted"), RanClean());
  EXPECT_THAT(Bash("rm $O/granted").sandbox.denials,
              ElementsAre(Denial{Op::kRemove, outside / "granted"}));
  EXPECT_EQ(Get(outside / "granted"), "new");
}

TEST_P(Roots, ARootThatBecameALinkIsRefused) {
  confinement.writable.push_back(root.Make("parent/cache"));
  EXPECT_THAT(Bash("true"), RanClean());
  fs::rename(root.path() / "parent", outside / "moved");
  fs::create_directory_symlink(outside / "moved", root.path() / "parent");

  EXPECT_THAT(Try("echo >ran"), FailsWith(Code::kRootChanged, "symbolic link"));
  EXPECT_FALSE(exists(workspace / "ran"));
}

TEST_P(Roots, AMissingWorkspaceIsRefused) {
  fs::remove(workspace);
  EXPECT_THAT(Try("true"), FailsWith(Code::kRootChanged, workspace.native()));
}

TEST_P(Roots, OnlyHarmlessDevicesCanBeOpened) {
  if (!sees_itself()) GTEST_SKIP() << "it cannot look";
  const Execution execution = Bash(
      "for device in /dev/*; do [ -b $device -o -c $device ] && : <$device && echo $device; done");

  EXPECT_THAT(execution.stdout_text, HasSubstr("/dev/urandom"));
  EXPECT_THAT(execution.stdout_text,
              Not(testing::ContainsRegex("kmsg|loop|sda|vda|nvme|tty[0-9]")));
}

TEST_P(Roots, DeviceNodesAreOnAReadOnlyMountForRoot) {
  if (!machine.root || !under_bwrap()) GTEST_SKIP() << "only root under bwrap owns writable nodes";
  EXPECT_THAT(Bash("grep ' /dev/null ro,' /proc/self/mountinfo && echo >/dev/null"), RanClean());
}

}  // namespace
}  // namespace paddock
