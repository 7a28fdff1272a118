#include "engine/src/tools/schema.h"

#include <cmath>

#include "events/src/base/json.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

constexpr size_t kLongestList = 50;

constexpr std::string_view kEscalationAdvice =
    " Just try it, even if you expect the sandbox to deny it. A denial is reported as "
    "[sandbox: ...] and is policy, not a fault: do not work around it. If the work needs what was "
    "denied, repeat the call once with a justification and the least access that would do, and a "
    "person will be asked. Otherwise leave those fields out.";

std::vector<ToolParameter> ParametersOf(const ToolSpec& spec, bool escalation) {
  std::vector<ToolParameter> all = spec.parameters;
  if (!escalation || !spec.traits.can_escalate()) return all;
  all.push_back({kJustification, ValueType::kText, false,
                 "Only with a request for more access: one sentence that tells the person why."});
  all.push_back({kWantedPaths, ValueType::kTexts, false,
                 "After a denial: directories or files to make writable for this call. Prefer "
                 "this to sandbox_permissions."});
  all.push_back({kWantedMode,
                 ValueType::kText,
                 false,
                 "After a denial: a wider sandbox mode for this call.",
                 {Name(Mode::kWorkspaceWrite), Name(Mode::kDangerFullAccess)}});
  if (spec.traits.effect != Effect::kRunsCommand) return all;
  all.push_back({kWantedHosts, ValueType::kTexts, false,
                 "After a denial: hosts to reach through the HTTP proxy in this call, like "
                 "\"example.org:443\". Prefer this to network."});
  all.push_back({kWantedNetwork,
                 ValueType::kText,
                 false,
                 "After a denial: a wider network level for this call.",
                 {Name(Network::kAllowlist), Name(Network::kOutbound), Name(Network::kHost)}});
  return all;
}

Json TypeSchema(ValueType type) {
  switch (type) {
    case ValueType::kTexts:
      return {{"type", "array"}, {"items", {{"type", "string"}}}};
    case ValueType::kCount:
      return {{"type", "integer"}, {"minimum", 1}};
    case ValueType::kSeconds:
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
                 : Cat("a list of at most ", kLongestList, " strings, none empty");
    case ValueType::kCount:
      return number >= 1 && number <= kLargestCount && number == std::floor(number)
                 ? ""
                 : "a whole number from 1";
    case ValueType::kSeconds:
      return number >= 0 ? "" : "a number of seconds";
    case ValueType::kFlag:
      break;
  }
  return value.is_boolean() ? "" : "true or false";
}

bool CountsAsAbsent(const ToolParameter& parameter, const Json& value) {
  if (parameter.required) return false;
  return (parameter.type == ValueType::kText && value == Json("")) ||
         (parameter.type == ValueType::kTexts && value == Json::array());
}

}  // namespace

std::string ToolSchema(const ToolSpec& spec, SchemaFormat format, bool escalation) {
  const Json input = InputSchema(spec, escalation);
  Json tool = {{"name", spec.name},
               {"description", Cat(spec.description, escalation && spec.traits.can_escalate()
                                                         ? kEscalationAdvice
                                                         : std::string_view())}};
  if (format == SchemaFormat::kOpenAi) {
    tool["parameters"] = input;
    return Dump({{"type", "function"}, {"function", tool}});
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
  if (!spec.host_schema.empty()) return {};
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
  for (const ToolParameter& parameter : parameters) {
    const auto member = members.find(parameter.name);
    if (member == members.end()) {
      if (!parameter.required) continue;
      return Fail(Code::kInvalidArguments, spec.name, " needs the argument ", parameter.name);
    }
    if (CountsAsAbsent(parameter, member->second)) {
      members.erase(member);
    } else if (const std::string wanted = Expectation(parameter.type, member->second);
               !wanted.empty()) {
      return Fail(Code::kInvalidArguments, "the argument ", parameter.name, " must be ", wanted);
    }
  }
  return {};
}

}  // namespace paddock
