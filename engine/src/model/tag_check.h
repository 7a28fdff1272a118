// Compares the tags that a session has with those that its events give.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/src/model/tags.h"

namespace paddock {

// Gives all the tags of a session, from its events. What a fork or an import copied has none.
class TagDeriver {
 public:
  [[nodiscard]] static Result<TagDeriver> For(const SessionView& log, TagVisitor on_tag);

  // Takes each event, and each call that a CallTracker gives up.
  [[nodiscard]] Status AddEvent(const Event& event, const Record& record) const;
  [[nodiscard]] Status AddCall(const CallState& call) const;

 private:
  TagDeriver(std::int64_t first_seq, TagVisitor on_tag);

  std::int64_t first_seq_;
  TagVisitor on_tag_;
};

// Runs a TagDeriver over the whole session. A malformed event has no tags.
[[nodiscard]] Status DeriveTags(const SessionView& log, const TagVisitor& on_tag);

// Visits the stored tags that the events can confirm. Release 1.0 kept a command's digest in a tag
// alone, so such a tag on one of its events is left out.
[[nodiscard]] Status ScanDerivedTags(const SessionView& log, const TagVisitor& visit);

// A set of tags in constant memory. Its key is random, so nobody can make two sets look alike.
class TagSum {
 public:
  // The visitor adds to this, which must outlive it.
  TagVisitor Adder();

  std::int64_t count() const { return count_; }
  bool operator==(const TagSum&) const = default;

 private:
  std::int64_t count_ = 0;
  std::uint64_t sum_ = 0;
};

}  // namespace paddock
