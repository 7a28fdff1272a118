#include "tests/engine/files/workspace.h"

namespace paddock {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

using LookAlikes = ToolWorkspace;

TEST_F(LookAlikes, AMissingNameIsAnsweredWithTheOneThatExists) {
  const std::pair<const char*, const char*> names[] = {
      {"Shot 9.41\u202fPM.png", "Shot 9.41 PM.png"},
      {"two  words ", "two words"},
      {"cafe\u0301/menu", "caf\u00e9/menu"},
      {"\u00c5ngstr\u00f6m", "A\u030angstro\u0308m"},
      {"\u1112\u1161\u11ab", "\ud55c"},
      {"\u304b\u3099", "\u304c"},
      {"Docs/README.md", "docs/readme.md"},
      {"\u0419", "\u0438\u0306"},
      {"it\u2019s", "it's"}};
  for (const auto& [real, asked] : names) {
    Put(ws / real, "a\n");
    const auto suggests = Reports(Code::kNotFound, Cat("Did you mean \"", ws / real, "\""));

    EXPECT_THAT(ReadContent({ws / asked}, context), suggests);
    EXPECT_THAT(ApplyChange({ws / asked, FilePatch{"a", "b"}}, context), suggests);
    EXPECT_THAT(ApplyChange({ws / asked, FileRemoval{}}, context), suggests);
    EXPECT_THAT(PlanSearch({"a", ws / asked}, context), FailsWith(Code::kNotFound, real));
    EXPECT_EQ(Get(ws / real), "a\n");
  }
}

TEST_F(LookAlikes, TheDifferenceIsSpeltOut) {
  Put(ws / "a\u202fb", "");

  EXPECT_THAT(ReadContent({ws / "a b"}, context).notes, HasSubstr(R"(/a\u202fb")"));
}

TEST_F(LookAlikes, NeitherAnotherNameNorAHiddenOneIsSuggested) {
  Put(ws / "\u4e00", "");
  Put(ws / "Keys", "");
  EXPECT_THAT(ReadContent({ws / "keys"}, context).notes, HasSubstr("Keys"));
  context.confinement.hide = {ws / "Keys"};

  for (const char* name : {"\u4e8c", "keys"}) {
    EXPECT_THAT(ReadContent({ws / name}, context).notes, Not(HasSubstr("mean")));
  }
}

TEST_F(LookAlikes, ANewFileIsToldOfItsTwin) {
  Put(ws / "Makefile", "old");

  EXPECT_THAT(ApplyChange({ws / "makefile", FileWrite{"new"}}, context).notes,
              HasSubstr("/Makefile"));
  EXPECT_EQ(Get(ws / "Makefile"), "old");
}

}  // namespace
}  // namespace paddock
