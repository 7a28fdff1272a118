// Everyday work goes through with no denial.

#include "tests/sandbox/fixture.h"

namespace paddock {
namespace {

class Work : public BackendWorld {
 protected:
  void MakeRepository() {
    Put(root.path() / "home/.gitconfig", "[user]\nname = Test\nemail = test@example.org\n");
    Unconfined("git init -qb main . && echo 1 >file && git add file && git commit -qm one");
    confinement.protect = {workspace / ".git/hooks", workspace / ".git/config"};
  }
};
PADDOCK_ON_EACH_BACKEND(Work);

TEST_P(Work, GitCommitsRebasesAndCollects) {
  MakeRepository();
  EXPECT_THAT(Bash("set -e; git checkout -qb topic; echo 2 >two; git add two; git commit -qm two\n"
                   "git checkout -q main; echo 3 >>file; git stash -q; git stash pop -q\n"
                   "git commit -qam three; git rebase -q main topic; git gc -q; git fsck\n"
                   "git clone -q . $TMPDIR/clone"),
              RanClean());
}

TEST_P(Work, GitMayRewriteItsProtectedConfigAsItWas) {
  MakeRepository();

  EXPECT_THAT(Bash("set -e; git branch a; git branch -m a b; git branch -d b"), RanClean());
  EXPECT_FALSE(exists(workspace / ".git/config.lock"));
  EXPECT_EQ(Bash("git config a.b c").sandbox.denied, under_bwrap());
  EXPECT_EQ(Get(workspace / ".git/config").find("[a]") == std::string::npos, under_bwrap());
}

TEST_P(Work, GitsIndexRefreshIsNoiseButAddingIsNot) {
  MakeRepository();
  Unconfined("touch -d @1000 file");
  MakeReadOnly();

  EXPECT_THAT(Bash("set -e; unset GIT_OPTIONAL_LOCKS; git status; git -C . diff; git describe "
                   "--always --dirty"),
              RanClean());
  EXPECT_TRUE(Bash("git add file").sandbox.denied);
}

TEST_P(Work, PythonsBytecodeIsNoise) {
  Put(workspace / "module.py", "");
  MakeReadOnly();
  EXPECT_THAT(Bash("python3 -c 'import module'"), RanClean());
}

TEST_P(Work, TelemetryAndHistoryAreNoiseOnlyFromTheirOwnPrograms) {
  for (const auto& [program, path] :
       {std::pair("go", ".config"), std::pair("/go/pkg/tool/vet", ".config"),
        std::pair("python3", ".python_history")}) {
    EXPECT_FALSE(Bash(Cat("exec -a ", program, " mkdir $O/", path)).sandbox.denied) << program;
    EXPECT_TRUE(Bash(Cat("mkdir $O/", path)).sandbox.denied);
    EXPECT_TRUE(Bash(Cat("exec -a ", program, " mkdir $O/other")).sandbox.denied);
  }
  EXPECT_TRUE(Bash("exec -a go mkdir env $O/.config").sandbox.denied);
  EXPECT_TRUE(fs::is_empty(outside));
}

TEST_P(Work, AnUnnamedFileIsDeniedOnlyInADirectory) {
  fs::create_directory_symlink(workspace, outside / "link");
  const auto make_in = [&](const char* directory) {
    return Bash(
        Cat("python3 -c \"import tempfile; tempfile.TemporaryFile(dir='", directory, "')\""));
  };
  EXPECT_THAT(make_in("$O/link"), RanClean());
  EXPECT_TRUE(make_in("$O").sandbox.denied);
}

TEST_P(Work, AnInteractiveShellKeepsItsHistoryInScratch) {
  const Execution execution = Bash("bash --norc -i <<<': remembered' 2>/dev/null; cat $HISTFILE");

  EXPECT_THAT(execution, RanClean());
  EXPECT_EQ(execution.stdout_text, ": remembered\n");
}

TEST_P(Work, ShellPlumbingNeedsNothingWritable) {
  MakeReadOnly();
  const Execution execution = Bash(
      "set -e; cat; cat <(echo a) >/dev/stdout; echo b | tee /dev/stderr >/dev/null\n"
      "rm $(mktemp); wc -l <<<$(seq 50000)");

  EXPECT_THAT(execution, RanClean());
  EXPECT_EQ(execution.stdout_text, "a\n50000\n");
  EXPECT_EQ(execution.stderr_text, "b\n");
}

TEST_P(Work, ArchivesKeepTheirMetadata) {
  Unconfined(
      "mkdir -p $O/tree/d; cd $O/tree; echo >d/f; ln -s d/f link; chmod 751 d/f\n"
      "touch -h -d @1000.5 d/f link d; tar --format=posix --owner=4321 -cf ../archive .");

  const Execution execution =
      Bash("tar xpf $O/archive && cp -a d copy && stat -c '%a %.1Y %u' link copy/f");
  EXPECT_THAT(execution, RanClean());
  const uid_t owner = machine.root ? 4321 : ::geteuid();
  EXPECT_EQ(execution.stdout_text, Cat("777 1000.5 ", owner, "\n751 1000.5 ", owner, "\n"));
}

TEST_P(Work, MetadataCallsFailAsTheyWouldOutside) {
  Put(workspace / "calls.py",
      "import os\n"
      "open('file', 'w').close()\n"
      "gone = os.open('gone', os.O_CREAT); os.unlink('gone')\n"
      "for call in (lambda: os.chmod('absent', 0), lambda: os.chmod('file/', 0),\n"
      "             lambda: os.chmod('', 0), lambda: os.chmod('x' * 5000, 0),\n"
      "             lambda: os.fchmod(99, 0), lambda: os.fchmod(gone, 0),\n"
      "             lambda: os.fchmod(os.pipe()[0], 0), lambda: os.fchmod(os.memfd_create('m'), "
      "0),\n"
      "             lambda: os.setxattr('file', 'user.k', b'', os.XATTR_REPLACE),\n"
      "             lambda: os.setxattr('file', 'user.k', bytes(70000)),\n"
      "             lambda: os.chown('file', -1, -1), lambda: os.utime('.')):\n"
      "  try: print(call())\n"
      "  except OSError as error: print(error.errno)\n");

  const Execution execution = Bash("python3 calls.py");
  EXPECT_THAT(execution, RanClean());
  EXPECT_EQ(execution.stdout_text, Unconfined("python3 calls.py"));
}

TEST_P(Work, AParallelMakeSeesNoInterruptions) {
  Put(workspace / "Makefile",
      "all: $(addprefix out/,$(shell seq 60))\n"
      "out/%:\n\t@mkdir -p out; true & true & echo >$@.new; chmod 700 $@.new; mv $@.new $@; "
      "wait\n");
  EXPECT_THAT(Bash("make -j8 && test $(ls out | wc -l) = 60"), RanClean());
}

}  // namespace
}  // namespace paddock
