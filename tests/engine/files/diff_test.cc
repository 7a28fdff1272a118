#include "engine/src/files/diff.h"

#include <random>

#include "tests/support/testing.h"

namespace paddock {
namespace {

// What a strict `patch` program would make of `before`.
std::string Apply(std::string_view before, std::string_view hunks) {
  std::string after;
  const auto take = [&before] {
    const auto line = before.substr(0, std::min(before.find('\n'), before.size() - 1) + 1);
    before.remove_prefix(line.size());
    return line;
  };
  const std::vector<std::string_view> lines = Split(hunks, '\n');
  size_t taken = 0;
  for (size_t i = 0; i + 1 < lines.size(); ++i) {
    const char mark = lines[i].front();
    const std::string text = Cat(lines[i].substr(1), lines[i + 1].starts_with('\\') ? "" : "\n");
    if (mark == '@') {
      for (const size_t start = std::stoul(text.substr(3)); taken + 1 < start; ++taken) {
        after += take();
      }
    }
    if (mark == ' ' || mark == '-') {
      if (take() != text) return "the hunk does not fit";
      ++taken;
    }
    if (mark == ' ' || mark == '+') after += text;
  }
  return after += before;
}

std::string NumberedLines(int count, int changed_every = 0) {
  std::string text;
  for (int i = 1; i <= count; ++i) {
    text += Cat(changed_every > 0 && i % changed_every == 0 ? "x" : "", i, "\n");
  }
  return text;
}

TEST(Diff, GivesEachDistantChangeItsOwnHunk) {
  EXPECT_EQ(DiffHunks(NumberedLines(17), NumberedLines(17, 8)),
            "@@ -5,7 +5,7 @@\n 5\n 6\n 7\n-8\n+x8\n 9\n 10\n 11\n"
            "@@ -13,5 +13,5 @@\n 13\n 14\n 15\n-16\n+x16\n 17\n");
  EXPECT_EQ(DiffHunks("same\n", "same\n"), "");
}

TEST(Diff, TurnsAnyTextIntoAnyOther) {
  std::mt19937 random(1);
  const auto text = [&](size_t size) {
    std::string bytes;
    while (bytes.size() < size) bytes += "ab\n\n"[random() % 4];
    return bytes;
  };
  for (int round = 0; round < 3000; ++round) {
    const std::string before = text(random() % 80);
    std::string after = before;
    for (size_t edits = random() % 5; edits > 0; --edits) {
      const size_t at = random() % (after.size() + 1);
      const size_t length = random() % 6;
      after.replace(at, length, text(random() % 6));
    }

    ASSERT_EQ(Apply(before, DiffHunks(before, after)), after) << before;
  }
}

TEST(Diff, StaysShortThroughThousandsOfScatteredChanges) {
  const std::string before = NumberedLines(30'000);
  const std::string after = NumberedLines(30'000, 20);

  const std::string hunks = DiffHunks(before, after);

  EXPECT_EQ(std::ranges::count(hunks, '@'), 4 * 1500);
  EXPECT_TRUE(Apply(before, hunks) == after);
}

TEST(Diff, IsStillExactPastItsBudget) {
  const std::string before = NumberedLines(30'000);
  const std::string after = NumberedLines(30'000, 1);

  EXPECT_TRUE(Apply(before, DiffHunks(before, after)) == after);
}

}  // namespace
}  // namespace paddock
