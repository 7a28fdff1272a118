// The engine's own gate and decision, taken again on what the log says of a call.
#pragma once

#include <variant>

#include "engine/src/audit/what_if/what_if.h"

namespace paddock {

// What the call would have started under, or else why it would not have started at once.
std::variant<Confinement, Prediction> Redecide(const CallStory& story, const SentCall& sent,
                                               const Policy& knobs);

}  // namespace paddock
