#include <fcntl.h>
#include <unistd.h>

#include <paddock/engine.h>

#include "engine/src/api/core.h"
#include "engine/src/calls/gate.h"
#include "engine/src/operator/selection.h"
#include "engine/src/operator/setup_checks.h"
#include "engine/src/sessions/lifecycle.h"
#include "engine/src/sessions/placement.h"
#include "engine/src/tools/schema.h"
#include "events/src/log/diagnose_server.h"

namespace paddock {
namespace {

// A unit with ProtectSystem=strict, for one, leaves only the directories that it names writable.
std::optional<Check> StateDirectoryFault(fs::path path) {
  int error = 0;
  do {
    if (error != 0) path = path.parent_path();
    error = ::faccessat(AT_FDCWD, path.c_str(), W_OK | X_OK, AT_EACCESS) == 0 ? 0 : errno;
  } while (error == ENOENT && path.has_relative_path());
  if (error == 0) return std::nullopt;
  return Check{"state directory", false, Cat("cannot write to ", path, ": ", ErrnoText(error)),
               "set PADDOCK_HOME to a directory that this user can write, such as a unit's "
               "StateDirectory="};
}

// The sandbox knows nothing of presets. Under `off`, commands run even without a loopback.
bool LacksDefaultNetwork(const Diagnosis& diagnosis, const Policy& policy) {
  if (policy.mode == Mode::kDangerFullAccess || policy.network == Network::kOff) return false;
  return std::ranges::any_of(diagnosis.checks, [&](const Check& check) {
    return !check.ok && check.name == Cat("network ", policy.network);
  });
}

// A hook or a surface that names a tool wrongly would otherwise fail in silence.
Check CheckToolNames(Core& core) {
  std::vector<std::string> unknown;
  const auto look_up = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (!core.tools().Find(name) && !Contains(unknown, name)) unknown.push_back(name);
    }
  };
  for (const Hook& hook : core.config().hooks) look_up(hook.tools);
  for (const auto& surface : core.config().surfaces) look_up(surface.second);
  if (unknown.empty()) return {"tool names", true, "hooks and surfaces name only known tools"};
  return {"tool names", false, Cat("hooks or surfaces name unknown tools: ", Join(unknown)),
          "Correct them, unless a host adds tools of these names."};
}

Status LockStore(Log& log, bool locked, const std::string& reason, const std::string& by) {
  const Actor actor = log.ActorFor(by);
  const std::string store(kStoreChain);
  return log.Write({.changes = {store}, .priority = locked ? Priority::kStop : Priority::kNormal},
                   [&](Writer& writer) { return SetLock(writer, store, locked, actor, reason); });
}

}  // namespace

std::string_view Version() { return PADDOCK_VERSION; }

Result<Engine> Engine::Open(EngineOptions options) {
  std::shared_ptr<Core> core = TRY(Core::Open(std::move(options)));
  return Engine(std::move(core));
}

Engine::Engine(std::shared_ptr<Core> core) : core_(std::move(core)) {}
Engine::Engine(Engine&& other) noexcept = default;
Engine::~Engine() { Close(); }

Engine& Engine::operator=(Engine&& other) noexcept {
  if (this != &other) {
    Close();
    core_ = std::move(other.core_);
  }
  return *this;
}

void Engine::Close() {
  if (core_) core_->Close();
}

void Engine::Drain(std::chrono::milliseconds patience) const {
  core_->calls().in_flight.Drain(patience);
}

void Engine::Interrupt(const InterruptOptions& options) const { core_->Interrupt(options); }

Result<Session> Engine::CreateSession(const SessionOptions& options) const {
  std::string id = TRY(paddock::CreateSession(core_->log(), core_->settings(), options,
                                              [&] { return core_->Probed().backend; }));
  return Session::Open(core_, std::move(id));
}

Result<Session> Engine::GetSession(const std::string& id) const { return Session::Open(core_, id); }

Result<std::vector<SessionInfo>> Engine::ListSessions(const SessionQuery& query) const {
  std::vector<SessionInfo> sessions;
  TRY(StreamSessions(core_->log(), core_->settings(), query, [&](const SessionInfo& session) {
    sessions.push_back(session);
    return Status();
  }));
  return sessions;
}

