#pragma once

#include "engine/src/config/config.h"
#include "engine/src/model/session_policy.h"
#include "engine/src/runtime/transaction.h"

namespace paddock {

// An engine's configuration, and the form of it that is logged as policy/config.
class Settings {
 public:
  // `home` is absolute, and need not be resolved. `machine` is empty unless the log is on a server.
  Settings(Config config, const fs::path& home, std::string machine = {});

  // Where the configured roots lead now. Looks at the disk.
  ResolvedRoots ResolveRoots() const;

  // For a session that has resolved the roots in `known`. Any others lead where they did when the
  // engine opened.
  record::PolicyConfig RecordFor(const ResolvedRoots& known) const;

  // A session's policy under this configuration, whichever was last logged.
  [[nodiscard]] Result<SessionPolicy> PolicyOf(const SessionView& log) const;

  const std::string& machine() const { return machine_; }
  const Config& config() const { return config_; }
  const fs::path& state() const { return common_.roots.state; }  // The resolved state directory.
  const std::vector<fs::path>& system() const { return system_; }
  fs::path scratch_root() const { return state() / "scratch"; }
  fs::path history_root() const { return state() / "history"; }

 private:
  const Config config_;
  record::PolicyConfig common_;  // What is the same for every session.
  std::vector<fs::path> system_;
  const std::string machine_;
};

// Logs a checkpoint of the grants once reading the revoked ones costs more than reading the rest.
// `policy` is the session's as it stands, and is kept so.
[[nodiscard]] Status CheckpointGrants(Transaction& transaction, SessionPolicy& policy);

// Logs the settings of `policy` unless the log has them, and any checkpoint that is due. Returns
// the policy as it then stands.
[[nodiscard]] Result<SessionPolicy> LogSettings(Transaction& transaction, SessionPolicy policy);

}  // namespace paddock
