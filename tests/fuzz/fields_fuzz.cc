// The reader that verify trusts in place of a JSON parser, compared with that parser.
#include "events/src/base/codec.h"
#include "events/src/base/json.h"
#include "tests/fuzz/fuzz.h"

namespace paddock {
namespace {

bool Holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

void CheckMember(const Fields& fields, const std::string& key, const Json& value) {
  const std::string_view raw = fields.Raw(key);
  FUZZ_CHECK(value.is_null() ? raw.empty() : Json::parse(raw) == value);
  FUZZ_CHECK(fields.Text(key) == (value.is_string() ? value.get<std::string>() : ""));
  const auto items = ListItems(raw);
  FUZZ_CHECK(items ? value.is_array() && items->size() == value.size() : !value.is_array());
  if (std::int64_t integer = 0; Decode(raw, integer)) FUZZ_CHECK(value == integer);
}

FUZZ_TARGET(fields, input) {
  Fields fields;
  const bool canonical = fields.Read(input);
  const Result<Json> parsed = ParseJson(input, input.size(), kMaxEventDepth);
  if (!parsed || !parsed->is_object()) {
    // Only the parser limits the size of a number.
    return FUZZ_CHECK(!canonical || Holds(parsed.error().message, "64 bits") ||
                      Holds(parsed.error().message, "number overflow"));
  }
  const std::string dumped = Dump(*parsed);
  // Numbers aside, which have many spellings, only one text of a value passes.
  const bool has_number = input.find_first_of("123456789.-") != std::string_view::npos ||
                          Holds(input, "0e") || Holds(input, "0E");
  if (!has_number) FUZZ_CHECK(canonical == (input == dumped));

  FUZZ_CHECK(fields.Read(dumped));
  for (const auto& [key, value] : parsed->items()) {
    // A key is looked up as it is spelt, and none of Paddock's own needs an escape.
    if (Dump(key).size() == key.size() + 2) CheckMember(fields, key, value);
  }
}

}  // namespace
}  // namespace paddock
