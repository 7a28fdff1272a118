#include "presets/src/knobs.h"

#include "events/src/base/strings.h"

namespace paddock {

Policy Changed(Policy policy, const PolicyChange& change) {
  ForEachKnob([&](const auto& knob) {
    policy.*knob.value = (change.*knob.change).value_or(policy.*knob.value);
  });
  return policy;
}

std::string WiderKnob(const Policy& policy, const Policy& limit) {
  std::string words;
  ForEachKnob([&](const auto& knob) {
    const bool counts = knob.counts_under_full_access || limit.mode != Mode::kDangerFullAccess;
    if (words.empty() && counts && policy.*knob.value > limit.*knob.value) {
      words = Cat(knob.name, " ", policy.*knob.value, " is wider than ", limit.*knob.value);
    }
  });
  return words;
}

}  // namespace paddock
