#include "tests/engine/world.h"

namespace paddock {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

using SentArguments = EngineWorld;

// What a model puts in a field that it must fill and has no use for.
Json Filler(const Json& property) {
  if (property.contains("enum")) return property["enum"][0];
  const Json by_type = {
      {"string", ""}, {"integer", 0}, {"number", 0}, {"boolean", false}, {"array", Json::array()}};
  return by_type[property["type"].get<std::string>()];
}

TEST_F(SentArguments, AModelThatFillsEveryFieldCanUseEveryTool) {
  const Session session = NewSession();
  const Json needed = {{"command", "true"},
                       {"path", "a"},
                       {"pattern", "x"},
                       {"content", "x"},
                       {"old_string", "x"},
                       {"new_string", "y"},
                       {"patch", "*** Begin Patch\n*** Add File: b\n*** End Patch"},
                       {"text", "x"},
                       {"job_id", "none"}};
  for (const Json& tool : Json::parse(Must(engine().ToolSchemas(SchemaFormat::kMcp)))) {
    const Json& schema = tool["inputSchema"];
    Json arguments = Json::object();
    for (const auto& [name, property] : schema["properties"].items()) {
      arguments[name] =
          Contains(schema["required"], Json(name)) ? needed.at(name) : Filler(property);
    }
    if (arguments.contains("justification")) arguments["justification"] = "None is needed.";
    Put(workspace / "a", "x");

    const CallResult result = Call(session, ToolCall(tool["name"], arguments));

    EXPECT_EQ(result.code,
              arguments.contains("job_id") ? std::optional(Code::kNotFound) : std::nullopt)
        << result.text;
  }
}

TEST_F(SentArguments, UnchangedLeavesAnotherRequestStanding) {
  const Session session = NewSession();
  Call(session, Bash("touch ../outside/a"));
  const Json request = {{"sandbox_permissions", "unchanged"},
                        {"network", "unchanged"},
                        {"hosts", {""}},
                        {"write_paths", R"(["../outside"])"}};

  const CallResult result =
      Call(session, WithId("c", Retry("touch ../outside/a", request), OnAsk::kDefer));

  EXPECT_EQ(result.approval.value().request, Widening{.write_paths = {outside}});
  EXPECT_EQ(result.approval.value().justification, "The work needs it.");
}

TEST_F(SentArguments, WhatIsQuotedIsTakenOnlyIfItHasOneMeaning) {
  const Session session = NewSession();
  Put(workspace / "a", "1\n2\n3\n");
  const Json read = {{"path", "a"}, {"offset", " 2"}, {"limit", "1"}};

  EXPECT_THAT(Call(session, ToolCall("read_file", read)).text, ::testing::StartsWith("2\t2\nMore"));
  EXPECT_THAT(Call(session, ToolCall("read_file", Dump(read))), Succeeded());
  EXPECT_THAT(Call(session, Bash("true", {{"timeout_s", "1.5"}, {"background", "False"}})),
              Succeeded());
  Call(session, ToolCall("write_file", {{"path", "7"}, {"content", "[1]"}}));
  EXPECT_EQ(Get(workspace / "7"), "[1]");
  for (const Json& wrong : {Json{{"timeout_s", "30s"}}, Json{{"timeout_s", "-1"}},
                            Json{{"background", "yes"}}, Json{{"hosts", "a, b"}}}) {
    EXPECT_THAT(Call(session, Bash("true", wrong)), Erred(Code::kInvalidArguments, "must be"));
  }
}

TEST_F(SentArguments, AHostsToolGetsThemUnquotedByItsSchema) {
  Must(engine().AddTool(
      {.name = "echo",
       .input_schema =
           R"({"properties":{"o":{"type":"object"},"n":{"type":"integer"},"s":{"type":"string"}}})",
       .run = [](const HostCall& call, const auto& done) { done(call.arguments); }}));

  EXPECT_EQ(
      Call(NewSession(), ToolCall("echo", {{"o", R"({"a": 1})"}, {"n", "2"}, {"s", "3"}})).text,
      R"({"n":2,"o":{"a":1},"s":"3"})");
}

TEST_F(SentArguments, ALongCallIdRunsOnceAndALaterTurnIsToldSo) {
  const Session session = NewSession();
  const CallRequest request = WithId(std::string(4096, 'c'), Bash("echo x >>count"));

  EXPECT_THAT(Call(session, request), Succeeded());
  EXPECT_THAT(Call(session, request).notes, Not(HasSubstr("earlier")));
  Must(session.StartTurn());
  EXPECT_THAT(Call(session, request).notes, HasSubstr("earlier turn"));
  EXPECT_EQ(Get(workspace / "count"), "x\n");
  EXPECT_THAT(Call(session, WithId(request.call_id + "c", request)),
              Erred(Code::kInvalidArguments, "4096"));
}

}  // namespace
}  // namespace paddock
