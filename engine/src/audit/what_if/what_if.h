// What another preset would have made of a logged call. It never looks at the disk.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "engine/src/audit/replay/call_story.h"

namespace paddock {

struct Prediction {
  Would would = Would::kUnknown;
  std::string reason;
};

// What a call's story leaves out of the moment when it was sent.
struct SentCall {
  std::shared_ptr<const SessionPolicy> policy;
  bool always_asks = false;
};

// For one session.
class WhatIf {
 public:
  explicit WhatIf(const Policy& knobs) : knobs_(knobs) {}

  // Takes each event in turn, before the stories do.
  void Add(const Event& event);

  Prediction Predict(const CallStory& story) const;
  // Each story is told once, so there is no need to keep its call.
  void Forget(const CallStory& story) { sent_.erase(story.record.seq); }

 private:
  const Policy knobs_;
  SessionPolicy policy_;
  std::shared_ptr<const SessionPolicy> shared_;  // A copy of that, or null if it has changed since.
  std::map<std::int64_t, SentCall> sent_;
};

}  // namespace paddock
