// The engine gives a child its parent's policy only when it is made. This passes on what is taken
// from the parent later.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <paddock/engine.h>

namespace paddock::cli::mcp {

// Follows the switches and revocations of one session, the source. Not thread-safe.
class Narrowing {
 public:
  explicit Narrowing(Session source) : source_(std::move(source)) {}

  // Carries over to `target` those from the source's event `from` on, unless this object has done
  // so before. After a switch no knob of the target is wider than the source's is now, and after a
  // revocation it has no grant of that path or host. Never widens anything.
  [[nodiscard]] Status PassOn(const Session& target, std::int64_t from);

 private:
  Status ReadNewEvents();
  Status NarrowKnobs(const Session& target, const Policy& limit) const;
  Status RevokeGrants(const Session& target, const std::vector<Grant>& kept,
                      std::int64_t from) const;

  const Session source_;
  const std::string by_ = "session:" + source_.id();
  std::int64_t next_seq_ = 0;
  std::int64_t last_switch_ = -1;
  std::map<std::string, Grant> granted_;   // By id.
  std::map<std::int64_t, Grant> revoked_;  // By the seq of the revocation.
  std::map<std::string, std::int64_t>
      passed_;  // For each target, the first seq that it has not had.
};

}  // namespace paddock::cli::mcp
