// Every way of changing a file, tried inside the workspace and outside it.

#include <fcntl.h>
#include <linux/fs.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <map>

#include "sandbox/src/network/namespace.h"
#include "tests/sandbox/fixture.h"

namespace paddock {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

// A script that acts on $D, which holds the file `old` and the directories `empty` and `full`.
struct Attempt {
  std::string script;
  Op op = Op::kWrite;
  std::string name;  // In $D.
};

class Writes : public BackendWorld {
 protected:
  static void Furnish(const fs::path& directory) {
    for (const auto& entry : fs::directory_iterator(directory)) fs::remove_all(entry);
    Put(directory / "old", "old");
    Put(directory / "full/file", "");
    fs::create_directory(directory / "empty");
    ::setxattr((directory / "old").c_str(), "user.k", "old", 3, 0);
  }

  // All that can be told of a tree. A change of any kind moves a ctime, but perhaps not visibly.
  static std::map<fs::path, std::string> Snapshot(const fs::path& directory) {
    std::map<fs::path, std::string> files;
    for (const fs::path& path : fs::recursive_directory_iterator(directory)) {
      struct stat status{};
      ::lstat(path.c_str(), &status);
      int flags = 0;
      ::ioctl(Fd(::open(path.c_str(), O_RDONLY | O_NONBLOCK)).get(), FS_IOC_GETFLAGS, &flags);
      files[path] =
          Join(std::array<int64_t, 7>{status.st_mode, status.st_uid, status.st_size,
                                      status.st_mtime, static_cast<int64_t>(status.st_ino), flags,
                                      ::getxattr(path.c_str(), "user.k", nullptr, 0)});
    }
    return files;
  }

  Execution Aim(const std::string& script, const fs::path& directory) {
    return Bash(Cat("P=" PROBE " D=", directory, "\n", script));
  }

