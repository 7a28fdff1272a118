// Everyday git, in a clone whose configuration is protected.

#include "sandbox/src/policy/roots.h"
#include "sandbox/src/policy/survey.h"
#include "tests/sandbox/fixture.h"

namespace paddock {
namespace {

using testing::HasSubstr;
using testing::Not;

class Git : public BackendWorld {
 protected:
  void SetUp() override {
    BackendWorld::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    Put(root.path() / "home/.gitconfig",
        "[user]\nname = Test\nemail = test@example.org\n[protocol \"file\"]\nallow = always\n");
    Unconfined(
        "set -e; cd $O; git init -qb main; git commit -q --allow-empty -m one; git branch topic\n"
        "git branch other; git clone -q $O $W");
    WorkIn(workspace);
  }

  void WorkIn(const fs::path& directory) {
    confinement =
        FileRules(Mode::kWorkspaceWrite, {directory, scratch, SeparateGitDirectory(directory)},
                  {.state = state, .protect = {".git/hooks", ".git/config"}});
  }

  std::string Setting(const std::string& key) {
    return std::string(Trim(Unconfined(Cat("git config --local ", key, " || echo unset"))));
  }

  const fs::path config = workspace / ".git/config";
};
PADDOCK_ON_EACH_BACKEND(Git);

TEST_P(Git, BranchesAreTrackedRenamedAndDeleted) {
  EXPECT_THAT(Bash("set -e; git switch -q --track origin/topic; git checkout -q other\n"
                   "git branch -m topic renamed; git branch -q -u origin/main renamed\n"
                   "git switch -q main; git branch -d other; git config user.name 'A B'"),
              RanClean());

  EXPECT_EQ(Setting("branch.renamed.merge"), "refs/heads/main");
  EXPECT_EQ(Setting("branch.topic.remote"), "unset");
  EXPECT_EQ(Setting("branch.other.remote"), "unset");
  EXPECT_EQ(Setting("user.name"), "A B");
  EXPECT_FALSE(exists(workspace / ".git/config.lock"));
}

TEST_P(Git, ARemoteIsAddedAndPushedTo) {
  EXPECT_THAT(Bash("set -e; git remote add -f fork $O; git remote add near ../outside\n"
                   "git remote add far git@example.org:a.git"),
              RanClean());
  AllowWrites(confinement, outside);
  EXPECT_THAT(Bash("git switch -qc new && git push -qu fork new"), RanClean());

  EXPECT_EQ(Setting("branch.new.remote"), "fork");
  EXPECT_EQ(Setting("remote.far.fetch"), "+refs/heads/*:refs/remotes/far/*");
}

TEST_P(Git, SubmodulesAreAddedAndInitialised) {
  EXPECT_THAT(Bash("git submodule -q add $O lib && git commit -qm lib"), RanClean());
  Unconfined("git submodule -q deinit lib");
  ASSERT_EQ(Setting("submodule.lib.url"), "unset");

  EXPECT_THAT(Bash("git submodule -q update --init"), RanClean());
  EXPECT_EQ(Setting("submodule.lib.url"), outside);
}

TEST_P(Git, ALinkedWorktreeAndASubmoduleAreWorkedIn) {
  Unconfined("git worktree add -q ../linked; git submodule -q add $O lib");
  for (const fs::path& directory : {root.path() / "linked", workspace / "lib"}) {
    WorkIn(directory);
    EXPECT_THAT(Bash("set -e; git switch -q topic; echo >b; git add b; git commit -qm b\n"
                     "git rev-parse @{u}"),
                RanClean());
    EXPECT_EQ(Bash("git config core.pager x").sandbox.denied, under_bwrap());
  }
  EXPECT_TRUE(Bash("echo >$W/.git/description").sandbox.denied);
}

TEST_P(Git, GitDataCountOnlyIfTheyNameTheWorkspaceBack) {
  Unconfined("git submodule -q add $O lib; mkdir copy; cp lib/.git copy");
  Put(root.Make("pointer") / ".git", Cat("gitdir: ", outside, "/.git\n"));

  EXPECT_EQ(SeparateGitDirectory(workspace / "lib"), workspace / ".git/modules/lib");
  EXPECT_EQ(SeparateGitDirectory(workspace / "copy"), "");
  EXPECT_EQ(SeparateGitDirectory(root.path() / "pointer"), "");
}

TEST_P(Git, NoEditorIsWaitedForUnlessTheCommandNamesIt) {
  Unconfined("git config --global core.editor false; git config --global sequence.editor false");

  EXPECT_THAT(Bash("git commit -q --allow-empty --amend && git rebase -qi --root"), RanClean());
  EXPECT_THAT(Bash("git -c core.editor='echo two >' commit -q --allow-empty --amend"), RanClean());
  EXPECT_EQ(Unconfined("git log --format=%s"), "two\n");
}

// Only mounts protect a file in a writable root.
class GitUnderMounts : public Git {};
INSTANTIATE_TEST_SUITE_P(Each, GitUnderMounts, testing::Values(Backend::kBwrap),
                         testing::PrintToStringParamName());

TEST_P(GitUnderMounts, OtherChangesAreDeniedWholeAndWorkOnceApproved) {
  const Confinement protecting = confinement;
  for (const char* command :
       {"git config core.pager x", "git remote set-url origin https://example.org/a",
        "git remote add own $W/own.git", "git remote add back $O/../workspace/own.git",
        "git remote add relative own.git", "git remote rename origin renamed"}) {
    const std::string before = Get(config);
    confinement = protecting;
    EXPECT_THAT(Bash(command).sandbox.denials, testing::Contains(Denial{Op::kRename, config}))
        << command;
    EXPECT_EQ(Get(config), before);
    EXPECT_FALSE(exists(workspace / ".git/config.lock"));

    AllowWrites(confinement, config);
    EXPECT_THAT(Bash(command), RanClean()) << command;
    EXPECT_NE(Get(config), before);
  }
}

TEST_P(GitUnderMounts, TheFileStaysProtectedAfterARoutineChange) {
  const Execution execution = Bash("git config user.name A && echo '[alias]' >>.git/config");

  EXPECT_THAT(execution.sandbox.denials, testing::ElementsAre(Denial{Op::kWrite, config}));
  EXPECT_THAT(execution.sandbox.gaps, Not(testing::Contains("protected-paths")));
  EXPECT_THAT(Get(config), AllOf(HasSubstr("name = A"), Not(HasSubstr("alias"))));
  EXPECT_THAT(*Bash("git config user.name B").changed_paths, testing::Contains(config));
}

TEST_P(GitUnderMounts, OnlyARegularLockFileOfALoneConfigIsCommitted) {
  const std::string before = Get(config);
  const std::string commit = "; mv .git/config.lock .git/config; rm -f .git/config.lock";
  const std::string routine = "(cat .git/config; echo '[user] name = A') >";

  EXPECT_TRUE(Bash("mkfifo .git/config.lock" + commit).sandbox.denied);
  EXPECT_TRUE(Bash(routine + "a; ln -s ../a .git/config.lock" + commit).sandbox.denied);
  Unconfined("ln .git/config $O/twin");
  EXPECT_TRUE(Bash(routine + ".git/config.lock" + commit).sandbox.denied);
  EXPECT_EQ(Get(config), before);

  Unconfined("rm $O/twin");
  EXPECT_THAT(Bash(routine + ".git/config.lock" + commit), RanClean());
  EXPECT_EQ(Setting("user.name"), "A");
}

}  // namespace
}  // namespace paddock
