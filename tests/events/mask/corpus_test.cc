// Measures MaskText on the samples in corpus/. docs/secrets.md has the figures.
#include <fstream>
#include <iostream>
#include <random>

#include "events/src/base/utf8.h"
#include "events/src/mask/mask.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

struct Sample {
  std::string name;
  std::string text;
  std::vector<std::string> secrets;
};

void AddLine(Sample& sample, std::string_view line) {
  constexpr std::string_view kOpen = "«";
  constexpr std::string_view kClose = "»";
  constexpr std::string_view kEscape = "␛";
  while (!line.empty()) {
    if (line.starts_with(kOpen)) {
      const size_t end = line.find(kClose);
      sample.text += sample.secrets.emplace_back(line.substr(kOpen.size(), end - kOpen.size()));
      line.remove_prefix(end + kClose.size());
    } else {
      const bool escape = line.starts_with(kEscape);
      sample.text += escape ? '\x1b' : line.front();
      line.remove_prefix(escape ? kEscape.size() : 1);
    }
  }
  sample.text += '\n';
}

std::vector<Sample> ReadSamples(std::string_view file) {
  std::ifstream stream(Cat(PADDOCK_MASK_CORPUS, "/", file));
  std::vector<Sample> samples;
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with("== ")) {
      samples.push_back({.name = line.substr(3)});
    } else if (!samples.empty()) {
      AddLine(samples.back(), line);
    }
  }
  return samples;
}

// The names of the samples that went wrong, once for each secret or look-alike.
struct Score {
  std::vector<std::string> misses;
  std::vector<std::string> false_hits;
};

// A secret is missed if either half of it is left. A look-alike is hit if any of it is changed.
Score Measure(std::string_view file) {
  Score score;
  size_t secrets = 0;
  size_t look_alikes = 0;
  for (const Sample& sample : ReadSamples(file)) {
    const std::string masked = MaskText(sample.text);
    secrets += sample.secrets.size();
    look_alikes += sample.secrets.empty() ? 1 : 0;
    if (sample.secrets.empty() && masked != sample.text) score.false_hits.push_back(sample.name);
    for (const std::string& secret : sample.secrets) {
      const size_t half = std::max<size_t>(secret.size() / 2, 4);
      if (masked.find(secret.substr(0, half)) != std::string::npos ||
          masked.find(secret.substr(secret.size() - half)) != std::string::npos) {
        score.misses.push_back(sample.name);
      }
    }
  }
  EXPECT_GT(secrets * look_alikes, 0);
  std::cout << file << ": missed " << score.misses.size() << " of " << secrets << " secrets, hit "
            << score.false_hits.size() << " of " << look_alikes << " look-alikes\n";
  return score;
}

TEST(MaskCorpus, TheSamplesThatTheRulesWereFittedTo) {
  const Score score = Measure("tuning.txt");

  EXPECT_THAT(score.misses, testing::IsEmpty());
  EXPECT_THAT(score.false_hits, testing::IsEmpty());
}

// The manual reports these, and has to change with them.
TEST(MaskCorpus, TheSamplesThatWereHeldOut) {
  const Score score = Measure("held_out.txt");

  EXPECT_THAT(score.misses,
              testing::ElementsAre("rails master key", "appsettings", "kubernetes env, value first",
                                   "terraform output", "aws parameter", "oracle login", "smb login",
                                   "chpasswd", "python login", "csv", "json web key", "plist"));
  EXPECT_THAT(score.false_hits,
              testing::ElementsAre("look-alike: typescript interface", "look-alike: parser",
                                   "look-alike: translations", "look-alike: fetch options",
                                   "look-alike: workflow permissions", "look-alike: nsswitch",
                                   "look-alike: packages", "look-alike: requirements",
                                   "look-alike: tokenizer", "look-alike: css"));
}

TEST(MaskCorpus, SplicedSamplesStayValidAndSettle) {
  const std::vector<Sample> samples = ReadSamples("tuning.txt");
  std::mt19937 random(7);
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (int piece = 0; piece < 4; ++piece) {
      const std::string& sample = samples[random() % samples.size()].text;
      const size_t start = random() % sample.size();
      text += sample.substr(start, random() % 60) + (random() % 8 == 0 ? "é" : "");
    }
    for (const MaskAs kind :
         {MaskAs::kCommand, MaskAs::kSource, MaskAs::kCode, MaskAs::kChange, MaskAs::kText}) {
      const std::string masked = Mask(kind, text);
      ASSERT_EQ(Mask(kind, masked), masked) << text;
      ASSERT_TRUE(IsUtf8(masked)) << text;
    }
  }
}

}  // namespace
}  // namespace paddock
