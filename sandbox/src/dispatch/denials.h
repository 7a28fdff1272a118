#pragma once

#include <utility>

#include <paddock/confinement.h>

#include "events/src/base/strings.h"
#include "sandbox/launcher/protocol.h"

namespace paddock {

// Keeps the denials distinct and bounded, and flags the list once one does not fit.
inline void AddDenial(SandboxFacts& facts, Denial denial) {
  facts.denied = true;
  if (Contains(facts.denials, denial)) return;
  if (facts.denials.size() < launcher::kMaxDenials) {
    facts.denials.push_back(std::move(denial));
  } else {
    facts.denials_cut = true;
  }
}

}  // namespace paddock
