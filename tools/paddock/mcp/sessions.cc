#include "tools/paddock/mcp/sessions.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "tools/paddock/base/fail.h"
#include "tools/paddock/base/random_name.h"
#include "tools/paddock/mcp/wire.h"

namespace paddock::cli::mcp {
namespace {

constexpr std::string_view kHandlePrefix = "mcp-";

std::string FreshHandle() { return Cat(kHandlePrefix, RandomName(kSecretNameLength)); }

bool WasMadeFrom(const SessionInfo& session, const SessionOptions& options) {
  return !session.imported && session.workspace == options.workspace &&
         session.labels == options.labels && session.surface.value_or("") == options.surface;
}

}  // namespace

Result<SessionOptions> ResolveOptions(const Engine& engine, SessionOptions options) {
  const std::filesystem::path given = options.workspace.empty() ? "." : options.workspace;
  std::error_code error;
  options.workspace = std::filesystem::canonical(given, error);
  if (error || !std::filesystem::is_directory(options.workspace, error)) {
    return Fail(Code::kInvalidArguments, "cannot use ", given.native(),
                " as the workspace: ", error ? error.message() : "it is not a directory",
                "; name an existing directory with -w");
  }

  if (options.preset.empty()) options.preset = engine.default_preset();
  std::vector<std::string> presets;
  for (const Preset& preset : engine.Presets()) presets.push_back(preset.name);
  if (std::ranges::count(presets, options.preset) == 0) {
    return Fail(Code::kInvalidArguments, "unknown preset \"", options.preset,
                "\"; choose from: ", Join(presets));
  }
  // A session's preset can be switched, so a label keeps the one that it was made with.
  options.labels["mcp"] = options.preset;
  return options;
}

Sessions::Sessions(const Engine& engine, SessionOptions options)
    : engine_(engine), options_(std::move(options)) {}

Result<Session> Sessions::Shared() {
  if (!shared_) {
    SessionOptions options = options_;
    options.id = FreshHandle();
    shared_ = TRY(engine_.CreateSession(options));
  }
  return *shared_;
}

Result<Session> Sessions::New() {
  const Session parent = TRY(Shared());
  return engine_.CreateSession({.id = FreshHandle(), .parent = parent.id(), .by = options_.by});
}

Result<Session> Sessions::Find(const std::string& handle) const {
  if (handle.starts_with(kHandlePrefix)) {
    Result<Session> session = engine_.GetSession(handle);
    if (!session && session.error().code == Code::kStorage) return session;
    if (session) {
      const SessionInfo info = TRY(session->Info());
      if (WasMadeFrom(info, options_)) return session;
    }
  }
  return Fail(Code::kNotFound, "this server has no such session; pass \"", kNewHandle,
              "\" as \"session\" to start one");
}

}  // namespace paddock::cli::mcp
