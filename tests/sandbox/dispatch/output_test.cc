#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <atomic>
#include <random>

#include "events/src/base/utf8.h"
#include "sandbox/src/dispatch/capture.h"
#include "sandbox/src/network/namespace.h"
#include "tests/sandbox/dispatch/watched.h"

namespace paddock {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Captured : public testing::Test {
 protected:
  Execution Of(size_t chars, std::string_view out, std::string_view err = "", size_t piece = 7) {
    Capture capture(chars, scratch.path());
    for (size_t at = 0; at < std::max(out.size(), err.size()); at += piece) {
      if (at < out.size()) capture.Add(Stream::kStdout, out.substr(at, piece));
      if (at < err.size()) capture.Add(Stream::kStderr, err.substr(at, piece));
    }
    Execution execution;
    capture.Finish(execution);
    return execution;
  }

  const TempDir scratch;
};

std::string Repeated(std::string_view text, size_t times) {
  return Join(std::vector(times, text), "");
}

TEST_F(Captured, WhatFitsIsKeptWholeWithNoSpill) {
  const std::string text = Repeated("\U0001F642", 100);
  const Execution execution = Of(100, text);

  EXPECT_EQ(execution.stdout_text, text);
  EXPECT_FALSE(execution.truncated);
  EXPECT_TRUE(fs::is_empty(scratch.path()));
}

TEST_F(Captured, OneCharacterTooManyIsCutAndSpilled) {
  const std::string text = Cat("<", std::string(99, '.'), ">");
  const Execution execution = Of(100, text);

  EXPECT_TRUE(execution.truncated);
  EXPECT_THAT(execution.stdout_text, testing::MatchesRegex(R"(<\.+.\[\.\.\. 30 bytes omitted.*>)"));
  EXPECT_EQ(Get(execution.spill_path.value()), text);
}

TEST_F(Captured, AShortStreamSurvivesALongOne) {
  const Execution execution = Of(200, std::string(9999, 'o'), "the error");

  EXPECT_EQ(execution.stderr_text, "the error");
  EXPECT_GT(execution.stdout_text.size(), 180);
}

TEST_F(Captured, InvalidBytesAreReplaced) {
  EXPECT_EQ(Of(10, std::string("a\0\xff", 3)).stdout_text, std::string("a\0\uFFFD", 5));
}

TEST_F(Captured, CutsStayWithinTheBudgetAndBetweenCharacters) {
  std::mt19937 random(7);
  const auto text = [&] {
    constexpr std::array<std::string_view, 4> kCharacters{"a", "\u00e9", "\u20ac", "\U0001F642"};
    std::string made;
    for (size_t left = random() % 900; left > 0; --left) made += kCharacters.at(random() % 4);
    return made;
  };
  for (int round = 0; round < 100; ++round) {
    const std::string out = text();
    const std::string err = text();
    const size_t chars = 130 + random() % 300;
    const Execution execution = Of(chars, out, err, 1 + random() % 500);
    const std::string kept = execution.stdout_text + execution.stderr_text;

    EXPECT_EQ(FirstChars(kept, chars), kept);
    EXPECT_THAT(kept, Not(HasSubstr("\uFFFD")));
    EXPECT_THAT(execution.stdout_text, StartsWith(Cat(FirstChars(out, 10))));
    EXPECT_THAT(execution.stderr_text, EndsWith(Cat(LastChars(err, 10))));
    EXPECT_EQ(execution.truncated, kept != out + err);
  }
}

TEST_F(Captured, ASpillThatWasRemovedIsNotClaimed) {
  Capture capture(100, scratch.path());
  capture.Add(Stream::kStdout, std::string(100'000, '.'));
  ASSERT_TRUE(fs::remove(*fs::directory_iterator(scratch.path())));
  Execution execution;
  capture.Finish(execution);

  EXPECT_TRUE(execution.truncated);
  EXPECT_EQ(execution.spill_path, std::nullopt);
}

// Gives this process a disk of `bytes` at `path`, which no other process sees.
bool MountOwnDisk(const fs::path& path, size_t bytes) {
  const std::string user = Cat("0 ", ::geteuid(), " 1");
  const std::string group = Cat("0 ", ::getegid(), " 1");
  if (::unshare(CLONE_NEWNS) != 0) {
    if (::unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return false;
    Put("/proc/self/setgroups", "deny");
    Put("/proc/self/uid_map", user);
    Put("/proc/self/gid_map", group);
  }
  return ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
         ::mount("tmpfs", path.c_str(), "tmpfs", 0, Cat("size=", bytes).c_str()) == 0;
}

TEST_F(Captured, ASpillLeavesATenthOfASmallDiskFree) {
  if (std::getenv("CI") == nullptr && !NetNamespace::Make()) GTEST_SKIP() << "no namespaces";
  const auto flood_twice = [&] {
    constexpr size_t kDisk = 10 << 20;
    if (!MountOwnDisk(scratch.path(), kDisk)) ::_exit(2);
    const std::string flood(kDisk, '.');
    const Execution first = Of(100, flood, "", 1 << 16);
    const Execution second = Of(100, flood, "", 1 << 16);
    std::cerr << "free " << fs::space(scratch.path()).available << ", first "
              << fs::file_size(first.spill_path.value()) << ", second "
              << second.spill_path.has_value() << ", files "
              << std::distance(fs::directory_iterator(scratch.path()), {});
    ::_exit(0);
  };

  EXPECT_EXIT(flood_twice(), testing::ExitedWithCode(0),
              "free 1048576, first 9437184, second 0, files 1");
}

class Streamed : public SandboxWorld {
 protected:
  Streamed() { confinement.mode = Mode::kDangerFullAccess; }
};

TEST_F(Streamed, AFloodIsCountedAndItsSpillIsCapped) {
  const Execution execution = Bash("printf start; head -c 70000000 /dev/zero; printf end");

  EXPECT_EQ(execution.stdout_bytes, 70000008);
  EXPECT_THAT(execution.stdout_text, testing::AllOf(StartsWith("start"), EndsWith("end")));
  EXPECT_EQ(fs::file_size(execution.spill_path.value()), Capture::kMaxSpillBytes);
}

TEST_F(Streamed, TheObserverGetsEverythingOnePieceAtATime) {
  std::string seen;
  std::future<void> resuming;
  std::atomic<int> outstanding = 0;
  const auto on_output = [&](Stream, const std::string& bytes, const Task& resume) {
    EXPECT_EQ(++outstanding, 1);
    seen += bytes;
    resuming = std::async(std::launch::async, [&, resume] {
      --outstanding;
      resume();
    });
  };
  Watched watched(executor(), Script("seq 100000; seq 10 >&2"), confinement,
                  {.on_output = on_output});
  watched.process.Release();

  const Execution execution = watched.End();
  EXPECT_EQ(std::ssize(seen), execution.stdout_bytes + execution.stderr_bytes);
}

TEST_F(Streamed, AStalledObserverHoldsBackTheCommandButNotItsCancellation) {
  std::atomic<int> pieces = 0;
  Watched watched(executor(), Script("yes"), confinement,
                  {.on_output = [&](Stream, const std::string&, const Task&) { ++pieces; }});
  watched.process.Release();
  ASSERT_TRUE(Eventually([&] { return pieces > 0; }));
  Bash("true");
  EXPECT_EQ(pieces, 1);
  watched.process.Cancel();

  EXPECT_EQ(watched.End().ending, Ending::kCancelled);
  EXPECT_EQ(pieces, 1);
}

}  // namespace
}  // namespace paddock
