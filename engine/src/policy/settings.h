#pragma once

#include "engine/src/config/config.h"
#include "engine/src/records/records.h"

namespace paddock {

// An engine's configuration in the form that is logged as policy/config.
class Settings {
 public:
  // `config` must outlive this. `home` is absolute, and need not be resolved.
  Settings(const Config& config, const fs::path& home);

  // For a session that has already resolved the roots in `known`. Resolves any others now.
  ConfigRecord Record(const ResolvedRoots& known) const;

  const fs::path& state() const { return common_.roots.state; }

 private:
  const Config& config_;
  ConfigRecord common_;  // What is the same for every session.
};

}  // namespace paddock
