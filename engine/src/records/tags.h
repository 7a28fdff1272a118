// How the engine indexes its events, so that no call has to scan a session.
#pragma once

#include <string>
#include <string_view>

#include "events/src/base/strings.h"

namespace paddock {

// On a call, hook or job that a cancel has yet to reach. Taken off when it ends or is cancelled.
inline constexpr std::string_view kLiveTag = "@live";
// On the start of a call or job, until its end.
inline constexpr std::string_view kRunningTag = "running";
// On the end of a call or job that met a denial, or that found no sandbox to run in.
inline constexpr std::string_view kDeniedTag = "denied";
inline constexpr std::string_view kUnavailableTag = "unavailable";

// On a call's own events, and on its ask.
inline std::string CallTag(std::string_view call_id) { return Cat("call:", call_id); }

// `digest` stands for a command, and is salted so that the index gives no argument away.
inline std::string FailedTag(std::string_view digest) { return Cat("failed:", digest); }
inline std::string AskedTag(std::string_view digest) { return Cat("asked:", digest); }
inline std::string RefusalTag(std::string_view digest) { return Cat("refusal:", digest); }

// On a session's header.
inline std::string ParentTag(std::string_view parent) { return Cat("@parent:", parent); }
inline std::string LabelTag(std::string_view key, std::string_view value) {
  return Cat("@label:", key, "=", value);
}

}  // namespace paddock
