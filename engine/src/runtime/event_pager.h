#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <paddock/audit.h>

#include "engine/src/runtime/log.h"
#include "engine/src/runtime/progress_meter.h"

namespace paddock {

// `at` if the session has such an event, or else the seq of its last.
[[nodiscard]] Result<std::int64_t> LastSeq(const Snapshot& snapshot, const std::string& session,
                                           std::optional<std::int64_t> at);

// Walks through a session's events a page at a time. It holds no snapshot while they are visited,
// so a consumer as slow as a pager cannot keep the store from reusing or erasing space.
class EventPager {
 public:
  EventPager(const Log& log, std::string session) : log_(log), session_(std::move(session)) {}

  // Visits the events that it has not visited yet, up to and including `last`. If the session is
  // deleted meanwhile, that is kNotFound.
  [[nodiscard]] Status Advance(std::int64_t last, const Sink<Event>& visit);

 private:
  Result<std::vector<Event>> NextPage(std::int64_t last);

  const Log& log_;
  std::string session_;
  std::int64_t next_ = 0;
  std::string head_;
};

// Visits a session's events up to LastSeq.
[[nodiscard]] Status VisitEvents(const Log& log, const std::string& session,
                                 std::optional<std::int64_t> at, const Progress& progress,
                                 const Sink<Event>& visit);

}  // namespace paddock
