// Where a session may live and write, and what it may call. Looks at the disk, so none of it is for
// use within a write.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/src/config/config.h"
#include "engine/src/model/session_policy.h"

namespace paddock {

// Resolves `workspace`, which is the current directory if empty.
[[nodiscard]] Result<Site> PlaceSession(const fs::path& workspace, const fs::path& scratch,
                                        const Roots& roots);

// The same for a child, which gets no access that `parent` would not have.
[[nodiscard]] Result<Site> PlaceChild(const fs::path& workspace, const fs::path& scratch,
                                      const SessionPolicy& parent);

// Checks and resolves what an operator wants to grant: its path or else its host.
[[nodiscard]] Result<Grant> ResolveGrant(const Grant& wanted, const SessionPolicy& session);

// The session's read-only rules with their links followed, for model/widening.h.
Confinement VisibleRules(const SessionPolicy& session);

// `name`, if there is such a surface and it has no tool that `limit` lacks.
[[nodiscard]] Result<std::string> ChooseSurface(const Config& config, const std::string& name,
                                                const std::optional<std::string>& limit);

// No surface means every tool, and one that the configuration has lost means none.
bool OnSurface(const Config& config, const std::optional<std::string>& surface,
               std::string_view tool);

}  // namespace paddock
