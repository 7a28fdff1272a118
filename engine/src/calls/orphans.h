// An orphan is a run whose start is logged and whose end nobody is going to log: its engine has
// died, or could not tell whether the start was committed.
#pragma once

#include <optional>
#include <string_view>

#include "engine/src/calls/in_flight.h"
#include "engine/src/config/config.h"
#include "engine/src/runtime/log.h"

namespace paddock {

class Orphans {
 public:
  Orphans(const Log& log, const InFlight& in_flight) : log_(log), in_flight_(in_flight) {}

  // The end that `run` is to get, if it is one. Outside a write, it may just have ended.
  std::optional<Report> EndFor(const SessionView& session, const RunAddress& run) const;

  // These leave out the call `but` itself, though not its job or hooks.
  [[nodiscard]] Result<bool> AnyIn(const SessionView& session, std::string_view but) const;
  // If history has `caught_up` with them, their ends say what they changed.
  [[nodiscard]] Status Close(Transaction& transaction, const Config& config,
                             std::string_view but = {}, bool caught_up = false) const;

 private:
  const Log& log_;
  const InFlight& in_flight_;
};

}  // namespace paddock
