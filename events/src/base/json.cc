#include "events/src/base/json.h"

#include <vector>

#include <paddock/text.h>

#include "events/src/base/utf8.h"

namespace paddock {
namespace {

// Builds a value from the parser's events, and stops at what the parser itself lets through.
class StrictBuilder final : public Json::json_sax_t {
 public:
  StrictBuilder(Json& root, size_t max_depth, std::string& problem)
      : next_(&root), max_depth_(max_depth), problem_(problem) {}

  bool null() override { return Put(nullptr); }
  bool boolean(bool value) override { return Put(value); }
  bool number_integer(number_integer_t value) override { return Put(value); }
  bool number_unsigned(number_unsigned_t value) override { return Put(value); }
  bool number_float(number_float_t value, const string_t& text) override {
    if (text.find_first_of(".,eE") != std::string::npos) return Put(value);
    return Stop("an integer does not fit in 64 bits; send it as a string");
  }
  bool string(string_t& value) override { return Put(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return Open(Json::value_t::object); }
  bool start_array(size_t /*size*/) override { return Open(Json::value_t::array); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool key(string_t& name) override {
    const auto [member, added] = open_.back()->get_ref<Json::object_t&>().try_emplace(name);
    next_ = &member->second;
    return added || Stop(Cat("the key \"", FirstChars(name, 80), "\" appears twice"));
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    // The message opens with the library's own error number, and may quote any amount of input.
    const std::string_view message = error.what();
    return Stop(ToUtf8(FirstChars(message.substr(message.find("] ") + 2), 300)));
  }

 private:
  Json& Slot() {
    return !open_.empty() && open_.back()->is_array() ? open_.back()->emplace_back() : *next_;
  }
  bool Put(Json value) {
    Slot() = std::move(value);
    return true;
  }
  bool Open(Json::value_t kind) {
    if (open_.size() == max_depth_) return Stop(Cat("nested deeper than ", max_depth_));
    open_.push_back(&(Slot() = kind));
    return true;
  }
  bool Close() {
    open_.pop_back();
    return true;
  }
  bool Stop(std::string problem) {
    problem_ = std::move(problem);
    return false;
  }

  std::vector<Json*> open_;
  Json* next_;  // Where a value goes unless an array is open.
  size_t max_depth_;
  std::string& problem_;
};

}  // namespace

Result<Json> ParseJson(std::string_view text, size_t max_bytes, size_t max_depth) {
  if (text.size() > max_bytes) {
    return Fail(Code::kInvalidArguments, "invalid JSON: longer than ", max_bytes, " bytes");
  }
  // The parser would take it for the end of the input.
  if (text.find('\0') != std::string_view::npos) {
    return Fail(Code::kInvalidArguments, "invalid JSON: it holds a NUL byte");
  }
  Json value;
  std::string problem;
  StrictBuilder builder(value, max_depth, problem);
  if (Json::sax_parse(text, &builder)) return value;
  return Fail(Code::kInvalidArguments, "invalid JSON: ", problem);
}

Status CheckJson(std::string_view text) {
  TRY(ParseJson(text));
  return {};
}

std::string Dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace paddock
