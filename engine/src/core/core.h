// What an Engine and its Sessions share.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <type_traits>
#include <vector>

#include <paddock/engine.h>
#include <paddock/sandbox.h>

#include "engine/src/config/config.h"
#include "engine/src/core/traffic.h"
#include "engine/src/core/watcher.h"
#include "engine/src/core/workers.h"
#include "engine/src/policy/settings.h"
#include "engine/src/policy/standing.h"
#include "events/src/log/session_log.h"

namespace paddock {

class Jobs;
class Toolbox;

// Thread-safe. Close ends all that it runs, so its own tasks may hold a plain reference to it.
class Core : public std::enable_shared_from_this<Core> {
 public:
  [[nodiscard]] static Result<std::shared_ptr<Core>> Open(EngineOptions options);
  Core(EngineOptions options, Config config, std::shared_ptr<Store> store, Sandbox sandbox);
  ~Core();

  void Close();

  // Store::Read and Store::Write, for a `body` that returns any Result.
  template <typename Body>
  auto Read(const Body& body) const -> std::invoke_result_t<Body, const Snapshot&> {
    return Through<const Snapshot>([](Store& store, const auto& run) { return store.Read(run); },
                                   body);
  }
  template <typename Body>
  auto Write(const Body& body, Priority priority = Priority::kNormal)
      -> std::invoke_result_t<Body, Writer&> {
    auto result = Through<Writer>(
        [&](Store& store, const auto& run) { return store.Write(run, priority); }, body);
    watcher_.Poke();
    return result;
  }
  // Cancels this engine's calls and jobs in `sessions`, or in all, without waiting for the log.
  // Returns whether there was such a call.
  bool Interrupt(const std::optional<std::set<std::string>>& sessions,
                 const std::optional<std::string>& call_id, const Cancellation& why);
  bool IsLost() const;

  // kEngineClosed after Close.
  [[nodiscard]] Result<std::shared_ptr<Store>> store() const;

  // A session's standing under this engine's configuration.
  [[nodiscard]] Result<Standing> StandingOf(const SessionView& log) const;

  // `by`, or else the OS user.
  Actor ActorFor(const std::string& by) const;
  // The engine itself, for what nobody chose: an expiry, say.
  static Actor Itself();

  // The name by which the log knows this engine, and whether the engine of a name still lives.
  const std::string& name() const { return name_; }
  bool IsAlive(std::string_view engine) const;

  // Stands for `parts` in the log without giving them away.
  std::string Digest(std::initializer_list<std::string_view> parts) const;

  void AddAnswerer(Answerer answerer);
  std::vector<Answerer> answerers() const;

  void Log(Severity severity, std::string_view message) const { log_(severity, message); }

  const Config& config() const { return config_; }
  const Settings& settings() const { return settings_; }
  const fs::path& state() const { return settings_.state(); }  // The resolved state directory.
  // Holds each session's scratch directory.
  fs::path scratch_root() const { return state() / "scratch"; }
  bool jobs_allowed() const { return jobs_allowed_; }

  // Null after Close.
  std::shared_ptr<const Sandbox> sandbox() const;
  Toolbox& tools() { return *tools_; }
  Jobs& jobs() { return *jobs_; }
  Traffic& traffic() { return traffic_; }
  Watcher& watcher() { return watcher_; }
  // Three pools, so that neither a slow file nor a slow host can hold up a cancel or a lock.
  const Pool& workers() const { return workers_; }
  const Pool& file_workers() const { return file_workers_; }
  const Pool& callbacks() const { return callbacks_; }

 private:
  template <typename View, typename Method, typename Body>
  auto Through(Method method, const Body& body) const -> std::invoke_result_t<Body, View&> {
    const std::shared_ptr<Store> open = TRY(store());
    std::optional<std::invoke_result_t<Body, View&>> result;
    TRY(std::invoke(method, *open, [&](View& view) -> Status {
      const auto& made = result.emplace(body(view));
      return made ? Status() : tl::unexpected(made.error());
    }));
    return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access): `body` has run.
  }

  const LogSink log_;
  const Config config_;
  const Settings settings_;
  const bool jobs_allowed_;
  const std::string name_;
  const std::string salt_;

  mutable std::mutex mutex_;
  std::shared_ptr<Store> store_;
  std::shared_ptr<const Sandbox> sandbox_;
  std::vector<Answerer> answerers_;
  std::once_flag closed_;
  mutable std::once_flag user_looked_up_;  // That can take a trip to a directory server.
  mutable std::string user_;

  Traffic traffic_;
  Pool workers_;
  Pool file_workers_;
  Pool callbacks_;
  Watcher watcher_;
  const std::unique_ptr<Jobs> jobs_;
  const std::unique_ptr<Toolbox> tools_;
};

}  // namespace paddock