Status Engine::LockAll(const std::string& reason, const std::string& by) const {
  Interrupt({.lock = true, .reason = reason, .by = by});
  return LockStore(core_->log(), true, reason, by).map_error(OfAStop);
}

Status Engine::UnlockAll(const std::string& by) const {
  return LockStore(core_->log(), false, {}, by);
}

void Engine::AddAnswerer(Answerer answerer) const { core_->answerers().Add(std::move(answerer)); }

Result<std::vector<Ask>> Engine::ListAsks(const std::string& session) const {
  return paddock::ListAsks(core_->log(), session);
}

Result<Ask> Engine::GetAsk(const std::string& id) const {
  return paddock::GetAsk(core_->log(), id);
}

Result<Ask> Engine::Decide(const std::string& id, Outcome outcome, const std::string& by) const {
  return Decide(id, outcome, by, {});
}

Result<Ask> Engine::Decide(const std::string& id, Outcome outcome, const std::string& by,
                           const std::string& reason) const {
  if (outcome == Outcome::kUnavailable) {
    return Fail(Code::kInvalidArguments,
                "an answer is allowed-once, allowed-session, rejected or cancelled");
  }
  Answer answer{outcome, by};
  if (outcome == Outcome::kCancelled) answer.reason = "it was dismissed";
  if (!Trim(reason).empty()) answer.reason = std::string(Trim(reason));
  return DecideAsk(core_->log(), id, answer);
}

Status Engine::AddTool(HostTool tool) const {
  std::shared_ptr<const Tool> made =
      TRY(MakeHostTool(std::move(tool), core_->config(), core_->callbacks().executor()));
  return core_->tools().Add(std::move(made));
}

Result<std::string> Engine::ToolSchemas(SchemaFormat format, const std::string& surface) const {
  const Config& config = core_->config();
  std::optional<std::string> only;
  if (!surface.empty()) only = TRY(ChooseSurface(config, surface, std::nullopt));
  std::vector<std::string> schemas;
  for (const std::shared_ptr<const Tool>& tool : core_->tools().All()) {
    if (!OnSurface(config, only, tool->spec().name)) continue;
    schemas.push_back(ToolSchema(tool->spec(), format, !config.unconfined()));
  }
  return Cat("[", Join(schemas, ","), "]");
}

const std::string& Engine::machine() const { return core_->settings().machine(); }

std::vector<Preset> Engine::Presets() const { return core_->config().presets; }

const std::string& Engine::default_preset() const { return core_->config().default_preset.name; }

Explanation Engine::Explain(std::string_view command, const fs::path& workspace) const {
  std::error_code ignored;
  const fs::path root = Resolved(fs::absolute(workspace.empty() ? "." : workspace, ignored));
  return AssessCommand(command, {root}, root, core_->config()).explanation;
}

Diagnosis Engine::Diagnose() const {
  const std::shared_ptr<const Sandbox> sandbox = core_->sandbox();
  if (!sandbox) return {.checks = {{"engine", false, "it has been closed", "Open a new one."}}};
  Diagnosis diagnosis = sandbox->Diagnose();
  const Config& config = core_->config();
  if (LacksDefaultNetwork(diagnosis, config.default_preset.policy)) diagnosis.ok = false;
  // A Sandbox can do without bash, but the tools cannot.
  if (std::ranges::count(diagnosis.checks, "bash", &Check::name) != 0) diagnosis.ok = false;
  if (std::optional<Check> fault = StateDirectoryFault(core_->settings().state())) {
    diagnosis.checks.push_back(*std::move(fault));
    diagnosis.ok = false;
  }
  if (!config.hooks.empty() || !config.surfaces.empty()) {
    diagnosis.checks.push_back(CheckToolNames(*core_));
  }
  CheckSetup(core_->log(), core_->settings(), *sandbox, diagnosis);
  if (!core_->store_url().empty()) {
    const ServerDiagnosis server = DiagnoseServer(core_->store_url());
    diagnosis.checks.insert(diagnosis.checks.end(), server.checks.begin(), server.checks.end());
    diagnosis.ok = diagnosis.ok && server.usable;
  }
  return diagnosis;
}

}  // namespace paddock
