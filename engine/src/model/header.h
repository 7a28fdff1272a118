// The rules that follow from a session's header alone.
#pragma once

#include <string>
#include <string_view>

#include "engine/src/model/records.h"

namespace paddock {

// Isolation, or variables, roots or limits of the session's own.
inline constexpr std::string_view kTenancyFeature = "tenancy";
// What its calls change is recorded.
inline constexpr std::string_view kHistoryFeature = "history";

// Fails with kUnsupportedVersion if the session requires a feature that this release lacks.
[[nodiscard]] Status CheckFeatures(const Header& header);

// Fails with kInvalidArguments if `policy` would take an isolated session's sandbox away.
[[nodiscard]] Status CheckStaysIsolated(const Header& header, const Policy& policy);

Header Moved(Header header, const record::SessionMoved& moved);

// The move of a session whose tenant's workspace, `from`, becomes `to`. What lay in that keeps its
// place in it. It has no machine or actor yet.
record::SessionMoved Rebased(const Site& site, const fs::path& from, const fs::path& to);

// In what way a child or a fork has more than its `source`, in words. Empty if in none.
std::string ExcessOver(const Header& source, const Header& heir, const Roots& roots);

}  // namespace paddock
