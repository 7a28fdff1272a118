#include "engine/src/tools/schema.h"

#include <cmath>

#include "events/src/base/json.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

constexpr size_t kLongestList = 50;

// A denial's own text says what to ask for and how, so these say little.
std::vector<ToolParameter> ParametersOf(const ToolSpec& spec, bool escalation) {
  std::vector<ToolParameter> all = spec.parameters;
  if (!escalation || !spec.traits.can_escalate()) return all;
  all.push_back({kJustification, ValueType::kText, false,
                 "Try without more access first. After a denial: why the user should allow it."});
  all.push_back(
      {kWantedPaths, ValueType::kTexts, false, "After a denial: paths to make writable."});
  all.push_back({kWantedMode,
                 ValueType::kText,
                 false,
                 "After a denial: a wider mode.",
                 {kUnchanged, Name(Mode::kWorkspaceWrite), Name(Mode::kDangerFullAccess)}});
  if (spec.traits.effect != Effect::kRunsCommand) return all;
  all.push_back(
      {kWantedHosts, ValueType::kTexts, false, "After a denial: each host:port to reach."});
  all.push_back(
      {kWantedNetwork,
       ValueType::kText,
       false,
       "After a denial: a wider network.",
       {kUnchanged, Name(Network::kAllowlist), Name(Network::kOutbound), Name(Network::kHost)}});
  return all;
}

Json TypeSchema(ValueType type) {
  switch (type) {
    case ValueType::kTexts:
      return {{"type", "array"}, {"items", {{"type", "string"}}}};
    case ValueType::kCount:
      return {{"type", "integer"}};
    case ValueType::kSeconds:
    case ValueType::kTimeLimit:
      return {{"type", "number"}};
    case ValueType::kFlag:
      return {{"type", "boolean"}};
    default:
      return {{"type", "string"}};
  }
}

Json InputSchema(const ToolSpec& spec, bool escalation) {
  if (!spec.host_schema.empty()) return ParseJson(spec.host_schema).value_or(Json::object());
  Json properties = Json::object();
  Json required = Json::array();
  for (const ToolParameter& parameter : ParametersOf(spec, escalation)) {
    Json& property = properties[parameter.name] = TypeSchema(parameter.type);
    property["description"] = parameter.description;
    if (!parameter.choices.empty()) property["enum"] = parameter.choices;
    if (parameter.required) required.push_back(parameter.name);
  }
  return {{"type", "object"},
          {"properties", properties},
          {"required", required},
          {"additionalProperties", false}};
}

bool IsText(const Json& value) {
  if (!value.is_string()) return false;
  const auto& text = value.get_ref<const std::string&>();
  return !text.empty() && text.find('\0') == std::string::npos;
}

// What `value` should have been, or empty if it is that.
std::string Expectation(ValueType type, const Json& value) {
  constexpr double kLargestCount = 1e15;
  const double number = value.is_number() ? value.get<double>() : -1;
  switch (type) {
    case ValueType::kText:
      return IsText(value) ? "" : "a string that is not empty and has no NUL character";
    case ValueType::kContent:
      return value.is_string() ? "" : "a string";
    case ValueType::kTexts:
      return value.is_array() && value.size() <= kLongestList &&
                     std::all_of(value.begin(), value.end(), IsText)
                 ? ""
                 : Cat("a list of at most ", kLongestList, " strings, none with a NUL character");
    case ValueType::kCount:
      return number >= 1 && number <= kLargestCount && number == std::floor(number)
                 ? ""
                 : "a whole number from 1";
    case ValueType::kSeconds:
    case ValueType::kTimeLimit:
      return number >= 0 ? "" : "a number of seconds";
    case ValueType::kFlag:
      break;
  }
  return value.is_boolean() ? "" : "true or false";
}

bool HasSchemaType(const Json& value, std::string_view type) {
  if (type == "integer") return value.is_number_integer();
  return type == value.type_name();
}

// Takes a number, a flag, a list or an object out of its quotes, if that is what `schema` wants.
void Unquote(Json& value, const Json& schema) {
  const auto type = schema.find("type");
  if (!value.is_string() || type == schema.end() || !type->is_string()) return;
  const auto& wanted = type->get_ref<const std::string&>();
  const auto& text = value.get_ref<const std::string&>();
  if (wanted == "string") return;
  Result<Json> inner =
      ParseJson(wanted == "boolean" ? AsciiLower(text) : text, kMaxJsonBytes, kMaxJsonDepth - 1);
  if (inner && HasSchemaType(*inner, wanted)) value = *std::move(inner);
}

