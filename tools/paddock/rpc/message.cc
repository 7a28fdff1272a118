#include "tools/paddock/rpc/message.h"

#include <nlohmann/json.hpp>
#include <paddock/text.h>

#include "events/src/base/fail.h"

namespace paddock::cli {
namespace {

using nlohmann::json;

// Looks for the id of a line that was refused, so that its sender need not wait for ever. It builds
// nothing, so neither depth nor size matters.
class IdFinder final : public json::json_sax_t {
 public:
  // "null" unless the line has exactly one that could be read.
  std::string id() const { return ids_ == 1 ? id_ : "null"; }
  // Whether the text broke JSON's grammar, rather than one of Paddock's limits.
  bool malformed() const { return malformed_; }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t value) override { return Found(value); }
  bool number_unsigned(number_unsigned_t value) override { return Found(value); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& value) override { return Found(value); }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(size_t /*size*/) override { return Descend(1); }
  bool start_array(size_t /*size*/) override { return Descend(1); }
  bool end_object() override { return Descend(-1); }
  bool end_array() override { return Descend(-1); }

  bool key(string_t& name) override {
    at_id_ = depth_ == 1 && name == "id";
    ids_ += at_id_ ? 1 : 0;
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const json::exception& error) override {
    // The grammar allows half a surrogate pair, and a number too large to hold.
    const std::string_view message = error.what();
    malformed_ = message.find("invalid string: surrogate") == std::string_view::npos &&
                 dynamic_cast<const json::out_of_range*>(&error) == nullptr;
    return false;
  }

 private:
  template <typename Value>
  bool Found(const Value& value) {
    if (at_id_) id_ = json(value).dump();
    return true;
  }
  bool Descend(int levels) {
    depth_ += levels;
    at_id_ = false;
    return true;
  }

  std::string id_ = "null";
  int ids_ = 0;
  int depth_ = 0;
  bool at_id_ = false;
  bool malformed_ = false;
};

Fault RefusedLine(std::string_view line, const Error& error) {
  IdFinder finder;
  json::sax_parse(line, &finder);
  if (finder.malformed() || line.find('\0') != std::string_view::npos) {
    return {.number = kParseError, .message = error.message};
  }
  return {.id = finder.id(), .message = error.message};
}

}  // namespace

const json& Member(const json& object, std::string_view key) {
  static const json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

tl::expected<Message, Fault> ParseMessage(std::string_view line, json& whole) {
  if (const Status checked = CheckJson(line); !checked) {
    return tl::unexpected(RefusedLine(line, checked.error()));
  }
  whole = json::parse(line);
  if (!whole.is_array()) return MessageFrom(whole, line.size());
  return tl::unexpected(Fault{.message = "batches are not served; send one request a line"});
}

tl::expected<Message, Fault> MessageFrom(const json& whole, size_t bytes) {
  static const json kNoParams = json::object();
  MessageId id;
  const auto invalid = [&id](const char* problem) {
    return tl::unexpected(Fault{.id = id.value_or("null"), .message = problem});
  };
  if (!whole.is_object()) return invalid("a request is a JSON object");
  if (const auto given = whole.find("id"); given != whole.end()) {
    if (given->is_structured() || given->is_boolean()) {
      return invalid(R"("id" must be a string, a number or null)");
    }
    id = given->dump();
  }
  if (Member(whole, "jsonrpc") != "2.0") return invalid(R"("jsonrpc" must be "2.0")");
  if (id && !whole.contains("method") && whole.contains("result") != whole.contains("error")) {
    return Message{id, std::nullopt, kNoParams, whole, bytes};
  }
  const json& method = Member(whole, "method");
  if (!method.is_string()) return invalid(R"("method" must be a string)");
  const json& params = Member(whole, "params");
  // Many clients send an empty array when there are no parameters.
  const bool none = params.is_null() || (params.is_array() && params.empty());
  if (!none && !params.is_object()) {
    return tl::unexpected(
        Fault{id, kInvalidParams, R"("params" must be an object: parameters go by name)"});
  }
  return Message{id, method.get<std::string>(), none ? kNoParams : params, whole, bytes};
}

Fault OversizedLine(std::string_view start) {
  IdFinder finder;
  // A number at the very end may have been cut.
  json::sax_parse(start.substr(0, start.rfind(',')), &finder);
  return {
      .id = finder.id(),
      .message = Cat("the line is longer than ", kMaxLineBytes >> 20U, " MiB, and was skipped")};
}

}  // namespace paddock::cli
