// Where a new session may live, and what it may call.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/src/config/config.h"
#include "engine/src/policy/standing.h"

namespace paddock {

// Resolves `workspace`, which is the current directory if empty.
[[nodiscard]] Result<Site> PlaceSession(const fs::path& workspace, const fs::path& scratch,
                                        const Roots& roots);

// The same for a child, which gets no access that `parent` would not have.
[[nodiscard]] Result<Site> PlaceChild(const fs::path& workspace, const fs::path& scratch,
                                      const Standing& parent);

// `name`, if there is such a surface and it has no tool that `limit` lacks.
[[nodiscard]] Result<std::string> ChooseSurface(const Config& config, const std::string& name,
                                                const std::optional<std::string>& limit);

// No surface means every tool, and one that the configuration has lost means none.
bool OnSurface(const Config& config, const std::optional<std::string>& surface,
               std::string_view tool);

}  // namespace paddock