void UnquoteForHost(Json& arguments, const Json& schema) {
  const auto properties = schema.find("properties");
  if (properties == schema.end()) return;
  for (const auto& member : arguments.items()) {
    const auto property = properties->find(member.key());
    if (property != properties->end()) Unquote(member.value(), *property);
  }
}

// What a model puts in a field that it has no use for, but must fill.
bool CountsAsAbsent(const ToolParameter& parameter, const Json& value) {
  using enum ValueType;
  if (parameter.required || parameter.type == kContent) return false;
  if (value == Json("") || (value == Json(kUnchanged) && Contains(parameter.choices, kUnchanged)))
    return true;
  if (parameter.type == kTexts) return value == Json::array();
  return (parameter.type == kCount || parameter.type == kTimeLimit) && value == 0;
}

Status CheckMember(const ToolSpec& spec, const ToolParameter& parameter, Json::object_t& members) {
  const auto member = members.find(parameter.name);
  if (member == members.end()) {
    if (!parameter.required) return {};
    return Fail(Code::kInvalidArguments, spec.name, " needs the argument ", parameter.name);
  }
  Json& value = member->second;
  Unquote(value, TypeSchema(parameter.type));
  if (value.is_array()) std::erase(value.get_ref<Json::array_t&>(), Json(""));
  if (CountsAsAbsent(parameter, value)) {
    members.erase(member);
  } else if (const std::string wanted = Expectation(parameter.type, value); !wanted.empty()) {
    return Fail(Code::kInvalidArguments, "the argument ", parameter.name, " must be ", wanted);
  }
  return {};
}

}  // namespace

std::string ToolSchema(const ToolSpec& spec, SchemaFormat format, bool escalation) {
  const Json input = InputSchema(spec, escalation);
  Json tool = {{"name", spec.name}, {"description", spec.description}};
  if (format == SchemaFormat::kOpenAi || format == SchemaFormat::kOpenAiResponses) {
    tool["parameters"] = input;
    tool["strict"] = false;  // A strict schema makes the model fill every optional field.
    if (format == SchemaFormat::kOpenAi) tool = {{"function", tool}};
    tool["type"] = "function";
    return Dump(tool);
  }
  if (format == SchemaFormat::kAnthropic) {
    tool["input_schema"] = input;
    return Dump(tool);
  }
  tool["inputSchema"] = input;
  tool["annotations"] = {{"readOnlyHint", spec.traits.effect == Effect::kReads}};
  return Dump(tool);
}

Status CheckArguments(const ToolSpec& spec, ToolArguments& arguments) {
  if (!spec.host_schema.empty()) {
    UnquoteForHost(arguments.value(), InputSchema(spec, /*escalation=*/false));
    return {};
  }
  auto& members = arguments.value().get_ref<Json::object_t&>();
  std::erase_if(members, [](const auto& member) { return member.second.is_null(); });

  const std::vector<ToolParameter> parameters = ParametersOf(spec, /*escalation=*/true);
  std::vector<std::string_view> names;
  names.reserve(parameters.size());
  for (const ToolParameter& parameter : parameters) names.emplace_back(parameter.name);
  for (const auto& [name, value] : members) {
    if (Contains(names, name)) continue;
    return Fail(Code::kInvalidArguments, spec.name, " has no argument \"", FirstChars(name, 80),
                "\"; it takes ", names.empty() ? "none" : Join(names));
  }
  const bool unchanged =
      std::ranges::any_of(std::array{kWantedMode, kWantedNetwork}, [&](auto name) {
        return members.contains(name) && members.find(name)->second == Json(kUnchanged);
      });
  for (const ToolParameter& parameter : parameters) TRY(CheckMember(spec, parameter, members));
  const auto requests = [&](auto name) { return name != kJustification && members.contains(name); };
  if (unchanged && std::ranges::none_of(kEscalationArguments, requests)) {
    members.erase(std::string(kJustification));
  }
  return {};
}

}  // namespace paddock
