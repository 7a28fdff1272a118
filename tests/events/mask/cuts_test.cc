#include "events/src/mask/cuts.h"

#include "events/src/mask/mask.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

using testing::HasSubstr;
using testing::Not;

// Every secret here is made of the letters Q and Z and the digit 7, and nothing else has a Q.
class EachSecret : public testing::TestWithParam<std::string> {
 protected:
  const std::string text = Cat("first line\n", GetParam(), "\nlast line\n");
};

std::string Filler(size_t size) { return Join(std::vector<std::string>(size / 4, "Q7zQ"), ""); }

INSTANTIATE_TEST_SUITE_P(
    Cuts, EachSecret,
    testing::Values(Cat("DB_PASSWORD=", Filler(16)), Cat("{\"token\": \"", Filler(8), " QQ\"}"),
                    Cat("pg://app:", Filler(12), "@db/x"), Cat("ghp_", Filler(36)),
                    Cat("<password>", Filler(12), "</password>"),
                    Cat("\x1b[31mAPI_KEY\x1b[0m=", Filler(12)),
                    Cat("- name: API_TOKEN\n  value: ", Filler(12)),
                    Cat("db:5432:shop:app:", Filler(12)),
                    Cat("-----BEGIN PRIVATE", " KEY-----\n", Filler(64), "\n", Filler(64), "\n",
                        Filler(8), "\n-----END PRIVATE", " KEY-----")));

TEST_P(EachSecret, SurvivesNoCut) {
  for (size_t chars = 0; chars <= text.size(); ++chars) {
    EXPECT_THAT(MaskText(MaskableHead(text, chars)), Not(HasSubstr("Q"))) << chars;
    EXPECT_THAT(MaskText(MaskableTail(text, chars)), Not(HasSubstr("Q"))) << chars;
  }
  EXPECT_EQ(MaskableHead(text, 7), "first l");
  EXPECT_EQ(MaskableTail(text, 7), "t line\n");
}

TEST_P(EachSecret, IsMaskedInBothPartsOfAStream) {
  for (size_t cut = 0; cut <= text.size(); ++cut) {
    const std::string masked = MaskPart(text.substr(0, cut), {.more_follows = true}) +
                               MaskPart(text.substr(cut), {.before = text.substr(0, cut)});

    EXPECT_THAT(masked, Not(HasSubstr("Q"))) << cut;
    EXPECT_THAT(masked,
                AllOf(testing::StartsWith("first line\n"), testing::EndsWith("last line\n")));
  }
}

}  // namespace
}  // namespace paddock
