// `paddock replay` in a terminal.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <paddock/audit.h>

namespace paddock::cli {

// The session's events in words, then its state, and how far all that can be trusted.
[[nodiscard]] Status PrintTimeline(const Engine& engine, const std::string& session,
                                   std::optional<std::int64_t> at);

// Why a replay of it cannot be taken at its word. Empty if it can.
[[nodiscard]] Result<std::string> CautionsText(const Audit& audit, const std::string& session,
                                               std::optional<std::int64_t> at);

// Its events in words, until the program is told to stop.
[[nodiscard]] Status FollowTimeline(const Engine& engine, const std::string& session);

}  // namespace paddock::cli
