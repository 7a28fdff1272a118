#include "tools/paddock/serve/open_rpc.h"

#include <paddock/json.h>

#include "tools/paddock/base/json_text.h"
#include "tools/paddock/rpc/message.h"
#include "tools/paddock/serve/messages.h"

namespace paddock::cli {
namespace {

std::string JsonList(const std::vector<std::string>& items) {
  return Cat("[", Join(items, ","), "]");
}

// For an object that is read, or is written with no struct behind it.
std::string DefineObject(NamedSchemas& named, std::string_view name, JsonMembers properties,
                         const std::vector<std::string_view>& required) {
  named[name] = schema::Object(std::move(properties), required);
  return schema::Reference(name);
}

// What params.cc accepts.
std::string ParameterSchema(const Parameter& parameter, NamedSchemas& named) {
  std::string text = schema::OfType("string");
  switch (parameter.type) {
    case Type::kName:
    case Type::kText:
    case Type::kPath:
      break;
    case Type::kTime:
      return schema::Either(text, schema::OfType("integer"));
    case Type::kInteger:
      return schema::OfType("integer");
    case Type::kFlag:
      return schema::OfType("boolean");
    case Type::kNames:
    case Type::kWords:
      return schema::ListOf(text);
    case Type::kLabels:
      return SchemaOf<Labels>(named);
    case Type::kCounts:
      return SchemaOf<std::map<std::string, std::int64_t>>(named);
    case Type::kObject:
      return schema::Either(schema::OfType("object"), text);
    case Type::kEvents:
      return schema::ListOf(DefineObject(
          named, "HostEvent", {{"type", text}, {"data", schema::OfType("object")}}, {"type"}));
  }
  return parameter.choices.empty() ? text : schema::Choice(parameter.choices);
}

std::string ResultEntry(std::string result_schema) {
  return JsonObject({{"name", Quoted("result")}, {"schema", std::move(result_schema)}});
}

std::string MethodEntry(const Operation& operation, NamedSchemas& named) {
  std::vector<Parameter> parameters = operation.parameters;
  parameters.push_back(kBy);
  std::erase_if(parameters, [](const Parameter& one) { return !IsIn(one, In::kServe); });
  // OpenRPC wants the required ones first.
  std::ranges::stable_partition(parameters, &Parameter::required);
  std::vector<std::string> params;
  params.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    params.push_back(JsonObject({{"name", Quoted(parameter.wire_name())},
                                 {"required", Encode(parameter.required)},
                                 {"schema", ParameterSchema(parameter, named)}}));
  }
  JsonMembers method = {
      {"name", Quoted(operation.method)},
      {"summary", Quoted(operation.summary)},
      {"paramStructure", Quoted("by-name")},
      {"params", JsonList(params)},
      {"result", ResultEntry(operation.result != nullptr ? operation.result(named)
                                                         : DefineObject(named, "Empty", {}, {}))}};
  if (!operation.one_of.empty()) method.emplace_back("x-one-of", Encode(operation.one_of));
  return JsonObject(std::move(method));
}

std::string MessageEntry(std::string_view name, std::string_view summary, std::string params) {
  return JsonObject(
      {{"name", Quoted(name)}, {"summary", Quoted(summary)}, {"x-params", std::move(params)}});
}

std::string NotificationEntries(NamedSchemas& named) {
  const std::string session_event =
      DefineObject(named, "SessionEvent",
                   {{"session", schema::OfType("string")}, {"event", Returns<Event>(named)}},
                   {"session", "event"});
  return JsonList({
      MessageEntry("approval/asked", "A call has an ask that no rule answered",
                   Returns<Ask>(named)),
      MessageEntry("approval/decided", "The ask of a waiting call has ended", Returns<Ask>(named)),
      MessageEntry("tool/output", "A call with `stream`, or its job, has printed",
                   Returns<ToolOutput>(named)),
      MessageEntry("tool/cancelled", "A tool/invoke needs no answer any more",
                   Returns<ToolCancellation>(named)),
      MessageEntry("job/ended", "A background job has ended", Returns<CallResult>(named)),
      MessageEntry("session/event", "A session that is subscribed to has an event", session_event),
  });
}

std::string ClientMethodEntries(NamedSchemas& named) {
  const std::string answer =
      DefineObject(named, "ToolAnswer", {{"text", schema::OfType("string")}}, {"text"});
  const std::string value =
      DefineObject(named, "CredentialAnswer", {{"value", schema::OfType("string")}}, {"value"});
  return JsonList(
      {JsonWith(MessageEntry("tool/invoke", "Run a call of a tool that the client registered",
                             Returns<HostInvocation>(named)),
                {{"result", ResultEntry(answer)}}),
       JsonWith(MessageEntry("credential/get", "Give the value of a credential, for one request",
                             Returns<CredentialQuery>(named)),
                {{"result", ResultEntry(value)}})});
}

std::string ErrorEntries(NamedSchemas& named) {
  DefineObject(named, "ErrorData", {{"code", SchemaOf<Code>(named)}}, {"code"});
  const auto error = [](int number, std::string_view message) {
    return JsonObject({{"code", Encode(number)}, {"message", Quoted(message)}});
  };
  return JsonObject({
      {"ParseError", error(kParseError, "The line is not JSON")},
      {"InvalidRequest", error(kInvalidRequest, "It is no request, or breaks a limit on lines")},
      {"MethodNotFound", error(kMethodNotFound, "An unknown method")},
      {"InvalidParams", error(kInvalidParams, "A bad parameter")},
      {"InternalError", error(kInternalError, "An unexpected failure")},
      {"ServerError", error(kServerError, "Any other failure, which its ErrorData names")},
  });
}

}  // namespace

std::string OpenRpcDocument(const Topics& topics) {
  NamedSchemas named;
  std::vector<std::string> methods;
  for (const Topic& topic : topics) {
    for (const Operation& operation : topic.operations) {
      if (!operation.method.empty()) methods.push_back(MethodEntry(operation, named));
    }
  }
  JsonMembers document = {
      {"openrpc", Quoted("1.3.2")},
      {"info", JsonObject({{"title", Quoted("paddock serve")}, {"version", Quoted(Version())}})},
      {"methods", JsonList(methods)},
      {"x-notifications", NotificationEntries(named)},
      {"x-client-methods", ClientMethodEntries(named)}};
  const std::string errors = ErrorEntries(named);
  const std::string schemas = JsonWith(JsonSchemas(), {named.begin(), named.end()});
  document.emplace_back("components", JsonObject({{"schemas", schemas}, {"errors", errors}}));
  return JsonObject(std::move(document));
}

}  // namespace paddock::cli
