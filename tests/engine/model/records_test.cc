#include "engine/src/model/records.h"

#include <set>

#include "tests/support/testing.h"

namespace paddock {
namespace {

Result<Record> Read(std::string type, std::string data) {
  return ReadRecord({.seq = 7, .type = std::move(type), .data = std::move(data)});
}

template <size_t... kIndex>
std::vector<Record> OneOfEachKind(std::index_sequence<kIndex...> /*kinds*/) {
  return {Record(std::in_place_index<kIndex>)...};
}

TEST(Records, EachKindHasATypeOfItsOwnAndIsReadAsItWasWritten) {
  std::set<std::string_view> types;
  for (Record& record : OneOfEachKind(std::make_index_sequence<std::variant_size_v<Record>>())) {
    if (auto* const turn = std::get_if<record::KnobTurned>(&record))
      turn->change.gate = Gate::kAuto;
    SCOPED_TRACE(TypeOf(record));
    const Record read = Must(Read(std::string(TypeOf(record)), DataOf(record)));

    EXPECT_TRUE(types.insert(TypeOf(record)).second);
    EXPECT_EQ(read.index(), record.index());
    EXPECT_EQ(DataOf(read), DataOf(record));
  }
}

TEST(Records, AFieldOrATypeOfALaterReleaseIsPassedOver) {
  EXPECT_EQ(
      std::get<record::GrantRevoked>(Must(Read("sandbox/revoke", R"({"id":"g","later":[1]})"))).id,
      "g");
  EXPECT_TRUE(std::holds_alternative<record::Other>(Must(Read("sandbox/later", R"({"id":1})"))));
}

TEST(Records, AMalformedOneNamesItsEventAndItsField) {
  EXPECT_THAT(Read("sandbox/revoke", "{}"),
              FailsWith(Code::kCorruptLog, "event 7 (sandbox/revoke) is malformed: id is missing"));
  EXPECT_THAT(Read("tool/start", R"({"confinement":{"writable":[1]}})"),
              FailsWith(Code::kCorruptLog, "confinement: writable: a string"));
  EXPECT_THAT(Read("chat/message", R"({"b":1,"a":1})"), FailsWith(Code::kCorruptLog, "canonical"));
}

}  // namespace
}  // namespace paddock
