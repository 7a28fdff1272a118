// Pins what a model reads. After a deliberate change, run this with PADDOCK_UPDATE_SNAPSHOTS=1 and
// review the difference in the files beside it.
#include <cstdlib>
#include <regex>

#include "tests/engine/world.h"

namespace paddock {
namespace {

class ModelTexts : public EngineWorld {
 protected:
  ModelTexts() { config = "sandbox.shared_tmp = false\n"; }

  void Show(std::string_view title, std::string_view text) {
    shown_ += Cat("=== ", title, "\n", text, "\n\n");
  }
  CallResult Show(const Session& session, const CallRequest& request) {
    CallResult result = Call(session, request);
    Show(Cat(request.tool, " ", request.arguments), result.text);
    return result;
  }

  void ExpectSnapshot(const std::string& name) {
    for (const auto& [varying, fixed] : std::vector<std::pair<std::string, std::string>>{
             {root.path(), "ROOT"},
             {R"(\b([aj])[0-9a-f]{8,}\b)", "$1ID"},
             {R"(\bs[0-9a-f]{12}\b)", "SESSION"},
             {R"(/scratch/[^\s\]]+)", "/scratch/FILE"}}) {
      shown_ = std::regex_replace(shown_, std::regex(varying), fixed);
    }
    const fs::path file = fs::path(SNAPSHOTS) / name;
    if (std::getenv("PADDOCK_UPDATE_SNAPSHOTS") != nullptr) Put(file, shown_);
    EXPECT_EQ(shown_, Get(file));
  }

 private:
  std::string shown_;
};

TEST_F(ModelTexts, Schemas) {
  const auto schemas = [&](SchemaFormat format) {
    return Json::parse(Must(engine().ToolSchemas(format)));
  };
  const Json mcp = schemas(SchemaFormat::kMcp);
  const Json openai = schemas(SchemaFormat::kOpenAi);
  const Json responses = schemas(SchemaFormat::kOpenAiResponses);
  const Json anthropic = schemas(SchemaFormat::kAnthropic);
  for (size_t i = 0; i < mcp.size(); ++i) {
    Show(mcp[i]["name"].get<std::string>(), mcp[i].dump(2));
    const auto form = [&](const char* key) {
      return Json{{"name", mcp[i]["name"]},
                  {"description", mcp[i]["description"]},
                  {key, mcp[i]["inputSchema"]}};
    };
    Json function = form("parameters");
    function["strict"] = false;
    EXPECT_EQ(openai[i], (Json{{"type", "function"}, {"function", function}}));
    function["type"] = "function";
    EXPECT_EQ(responses[i], function);
    EXPECT_EQ(anthropic[i], form("input_schema"));
  }
  ExpectSnapshot("schemas.txt");
}

TEST_F(ModelTexts, PolicyContexts) {
  for (const Preset& preset : engine().Presets()) {
    Show(preset.name, Must(NewSession(preset.name).Context()).value());
  }
  const Session session = NewSession();
  Must(session.SetPolicy({.network = Network::kAllowlist}));
  Must(session.GrantHost("example.org"));
  Must(session.GrantPath(outside));
  Show("with grants", Must(session.Context()).value());
  ExpectSnapshot("contexts.txt");
}

TEST_F(ModelTexts, Endings) {
  config += "limits.output_chars = 200";
  const Session session = NewSession();
  Show(session, Bash("true"));
  Show(session, Bash("echo out; echo err >&2; exit 3"));
  Show(session, Bash("kill -TERM $$"));
  Show(session, Bash("sleep 60", {{"timeout_s", 0.1}}));
  Show(session, Bash("seq 1000"));
  Show(session, Bash("true", {{"shell", "zsh"}}));
  Show(session, ToolCall("python"));
  const Json job = {{"job_id", Show(session, Bash(kHold, {{"background", true}})).job_id}};
  Show(session, ToolCall("job_output", job));
  Show(session, ToolCall("job_list"));
  Show(session, ToolCall("job_kill", job));
  Show(session, ToolCall("job_output", job));
  Show(session, ToolCall("job_output", {{"job_id", "none"}}));
  ExpectSnapshot("endings.txt");
}

TEST_F(ModelTexts, Files) {
  const Session session = NewSession();
  const auto patch = [&](const char* from) {
    Show(session, ToolCall("patch", {{"path", "a"}, {"old_string", from}, {"new_string", "2"}}));
  };
  Put(workspace / "binary", std::string(1, '\0'));
  Put(outside / "a", "");
  Show(session, ToolCall("write_file", {{"path", "a"}, {"content", "one\ntwo\nthree\n"}}));
  for (const char* from : {"t", "four", "two"}) patch(from);
  Show(session, ToolCall("read_file", {{"path", "a"}, {"limit", 2}}));
  for (const char* path : {"binary", "missing", ".", "../outside/a"}) {
    Show(session, ToolCall("read_file", {{"path", path}}));
  }
  for (const char* pattern : {"thr.e", "four"}) {
    Show(session, ToolCall("search_files", {{"pattern", pattern}}));
  }
  for (const char* path : {"a", "../outside/a"}) {
    Show(session, ToolCall("delete_file", {{"path", path}}));
  }
  ExpectSnapshot("files.txt");
}

TEST_F(ModelTexts, DenialsAndRefusals) {
  config += "approval.refusal_repeats = 2\n[[gate.rules]]\nprefix = ['false']\nclass = 'dangerous'";
  const Session session = NewSession("read-only");
  const std::string command = "touch a 2>&-";
  const Json wider = {{"sandbox_permissions", "workspace-write"}};
  Show(session, Retry(command, wider));
  Show(session, Bash(command));
  Show(session, Bash("touch ../outside/a 2>&-"));
  Show(session, Retry(command, wider));
  const CallRequest deferred = WithId("c", Retry(command, wider), OnAsk::kDefer);
  Show(session, deferred);
  Must(session.Cancel());
  Show(session, deferred);
  AnswerEvery(&Reply::Reject);
  for (int i = 0; i < 3; ++i) Show(session, Retry(command, wider));

  Must(session.SetPreset("workspace-write"));
  Show(session, Retry(command, wider));
  Must(session.SetPolicy({.network = Network::kAllowlist}));
  Show(session, Bash("curl -s http://unlisted.invalid/ -o /dev/null; true"));
  Show(session, Bash("curl -s http://unlisted.invalid/ -o /dev/null; false"));
  Must(session.SetPolicy({.approval = Approval::kNever, .gate = Gate::kAuto}));
  Show(session, Bash("touch ../outside/a 2>&-"));
  Show(session, Retry("touch ../outside/a", {{"write_paths", {"../outside"}}}));
  Show(session, Bash("false"));
  Show(session, Bash("echo >generated/a"));
  Must(session.Lock());
  Show(session, Bash("true"));
  ExpectSnapshot("refusals.txt");
}

}  // namespace
}  // namespace paddock
