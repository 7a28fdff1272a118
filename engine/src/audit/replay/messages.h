// The messages of a chat, among a host's own events. docs/replay.md gives their shape.
#pragma once

#include <optional>

#include <paddock/audit.h>

namespace paddock {

// Without its `turn`. Absent for any other event, for a tool's message, and for one without text.
std::optional<ChatMessage> MessageIn(const Event& event);

}  // namespace paddock
