#include "engine/src/tools/arguments.h"

#include "events/src/base/json.h"

namespace paddock {
namespace {

template <typename T>
std::optional<T> MemberAs(const Json& object, std::string_view name) {
  const auto found = object.find(name);
  return found == object.end() ? std::nullopt : std::optional(found->get<T>());
}

}  // namespace

ToolArguments::ToolArguments() : value_(std::make_shared<Json>()) {}

Result<ToolArguments> ToolArguments::Parse(std::string_view json) {
  ToolArguments arguments;
  arguments.value() = TRY(ParseJson(Trim(json).empty() ? "{}" : json));
  if (const auto* const text = arguments.value().get_ptr<const std::string*>()) {
    arguments.value() = ParseJson(*text).value_or(Json());
  }
  if (arguments.value().is_object()) return arguments;
  return Fail(Code::kInvalidArguments, "the arguments must be a JSON object");
}

bool ToolArguments::Has(std::string_view name) const { return value_->contains(name); }

std::string ToolArguments::Text(std::string_view name) const {
  return MemberAs<std::string>(*value_, name).value_or("");
}

std::vector<std::string> ToolArguments::Texts(std::string_view name) const {
  return MemberAs<std::vector<std::string>>(*value_, name).value_or(std::vector<std::string>());
}

std::optional<std::int64_t> ToolArguments::Count(std::string_view name) const {
  return MemberAs<std::int64_t>(*value_, name);
}

std::optional<double> ToolArguments::Seconds(std::string_view name) const {
  return MemberAs<double>(*value_, name);
}

bool ToolArguments::Flag(std::string_view name) const {
  return MemberAs<bool>(*value_, name) == true;
}

std::string ToolArguments::Encoded(const std::vector<std::string_view>& without) const {
  if (without.empty()) return Dump(*value_);
  Json rest = *value_;
  for (const std::string_view name : without) rest.erase(name);
  return Dump(rest);
}

}  // namespace paddock
