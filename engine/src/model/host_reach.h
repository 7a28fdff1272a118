// What the host may do with a session's files. Pure, so an auditor reaches the same.
#pragma once

#include "engine/src/model/session_policy.h"

namespace paddock {

inline bool ChangesFiles(FileOp op) { return op >= FileOp::kWrite; }

// It depends on no knob and no grant. Paths are resolved, and are those of the host.
class HostReach {
 public:
  explicit HostReach(const SessionPolicy& session);

  // Fails with kNotReadable, kFsSandboxDenied or kStateExposed. The message lacks its subject, as
  // in "is hidden".
  [[nodiscard]] Status Check(FileOp op, const fs::path& path) const;

  // From a path that passes Check to its event, and back.
  record::HostFileUse RecordOf(FileOp op, const fs::path& path) const;
  fs::path PathOf(const record::HostFileUse& use) const;

 private:
  const fs::path& RootOf(FileArea area) const;

  Roots roots_;
  Confinement rules_;
};

}  // namespace paddock
