// How events are indexed, so that no call has to scan a session. Tags are a pure function of the
// events: a writer, `verify` and `reindex` all get them from here.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/src/model/call_state.h"

namespace paddock {

// On a call's own events, bar the answers to its ask.
inline std::string CallTag(std::string_view call_id) { return Cat("call:", call_id); }
// On an ask and its answers.
inline std::string AskTag(std::string_view id) { return Cat("@ask:", id); }

// On a session's header.
inline std::string ParentTag(std::string_view parent) { return Cat("@parent:", parent); }
inline std::string LabelTag(std::string_view key, std::string_view value) {
  return Cat("@label:", key, "=", value);
}

// On the end of a call or job that met a denial, or that found no sandbox to run in.
inline constexpr std::string_view kDeniedTag = "denied";
inline constexpr std::string_view kUnavailableTag = "unavailable";

// On a confined failure, an ask and a refusal. A digest is salted, and gives no argument away.
inline std::string FailedTag(std::string_view digest) { return Cat("failed:", digest); }
inline std::string AskedTag(std::string_view digest) { return Cat("asked:", digest); }
inline std::string RefusalTag(std::string_view digest) { return Cat("refusal:", digest); }

// On the end of a call that showed the model a file, or wrote it for the model. See Report::seen.
inline std::string SeenTag(std::string_view digest) { return Cat("seen:", digest); }

// The tags above, which an event keeps for good.
Tags LastingTags(const Record& record);

// On a call, hook or job that a cancel has yet to reach.
inline constexpr std::string_view kLiveTag = "@live";
// On the start of a call, hook or job, until its end.
inline constexpr std::string_view kRunningTag = "running";
// On an ask that waits, or is allowed and not yet spent.
inline constexpr std::string_view kOpenAskTag = "@open-ask";

// The three above, which a call's events have while it is in this state.
std::vector<TagRow> PassingTags(const CallState& call);

}  // namespace paddock
