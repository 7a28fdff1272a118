// An engine with a workspace, and the verbs that tests of it are written in.
#pragma once

#include <future>
#include <optional>
#include <string>
#include <vector>

#include <paddock/audit.h>
#include <paddock/engine.h>
#include <paddock/json.h>

#include "events/src/base/json.h"
#include "tests/support/database.h"
#include "tests/support/testing.h"

namespace paddock {

CallRequest ToolCall(std::string tool, const Json& arguments = Json::object());
CallRequest Bash(const std::string& command, Json more = Json::object());
// The command with a justification, and `request` for more access.
CallRequest Retry(const std::string& command, Json request);
CallRequest WithId(std::string call_id, CallRequest request, OnAsk on_ask = OnAsk::kFail);

CallResult Call(const Session& session, CallRequest request);
std::future<Result<CallResult>> Begin(const Session& session, CallRequest request);
CallResult Finish(std::future<Result<CallResult>>& call);

// The types of a session's events from seq `from` on, and the data of those of one type.
std::vector<std::string> TypesFrom(const Session& session, std::int64_t from = 0);
std::vector<Json> Logged(const Session& session, std::string_view type);
std::int64_t NextSeq(const Session& session);

// Every test ends by verifying its log.
class EngineWorld : public testing::Test {
 protected:
  void TearDown() override;

  // Opened at its first use, with `config` as it then is.
  Engine& engine();
  void Restart() { engine_.reset(); }
  // One more on the same log, like another worker.
  Engine OpenEngine() const;

  Session NewSession(const std::string& preset = "workspace-write");
  // The handle that a restarted, or another, engine has for the same session.
  Session Again(const Session& session) { return Must(engine().GetSession(session.id())); }
  void AnswerEvery(void (Reply::*answer)(std::string) const);
  Ask WaitingAsk();

  // Makes the file `started` in the workspace, and goes on until there is a file `go`.
  static constexpr const char* kHold =
      "echo ran >>started; until [ -e go ]; do sleep 0.01; done; echo done";
  void AwaitStart() const;
  void LetGo() const { Put(workspace / "go", ""); }

  const TempDir root;
  const fs::path workspace = root.Make("workspace");
  const fs::path outside = root.Make("outside");
  const fs::path state = root.path() / "state";
  const TestDatabase database;
  std::string config;

 private:
  std::optional<Engine> engine_;
};

inline void PrintTo(const CallResult& result, std::ostream* out) { *out << ToJson(result); }

MATCHER_P(EndedAs, status, Cat("has the status ", status, " and no code")) {
  return arg.status == status && !arg.code;
}
MATCHER(Succeeded, "") { return arg.status == CallStatus::kOk && !arg.code; }
MATCHER(WasDenied, "") { return arg.sandbox && arg.sandbox->denied; }
MATCHER_P(Refused, code, Cat("was refused with ", code)) {
  return arg.status == CallStatus::kRefused && arg.code == code;
}
MATCHER_P2(Erred, code, words, Cat("is the error ", code, ", saying \"", words, "\"")) {
  return arg.status == CallStatus::kError && arg.code == code &&
         arg.text.find(words) != std::string::npos;
}

}  // namespace paddock
