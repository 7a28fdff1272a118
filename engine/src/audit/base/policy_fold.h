// Follows a session's policy while its events stream by. It keeps only those that still count, and
// leaves their meaning to the engine's own folds.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/src/audit/base/fields.h"
#include "engine/src/policy/standing.h"

namespace paddock {

// One of the four knobs, for code that treats them alike.
struct KnobKind {
  Knob knob;
  std::string_view noun;
  // Sets this knob of `policy` to the value spelt `name`.
  Status (*turn)(Policy& policy, std::string_view name);
};

// The knob that events of `type` turn, or null.
const KnobKind* FindKnob(std::string_view type);

inline bool IsHeader(const Event& event) {
  return event.type == kCreatedEvent || event.type == kForkedEvent;
}

class PolicyFold final : private SessionView {
 public:
  // Takes each event in turn, and returns whether it bears on the policy.
  bool Add(const Event& event, const Fields& fields);

  // As of the last event. An error if one that counts is malformed.
  const Result<Standing>& standing();
  // Absent while the log has stated no mode.
  std::optional<Mode> mode();

  bool HasGrant(const std::string& id) const { return grants_.contains(id); }

 private:
  Status Scan(const Query& query, const Visitor& visit) const override;

  std::map<std::string, Event, std::less<>> last_of_type_;
  std::map<std::string, Event> grants_;  // The live ones, by id.
  std::optional<Result<Standing>> standing_;
};

}  // namespace paddock
