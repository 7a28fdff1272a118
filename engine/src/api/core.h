// The one place where an engine's parts are put together. Only api/ sees it.
#pragma once

#include <memory>
#include <mutex>

#include <paddock/engine.h>

#include "engine/src/calls/pipeline.h"
#include "engine/src/sessions/changes.h"

namespace paddock {

// What an Engine, its Sessions and its Audits share. Thread-safe.
class Core {
 public:
  [[nodiscard]] static Result<std::shared_ptr<Core>> Open(EngineOptions options);
  Core(const EngineOptions& options, Config config, std::shared_ptr<Store> store, Sandbox sandbox,
       Diagnostics diagnostics);
  ~Core() { Close(); }

  // Ends all that it runs, so its own tasks may hold plain references to its parts.
  void Close();

  // Engine::Interrupt. Returns whether this engine held such a call.
  bool Interrupt(const InterruptOptions& options);

  // What this machine gives the sandbox. The first use tries it out, and blocks.
  const Diagnosis& Probed();

  Log& log() { return *log_; }
  const Settings& settings() const { return settings_; }
  // EngineOptions::store, which may hold a password.
  const std::string& store_url() const { return store_url_; }
  const Config& config() const { return settings_.config(); }
  const ThreadPool& callbacks() const { return pools_.callbacks; }
  Pools& pools() { return pools_; }
  Toolbox& tools() { return tools_; }
  Answerers& answerers() { return answerers_; }
  const CallServices& calls() const { return calls_; }
  const Recorder& recorder() const { return supervisor_.history; }
  HistoryServices history() { return {*log_, settings_, recorder()}; }
  // Null after Close.
  std::shared_ptr<const Sandbox> sandbox() const { return any_sandbox_.lock(); }

 private:
  const Settings settings_;
  const std::string store_url_;
  const std::shared_ptr<Log> log_;
  Pools pools_;
  std::shared_ptr<const Sandbox> sandbox_;
  const std::weak_ptr<const Sandbox> any_sandbox_ = sandbox_;
  InFlight in_flight_;
  FairQueue slots_;
  Jobs jobs_;
  Toolbox tools_;
  Answerers answerers_{log_, pools_.callbacks.executor()};
  CredentialValues credentials_;
  const Supervisor supervisor_{
      *log_, settings_, pools_, *sandbox_, Orphans(*log_, in_flight_), credentials_};
  const CallServices calls_{supervisor_, in_flight_, slots_, tools_, jobs_, answerers_};
  std::shared_ptr<void> sweeper_;
  std::once_flag closed_;
  std::once_flag probed_;
  Diagnosis machine_;
};

}  // namespace paddock
