#include "tools/paddock/mcp/sessions.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"
#include "tools/paddock/mcp/wire.h"

namespace paddock::cli::mcp {
namespace {

constexpr std::string_view kHandlePrefix = "mcp-";

std::string FreshHandle() { return Cat(kHandlePrefix, RandomHex(kSecretNameBytes)); }

bool WasMadeFrom(const SessionInfo& session, const SessionOptions& options) {
  return !session.imported && session.workspace == options.workspace &&
         session.labels == options.labels && session.surface.value_or("") == options.surface;
}

// How many of its parent's events a child's first policy took account of.
Result<std::int64_t> InheritedEvents(const Session& child) {
  const std::vector<Event> header = TRY(child.Events(0, 1));
  const json data = json::parse(header.at(0).data, nullptr, /*allow_exceptions=*/false);
  const json& events = Member(Member(data, "basis"), "events");
  return events.is_number_integer() ? events.get<std::int64_t>() : 0;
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
    const Session session = TRY(engine_.CreateSession(options));
    const SessionInfo info = TRY(session.Info());
    shared_ = session;
    shared_from_ = info.events;
  }
  // A new one in its place would undo whatever the operator had narrowed.
  Result<Session> found = engine_.GetSession(shared_->id());
  if (found || found.error().code != Code::kNotFound) return found;
  return Fail(Code::kNotFound,
              "this server's session was deleted or pruned; tell the user to restart the server");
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

Status Sessions::Govern(const Session& session) {
  if (shared_ && session.id() == shared_->id()) return {};
  Session child = session;
  SessionInfo info = TRY(session.Info());
  while (info.parent) {
    const Session parent = TRY(engine_.GetSession(*info.parent));
    const std::int64_t from = TRY(InheritedEvents(child));
    TRY(NarrowingOf(parent).PassOn(session, from));
    child = parent;
    info = TRY(parent.Info());
  }
  // The engine extends an ancestor's lock by itself, but knows of no tie to another shared session.
  if (!shared_ || child.id() == shared_->id()) return {};
  const SessionInfo shared = TRY(Shared().and_then(&Session::Info));
  if (shared.locked && !info.locked) {
    return Fail(Code::kSessionLocked, "this server's shared session is locked; `paddock unlock ",
                shared.id, "` lifts that");
  }
  return NarrowingOf(*shared_).PassOn(session, shared_from_);
}

Narrowing& Sessions::NarrowingOf(const Session& source) {
  return narrowings_.try_emplace(source.id(), source).first->second;
}

}  // namespace paddock::cli::mcp
