#include "sandbox/src/policy/git_changes.h"

#include "sandbox/src/policy/git_config.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

const std::string kCore = "[core]\n\tbare = false\n";
const std::string kOrigin =
    "[remote \"origin\"]\n\turl = https://example.org/a.git\n"
    "\tfetch = +refs/heads/*:refs/remotes/origin/*\n";
const std::string kMain = "[branch \"main\"]\n\tremote = origin\n\tmerge = refs/heads/main\n";
const std::string kClone = kCore + kOrigin + kMain;

bool IsRoutine(const std::string& before, const std::string& after) {
  return IsRoutineGitChange(before, after,
                            [](const std::string& path) { return path.starts_with("/work"); });
}

bool MayAppend(const std::string& text) { return IsRoutine(kClone, kClone + text); }

TEST(GitConfig, IsReadAsGitReadsIt) {
  const std::vector<GitSetting> expected{
      {"core", {}, "bare", {}},           {"a", "B \"c", "key", "one  two"},
      {"a", "b.C", "k", " x;#\ty\\ z"},   {"old", "style", "k-2", ""},
      {"old", "style", "last", "no end"},
  };
  EXPECT_EQ(
      ParseGitConfig("\xEF\xBB\xBF# [not] a = b \\\n[CORE] Bare\r\n"
                     "[a  \"B \\\"\\c\"]\n KEY\t=  one  two  ; comment \\\n"
                     "[A.B \"C\"]k=\" x;#\"\\ty\\\\ \\\nz\n[Old.Style]\nk-2 =\nlast = no end"),
      expected);
}

TEST(GitConfig, WhatGitRefusesOrMayReadOtherwiseIsRefused) {
  for (const std::string& text : std::vector<std::string>{
           "k = v\n", "[]\n", "[a\n", "[a b]\n", "[a \"b\" ]\n", "[a \"b\nc\"]\n", "[a]\n1k = v\n",
           "[a]\nk v\n", "[a]\nk = \"v\n", "[a]\nk = \\x\n", "[a]\nk = v\rj = w\n",
           "[a]\n\vk = v\n", Cat("[a \"b", '\0', "\"]\nk = v\n"),
           Cat("[a \"", std::string(2000, 'b'), "\"]\n"),
           std::string(kMaxGitConfigBytes + 1, '\n')}) {
    EXPECT_FALSE(ParseGitConfig(text)) << text.substr(0, 40);
  }
}

TEST(GitChanges, TheseMayBeAdded) {
  for (const char* text : {
           "",
           "[user]\nname = \"A # B\"\nemail = a@example.org\n",
           "[USER] NAME = A\n",
           "[user]\nname = A \\\n[core] fsmonitor = ./x\n",  // All of it is the name.
           "[branch \"fix#1\"]\nremote = origin\nmerge = \"refs/heads/fix#1\"\nrebase = true\n",
           "[branch \"local\"]\nremote = .\n",
           "[remote \"origin\"]\nfetch = +refs/heads/x:refs/remotes/origin/x\n",
           "[remote \"b\"]\nurl = host:b\ntagOpt = --no-tags\n[branch \"x\"]\nremote = b\n",
           "[submodule \"lib\"]\nactive = true\n",
           "[submodule \"lib\"]\nurl = /work/lib\nupdate = rebase\n",
       }) {
    EXPECT_TRUE(MayAppend(text)) << text;
  }
}

TEST(GitChanges, TheseMayNot) {
  for (const char* text : {
           "[core]\nfsmonitor = ./x\n",
           "[CoRe]\nHooksPath = x\n",
           "[core]\nbare = false\n",
           "[alias]\nst = !x\n",
           "[include]\npath = ../x\n",
           "[includeIf \"gitdir:/\"]\npath = ../x\n",
           "[user]\nname = A\n[core] pager = x\n",
           "[user]\nname = A # \\\n[core] pager = x\n",  // A comment is never continued.
           "[user]\nname = A \\\\\n[core] pager = x\n",
           "[user]\nname = A\\nB\n",
           "[user]\nname\n",
           "[user]\nsigningkey = x\n",
           "[user \"a\"]\nname = A\n",
           "[url \"https://other.example/\"]\ninsteadOf = https://example.org/\n",
           "[remote]\npushDefault = origin\n",
           "[remote \"origin\"]\nurl = https://other.example/a\n",
           "[Remote.Origin]\nURL = https://other.example/a\n",
           "[remote \"ori\\gin\"]\nurl = https://other.example/a\n",
           "[remote \"origin\"]\npushurl = https://other.example/a\n",
           "[remote \"origin\"]\nuploadpack = ./x\n",
           "[remote \"origin\"]\npush = +refs/heads/x:refs/heads/main\n",
           "[remote \"origin\"]\nfetch = +refs/heads/*:refs/heads/*\n",
           "[remote \"origin\"]\nfetch = +refs/heads/x:refs/remotes/origin/main\n",
           "[remote \"b\"]\nurl = host:b\nurl = host:c\n",
           "[remote \"b\"]\nurl = host:b\nmirror = true\n",
           "[remote \"b\"]\nfetch = +refs/heads/*:refs/remotes/b/*\n",
           "[remote \".\"]\nurl = host:b\n",
           "[remote \"https://example.org/a.git\"]\nurl = host:b\n",
           "[branch \"x\"]\nremote = https://other.example/a\n",
           "[branch \"x\"]\nremote = absent\n",
           "[branch \"x\"]\nremote = ORIGIN\n",
           "[branch \"x\"]\nmerge = --upload-pack=x\n",
           "[branch \"main\"]\npushRemote = origin\n",
           "[branch \"main\"]\nmergeOptions = -s x\n",
           "[submodule \"lib\"]\nupdate = !x\n",
           "[submodule \"lib\"]\nupdate = \"\"!x\n",
           "[submodule \"lib\"]\nurl = ext::x\n",
           "[submodule]\nrecurse = true\n",
           "[user\n",
       }) {
    EXPECT_FALSE(MayAppend(text)) << text;
  }
}

