#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/src/runtime/log.h"

namespace paddock {

// A history that is copied in short writes and appears all at once: a fork's, or an import's.
// Unless it was published, it is erased with this.
class Staging {
 public:
  explicit Staging(Log& log) : log_(log) {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  // Takes each event in turn.
  [[nodiscard]] Status Add(Event event);

  // Makes it the session `id` and runs `then`, in one write that may change the store's chain.
  [[nodiscard]] Status Publish(const std::string& id, bool sealed,
                               std::vector<std::string> relies_on,
                               const std::function<Status(Writer&)>& then);

 private:
  // Writes the batch, and returns where to.
  Result<StagedSession> Flush(Writer& writer) const;

  Log& log_;
  std::optional<StagedSession> staged_;
  std::vector<Event> batch_;
  std::size_t batch_bytes_ = 0;
};

}  // namespace paddock
