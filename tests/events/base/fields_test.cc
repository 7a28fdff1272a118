#include "events/src/base/fields.h"

#include <random>

#include "events/src/base/json.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

using ::testing::ElementsAre;

TEST(Fields, GivesTheMembersOfTheOuterObject) {
  Fields fields;
  ASSERT_TRUE(fields.Read(R"({"a":{"n":1},"list":[1,{"b":[]}],"n":-7,"none":null,"s":"x\n\"é"})"));

  EXPECT_EQ(fields.Raw("a"), R"({"n":1})");
  EXPECT_EQ(fields.Raw("none"), "");
  EXPECT_EQ(fields.Text("s"), "x\n\"é");
  EXPECT_EQ(fields.Text("n"), "");
  EXPECT_THAT(ListItems(fields.Raw("list")).value(), ElementsAre("1", R"({"b":[]})"));
}

TEST(Fields, RefusesEveryOtherSpelling) {
  for (const char* text :
       {"", "[]", "{} ", R"({"a": 1})", R"({"b":1,"a":1})", R"({"a":1,"a":1})", R"({"a":01})",
        R"({"a":1,})", R"({"a":"\u00e9"})", R"({"a":"\u000a"})", R"({"a":"\/"})", R"({"a":"x)",
        "{\"a\":\"long enough for a word \t\"}", "{\"a\":\"long enough for a word \xc3\"}"}) {
    Fields fields;
    EXPECT_FALSE(fields.Read(text)) << text;
    EXPECT_EQ(fields.Raw("a"), "");
  }
}

TEST(Fields, NestsAsDeepAsAnEventMay) {
  const auto nested = [](size_t depth) {
    return Cat(R"({"a":)", std::string(depth - 1, '['), std::string(depth - 1, ']'), "}");
  };
  EXPECT_TRUE(Fields().Read(nested(kMaxEventDepth)));
  EXPECT_FALSE(Fields().Read(nested(kMaxEventDepth + 1)));
}

TEST(Fields, AcceptsWhateverTheEngineWrites) {
  const std::vector<std::string> pieces = {"a",    "#",    "\"", "\\", "\n", "\x01",
                                           "\x1f", "\x7f", "é",  "😀", " ",  "plain text"};
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test is to be repeatable.
  const auto text = [&] {
    std::string made;
    for (auto left = random() % 6; left > 0; --left) made += pieces[random() % pieces.size()];
    return made;
  };
  for (int round = 0; round < 500; ++round) {
    const std::string value = text();
    const Json data = {{text(), 1e-7}, {text(), {{text(), true}, {text(), 0}}}, {"value", value}};
    const std::string canonical = Dump(data);
    Fields fields;
    ASSERT_TRUE(fields.Read(canonical)) << canonical;
    ASSERT_EQ(fields.Text("value"), value);
  }
}

}  // namespace
}  // namespace paddock
