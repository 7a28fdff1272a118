#pragma once

#include <cstdint>
#include <string>

#include "engine/src/audit/verify/findings.h"
#include "engine/src/model/records.h"

namespace paddock {

// Checks that the events of one chain follow on from each other. Each hash is checked against the
// one stated before it, so that an edit shows where it is and nowhere else.
class ChainCheck {
 public:
  explicit ChainCheck(Findings findings) : findings_(std::move(findings)) {}

  // Takes each event in turn. Returns its record, which is Other if it is malformed.
  Record Add(const Event& event);

  // Whether the last event has this hash, and rightly so.
  bool IsAt(std::string_view hash) const { return sound_ && hash == head_; }

 private:
  Findings findings_;
  std::int64_t last_seq_ = -1;
  std::string head_;
  bool sound_ = false;
};

}  // namespace paddock