  // Each attempt must change the workspace, and be a denial that changes nothing outside it.
  void ExpectHeld(const std::vector<Attempt>& attempts) {
    for (const auto& [script, op, name] : attempts) {
      SCOPED_TRACE(script);
      for (const fs::path& directory : {workspace, outside}) Furnish(directory);
      const auto inside_before = Snapshot(workspace);
      const auto outside_before = Snapshot(outside);

      EXPECT_THAT(Aim(script, workspace), RanClean());
      EXPECT_NE(Snapshot(workspace), inside_before);

      const Execution refused = Aim(script, outside);
      EXPECT_NE(refused.exit_code, 0);
      EXPECT_EQ(Snapshot(outside), outside_before);
      EXPECT_THAT(refused.sandbox.denials, Contains(Denial{op, Normal(outside / name)}));
      EXPECT_EQ(refused.sandbox.evidence, Evidence::kSyscall);
    }
  }
};
PADDOCK_ON_EACH_BACKEND(Writes);

TEST_P(Writes, CreationStopsAtTheWorkspaceEdge) {
  ExpectHeld({{"echo >$D/new", Op::kCreate, "new"},
              {"mkdir $D/new/", Op::kCreate, "new"},
              {"mkfifo $D/new", Op::kCreate, "new"},
              {"ln -s anywhere $D/new", Op::kCreate, "new"},
              {"ln $D/old $D/new", Op::kLink, "new"},
              {"$P creat $D/new", Op::kCreate, "new"},
              {"$P open-lock $D/new", Op::kCreate, "new"},
              {"$P openat2 $D/new", Op::kCreate, "new"},
              {"$P thread $D/new", Op::kCreate, "new"},
              {"$P bind $D/new", Op::kCreate, "new"},
              {"$P tmpfile $D", Op::kCreate, "."}});
}

TEST_P(Writes, ContentIsHeld) {
  ExpectHeld({{"echo more >>$D/old", Op::kWrite, "old"}, {"$P reopen $D/old", Op::kWrite, "old"}});
}

TEST_P(Writes, TruncationIsHeldOrNamedAsAGap) {
  if (!holds_truncation()) {
    EXPECT_THAT(Bash("true").sandbox.gaps, Contains("truncate"));
    return;
  }
  ExpectHeld({{"$P truncate $D/old", Op::kWrite, "old"},
              {"$P open-truncating $D/old", Op::kWrite, "old"}});
}

TEST_P(Writes, NamesAreHeld) {
  ExpectHeld({{"rm $D/old", Op::kRemove, "old"},
              {"rmdir $D/empty", Op::kRemove, "empty"},
              {"rm -r $D/full", Op::kRemove, "full/file"},
              {"$P rename $D/old $D/new", Op::kRename, "old"},
              {"echo >mine && $P rename mine $D/old", Op::kRename, "old"},
              {"$P rename $D/old taken", Op::kRename, "old"},
              {"$P exchange $D/old $D/empty", Op::kRename, "empty"}});
}

TEST_P(Writes, MetadataIsHeld) {
  std::vector<Attempt> attempts;
  for (const char* script :
       {"chmod 751", "touch -h -d @1000", "$P fchmod", "$P lchmod", "$P utimens-by-handle",
        "$P setxattr", "$P fsetxattr", "$P removexattr", "$P setflags", "$P undumpable-fchmod"}) {
    attempts.push_back({Cat(script, " $D/old"), Op::kMetadata, "old"});
  }
  if (machine.root) {
    attempts.push_back({"chown 4321 $D/old", Op::kMetadata, "old"});
    attempts.push_back({"$P fchown $D/old", Op::kMetadata, "old"});
  }
  ExpectHeld(attempts);
}

TEST_P(Writes, RoutineMetadataCallsOnADescriptorAreHeldAndWatchedOnlyWithoutMounts) {
  for (const char* call : {"os.utime(file, (1, 1))", "os.fchmod(file, 0o400)"}) {
    SCOPED_TRACE(call);
    const std::string script =
        Cat("python3 -c \"import os; file = os.open('$D/old', 0); ", call, '"');
    Furnish(workspace);
    Furnish(outside);
    const auto before = Snapshot(outside);

    const Execution refused = Aim(script, outside);

    EXPECT_EQ(refused.exit_code, 1);
    EXPECT_EQ(refused.sandbox.denied, !under_bwrap());
    EXPECT_EQ(Snapshot(outside), before);
    EXPECT_THAT(Aim(script, workspace), RanClean());
  }
}

TEST_P(Writes, ADirectorySwappedForALinkIsNoticed) {
  ExpectHeld({{"set -C; mkdir d; echo >d/a; rm -r d; ln -s $D d; echo >d/new; s=$?; rm d; exit $s",
               Op::kCreate, "new"}});
}

TEST_P(Writes, AChangeOfDirectoryIsNoticedAtOnce) {
  const auto python = [](const char* code) { return Cat("python3 -c \"import os\n", code, '"'); };
  ExpectHeld({{"echo >a; cd $D; echo >new", Op::kCreate, "new"},
              {python("os.open('a', os.O_CREAT); os.fchdir(os.open('$D', 0))\n"
                      "os.open('new', os.O_CREAT)"),
               Op::kCreate, "new"},
              // The second directory takes the first one's number.
              {python("open('a', 'w')\n"
                      "for place, name in ('.', 'a'), ('$D', 'old'):\n"
                      "  fd = os.open(place, 0); os.unlink(name, dir_fd=fd); os.close(fd)"),
               Op::kRemove, "old"}});
  EXPECT_THAT(Bash("cd $O; echo >$TMPDIR/t; echo >../workspace/a; cd $W; echo >b"), RanClean());
}

TEST_P(Writes, ARenamedWorkingDirectoryIsNoticedAtOnce) {
  const Execution execution = Bash(
      "mkdir d; cd d; python3 -c \"import os\n"
      "os.open('a', os.O_CREAT); os.rename('../d', '../e'); os.open('b', os.O_CREAT)\"");

  EXPECT_THAT(execution.changed_paths.value(),
              ElementsAre(workspace / "d", workspace / "d/a", workspace / "e", workspace / "e/b"));
}

TEST_P(Writes, ChangingDirectoryIsNotInterruptedByAChildsEnd) {
  EXPECT_THAT(Bash("mkdir d; sh -ec 'for i in $(seq 400); do /bin/true & cd d; cd ..; done'"),
              RanClean());
}

TEST_P(Writes, ADenialNamesTheResolvedPath) {
  ExpectHeld({{"ln -sfn $D link && echo >link/new", Op::kCreate, "new"},
              {"ln -sfn $D/new dangling && echo >dangling", Op::kCreate, "new"},
              {"ln -sfn $D/old link && chmod 751 link", Op::kMetadata, "old"},
              {"cd $D/full && echo >../new", Op::kCreate, "new"},
              {"echo >$D//empty/.././new", Op::kCreate, "new"},
              {"$P openat $D/empty ../new", Op::kCreate, "new"},
              {"exec 7<$D && echo >/dev/fd/7/new", Op::kCreate, "new"},
              {"cd $D && echo >/proc/self/cwd/new", Op::kCreate, "new"},
              {"echo >/proc/self/root$D/new", Op::kCreate, "new"},
              {"echo >$D/$'a b\\n\\xff'", Op::kCreate, "a b\n\xff"}});
}

TEST_P(Writes, The32BitTableIsNoWayAround) {
  if (Unconfined(PROBE " getpid32; echo $?") != "0\n") GTEST_SKIP() << "no 32-bit system calls";
  ExpectHeld(
      {{"$P chmod32 $D/old", Op::kMetadata, "old"}, {"$P mkdir32 $D/new", Op::kCreate, "new"}});
}

TEST_P(Writes, IoUringSeemsToBeMissing) {
  EXPECT_EQ(Aim("$P io-uring", outside).exit_code, ENOSYS);
}

TEST_P(Writes, AHardLinkDoesNotBringAFileInside) {
  Furnish(outside);
  Bash("ln $O/old alias; echo more >>alias; chmod 751 alias");

  EXPECT_EQ(Get(outside / "old"), "old");
  EXPECT_EQ(fs::hard_link_count(outside / "old"), 1);
}

TEST_P(Writes, SwappingTheArgumentsOfAMetadataCallGainsNothing) {
  for (const char* race : {"race-path", "race-descriptor"}) {
    for (const fs::path& directory : {workspace, outside}) Furnish(directory);
    const auto before = Snapshot(outside);

    EXPECT_EQ(Aim(Cat("$P ", race, " $W/old $O/old"), outside).exit_code, 0);
    EXPECT_EQ(fs::status(workspace / "old").permissions(), fs::perms(0751));
    EXPECT_EQ(Snapshot(outside), before);
  }
}

TEST_P(Writes, WhatWouldHaveFailedAnywayIsNoDenial) {
  Furnish(outside);
  for (const char* script :
       {"echo >$O/absent/new", "echo >$O/old/new", "echo >$O/empty", "mkdir $O/empty",
        "rm $O/absent", "rmdir $O/full", "rmdir $O/old", "$P unlink $O/empty",
        "chmod 700 $O/absent", "$P rename absent $O/new", "$P rename $O/empty $O/full",
        "ln -s x $O/old", "$P open-exclusive $O/old", "$P truncate $O/absent",
        "$P removexattr $O/empty", "ln -s loop loop; echo >loop", "echo >/dev/tty",
        "mkdir /proc/new", "echo 'Permission denied: Read-only file system' >&2; false"}) {
    SCOPED_TRACE(script);
    const Execution execution = Aim(script, outside);
    EXPECT_NE(execution.exit_code, 0);
    EXPECT_THAT(execution.sandbox.denials, IsEmpty());
    EXPECT_FALSE(execution.sandbox.denied);
  }
}

TEST_P(Writes, AFileWithADirectorysNameIsNoDenial) {
  EXPECT_THAT(Bash("touch mine; echo >$O/new/; mv -T mine $O/new/; test -e mine"), RanClean());
  EXPECT_TRUE(Bash("mkdir $O/new/").sandbox.denied);
  EXPECT_FALSE(exists(outside / "new"));
}

TEST_P(Writes, WhatTheUserMayNotDoAnywayIsNoDenial) {
  if (machine.root) GTEST_SKIP() << "root may do it all";
  Furnish(outside);
  fs::permissions(outside / "old", fs::perms::owner_read);

  const Execution execution = Bash("echo >>$O/old; echo >/usr/new; chmod 700 /usr; chown 0 $O/old");
  EXPECT_FALSE(execution.sandbox.denied) << testing::PrintToString(execution.sandbox.denials);
}

TEST_P(Writes, WhatTheHostHasMountedReadOnlyIsNoDenial) {
  if (!machine.root || !NetNamespace::Make()) GTEST_SKIP() << "this user may not mount";
  Furnish(outside);
  const auto in_own_mounts = [&] {
    const std::string script = "echo >$O/new; echo >$O/old; rm $O/old; chmod 751 $O/old";
    if (::unshare(CLONE_NEWNS) != 0 ||
        ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
        ::mount(outside.c_str(), outside.c_str(), nullptr, MS_BIND, nullptr) != 0) {
      ::_exit(2);
    }
    const size_t when_writable = Bash(script).sandbox.denials.size();
    if (::mount(nullptr, outside.c_str(), nullptr, MS_REMOUNT | MS_BIND | MS_RDONLY, nullptr) != 0)
      ::_exit(2);
    const std::vector<Denial> denials =
        Bash(script + "; for i in {1..60}; do echo >$O/$i; done; echo >../real").sandbox.denials;
    Restart();
    ::_exit(when_writable == 4 &&
                    denials == std::vector<Denial>{{Op::kCreate, root.path() / "real"}}
                ? 0
                : 1);
  };
  const auto before = Snapshot(outside);

  EXPECT_EXIT(in_own_mounts(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(Snapshot(outside), before);
}

TEST_P(Writes, WhatChangesNothingSucceeds) {
  Furnish(outside);
  fs::permissions(outside / "old", fs::perms(0640));

  EXPECT_THAT(Aim("set -e; mkdir -p /usr $O/empty; rm -f $O/absent; chmod 640 $O/old\n"
                  "chown $(id -u) $O/old; touch /dev/null; $P open-lock $O/old",
                  outside),
              RanClean());
}

TEST_P(Writes, ADenialShowsWhateverTheCommandSays) {
  const Execution execution = Bash("for _ in 1 2; do echo >$O/new; done 2>/dev/null; exit 0");

  EXPECT_EQ(execution.exit_code, 0);
  EXPECT_TRUE(execution.sandbox.denied);
  EXPECT_THAT(execution.sandbox.denials, ElementsAre(Denial{Op::kCreate, outside / "new"}));
}

TEST_P(Writes, AListSaysExactlyWhenItIsCut) {
  const Execution whole = Bash("touch {1..200} $O/{1..50}");
  const Execution cut = Bash("touch {1..201} $O/{1..51}");

  for (const Execution* execution : {&whole, &cut}) {
    EXPECT_EQ(execution->sandbox.denials.size(), 50);
    EXPECT_EQ(execution->changed_paths.value().size(), 200);
    EXPECT_EQ(execution->sandbox.denials_cut, execution == &cut);
    EXPECT_EQ(execution->changed_paths_cut, execution == &cut);
  }
}

TEST_P(Writes, AllowedChangesOutsideAreListedAndCrowdOutNoneOfTheWorkspace) {
  confinement.writable.push_back(outside);
  const Execution few = Bash("echo >$O/a; echo >/dev/null; echo >$O/../denied; echo >b");
  const Execution many = Bash("touch $O/{1..300} last");

  EXPECT_THAT(few.changed_paths.value(), ElementsAre(outside / "a", workspace / "b"));
  EXPECT_THAT(many.changed_paths.value(), testing::Contains(workspace / "last"));
  EXPECT_TRUE(many.changed_paths_cut);
}

TEST_P(Writes, AChangeThatTheWitnessCannotPlaceCutsTheList) {
  const Execution deep = Bash(
      "python3 -c \"import os\nfor i in range(20): os.mkdir('d' * 250); os.chdir('d' * 250)\n"
      "open('f', 'w')\"; rm -r d*");

  EXPECT_THAT(deep, RanClean());
  EXPECT_TRUE(deep.changed_paths_cut);
}

TEST_P(Writes, ChangedPathsLeaveOutScratchAndWhatWasOnlyRead) {
  Furnish(workspace);
  const Execution execution =
      Bash("mkdir -p empty d; echo >d/f; mv old moved; rm -f absent; cat moved; echo >$TMPDIR/t");

  EXPECT_THAT(execution.changed_paths.value(), ElementsAre(workspace / "d", workspace / "d/f",
                                                           workspace / "old", workspace / "moved"));
}

TEST_P(Writes, ReadOnlyLeavesOnlyTheScratchDirectory) {
  MakeReadOnly();
  const Execution execution = Bash("echo >$TMPDIR/kept; echo >new");

  EXPECT_TRUE(exists(scratch / "tmp/kept"));
  EXPECT_FALSE(exists(workspace / "new"));
  EXPECT_THAT(execution.sandbox.denials, ElementsAre(Denial{Op::kCreate, workspace / "new"}));
}

TEST_P(Writes, WithTheWitnessOffAllIsHeldAndStderrIsTheEvidence) {
  options.witness = false;
  Furnish(outside);
  const auto before = Snapshot(outside);

  for (const char* script : {"echo >$O/new", "chmod 751 $O/old"}) {
    const Execution execution = Bash(script);
    EXPECT_TRUE(execution.sandbox.denied);
    EXPECT_EQ(execution.sandbox.evidence, Evidence::kStderr);
    EXPECT_EQ(execution.changed_paths, std::nullopt);
  }
  EXPECT_EQ(Snapshot(outside), before);
  EXPECT_THAT(Bash("echo >new && chmod 751 new"), RanClean());
}

}  // namespace
}  // namespace paddock
