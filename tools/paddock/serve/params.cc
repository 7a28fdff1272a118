#include "tools/paddock/serve/params.h"

#include <algorithm>
#include <limits>

#include <nlohmann/json.hpp>

#include "tools/paddock/display/console.h"

namespace paddock::cli {
namespace {

using nlohmann::json;

// A NUL would cut a path or a name short on its way to the system.
bool IsPlainString(const json& value) {
  return value.is_string() && value.get_ref<const std::string&>().find('\0') == std::string::npos;
}

bool IsCount(const json& value) {
  return value.is_number_unsigned() &&
         value.get<std::uint64_t>() <= std::numeric_limits<std::int64_t>::max();
}

bool IsHostEvent(const json& event) {
  if (!event.is_object() || !event.contains("type") || !IsPlainString(event["type"])) return false;
  const auto data = event.find("data");
  return data == event.end() ? event.size() == 1
                             : event.size() == 2 && (data->is_object() || data->is_null());
}

std::vector<HostEvent> HostEventsFrom(const json& list) {
  std::vector<HostEvent> events;
  for (const json& given : list) {
    HostEvent& event = events.emplace_back();
    event.type = given["type"].get<std::string>();
    if (given.contains("data") && given["data"].is_object()) event.data = given["data"].dump();
  }
  return events;
}

template <typename Test>
bool AllMembers(const json& container, Test test) {
  return std::all_of(container.begin(), container.end(), test);
}

Result<Arguments::Value> ValueFrom(const Parameter& parameter, const json& value) {
  const auto expected = [&](std::string_view what) {
    return Fail(Code::kInvalidArguments, Spelling(parameter, In::kServe), " must be ", what);
  };
  switch (parameter.type) {
    case Type::kFlag:
      if (!value.is_boolean()) return expected("true or false");
      return value.get<bool>();
    case Type::kInteger:
      if (!IsCount(value)) return expected("a whole number from 0 up");
      return value.get<std::int64_t>();
    case Type::kLabels:
      if (!value.is_object() || !AllMembers(value, IsPlainString)) {
        return expected("an object whose values are strings");
      }
      return value.get<Labels>();
    case Type::kCounts: {
      if (!value.is_object() || !AllMembers(value, IsCount))
        return expected("an object whose values are whole numbers");
      Labels counts;
      for (const auto& [key, count] : value.items()) counts[key] = count.dump();
      return counts;
    }
    case Type::kNames:
      if (!value.is_array() || !AllMembers(value, IsPlainString))
        return expected("a list of strings");
      return value.get<std::vector<std::string>>();
    case Type::kObject:
      if (!value.is_object() && !value.is_string()) return expected("an object, or its JSON text");
      return value.is_object() ? value.dump() : value.get<std::string>();
    case Type::kEvents:
      if (!value.is_array() || !AllMembers(value, IsHostEvent)) {
        return expected(
            R"(a list of objects, each with only a string "type" and an object "data")");
      }
      return HostEventsFrom(value);
    default:
      if (parameter.type == Type::kTime && IsCount(value)) return value.dump();
      if (!IsPlainString(value)) {
        return expected(value.is_string() ? "free of NUL characters" : "a string");
      }
      return value.get<std::string>();
  }
}

Result<const Parameter*> ParameterNamed(const Operation& operation, std::string_view name) {
  if (name == kBy.name) return &kBy;
  std::vector<std::string_view> known;
  for (const Parameter& parameter : operation.parameters) {
    if (!IsIn(parameter, In::kServe)) continue;
    if (parameter.wire_name() == name) return &parameter;
    known.push_back(parameter.wire_name());
  }
  return Fail(Code::kInvalidArguments, "unknown parameter \"", Shorten(name, 80), "\"; ",
              operation.method, " takes: ", known.empty() ? "none" : Join(known));
}

}  // namespace

Result<Arguments> ArgumentsFromParams(const Operation& operation, const json& params) {
  Arguments arguments;
  for (const auto& [name, value] : params.get_ref<const json::object_t&>()) {
    if (value.is_null()) continue;
    const Parameter* parameter = TRY(ParameterNamed(operation, name));
    Arguments::Value typed = TRY(ValueFrom(*parameter, value));
    arguments.Set(parameter->name, std::move(typed));
  }
  TRY(CheckArguments(operation, arguments, In::kServe));
  return arguments;
}

}  // namespace paddock::cli