TEST(GitChanges, ANewRemoteNeedsAPlainUrl) {
  const auto may_add = [](const char* url) {
    return MayAppend(Cat("[remote \"b\"]\nurl = ", url));
  };
  for (const char* url : {"https://example.org/b.git", "http://u:p%40@127.0.0.1:8080/b%20c",
                          "ssh://git@example.org:22/~b", "git://example.org/b",
                          "git@example.org:team/b.git", "/srv/b c", "../b", "file:///srv/b"}) {
    EXPECT_TRUE(may_add(url)) << url;
  }
  for (const char* url : {"",
                          "ext::sh -c x",
                          "\"ext\":\\\n:x",
                          "fd::3",
                          "https::x",
                          "helper://x",
                          "HTTPS://a/b",
                          "-u./x",
                          "--upload-pack=x",
                          "-oProxyCommand=x:b",
                          "host:-b",
                          "ssh://-oProxyCommand=x/b",
                          "ssh://git@-x/b",
                          "ssh://%2dx/b",
                          "ssh://a/@[-x]/b",
                          "[-x]:b",
                          "ssh://`x`/b",
                          "https:///b",
                          "https://a/b\\nc",
                          "~/b",
                          "/work/b",
                          "file:///work/b",
                          "file:///%77ork/b",
                          "file://a/work"}) {
    EXPECT_FALSE(may_add(url)) << url;
  }
}

TEST(GitChanges, ANewRemoteTakesOverNoName) {
  const std::string remote = "[remote \"b\"]\nurl = host:b\n";
  for (const char* before : {"[include]\npath = x\n", "[branch \"x\"]\nremote = b\n",
                             "[remote]\npushDefault = b\n", "[remote \"b\"]\nvcs = x\n"}) {
    EXPECT_FALSE(IsRoutine(before, before + remote)) << before;
  }
  EXPECT_TRUE(IsRoutine("", remote));
}

TEST(GitChanges, NoUrlIsChangedOrRemoved) {
  for (const std::string header : {"[remote \"b\"]\n", "[submodule \"b\"]\n"}) {
    EXPECT_FALSE(IsRoutine(header + "url = host:a\n", header + "url = host:b\n"));
    EXPECT_FALSE(IsRoutine(header + "url = host:a\n", ""));
    EXPECT_TRUE(IsRoutine(header + "url = host:a\n", header + "URL=\"host:a\"\n"));
  }
  EXPECT_FALSE(IsRoutine(kClone, kOrigin + kMain));
}

TEST(GitChanges, ABranchTakesItsSettingsAlongAndAway) {
  const std::string own = "pushRemote = fork\ndescription = one\\ntwo\n";
  const std::string old_name = "[branch \"a\"]\n" + own;
  const std::string new_name = "[branch \"b\"]\n" + own;

  EXPECT_TRUE(IsRoutine(old_name + kClone, new_name + kClone));
  EXPECT_TRUE(IsRoutine(old_name + kClone, kClone));
  EXPECT_FALSE(IsRoutine(old_name, old_name + new_name));
  EXPECT_FALSE(IsRoutine(old_name, new_name + "mergeOptions = -s x\n"));
  EXPECT_FALSE(IsRoutine(kClone + own, kClone));
}

TEST(GitChanges, TheOtherSettingsKeepTheirOrder) {
  const std::string include = "[include]\npath = ../shared\n";
  const std::string off = "[core]\nfsmonitor = false\n";

  EXPECT_TRUE(IsRoutine(include + off, include + "[user]\nname = A\n" + off));
  EXPECT_FALSE(IsRoutine(include + off, off + include));
}

}  // namespace
}  // namespace paddock
