#pragma once

#include <cstdint>

#include "events/src/base/fd.h"
#include "sandbox/launcher/protocol.h"

namespace paddock::launcher {

// The plan's rules as a Landlock ruleset that handles every file right and scope of the plan's
// ABI. Does nothing if that is 0. Every failure gives up.
class Landlock {
 public:
  explicit Landlock(const Plan& plan);

  // Lets the command open every pseudo-terminal that it can see.
  void AllowTerminals() const;

  // Confines the calling process for good.
  void Enforce() const;

 private:
  void Allow(int fd, std::uint64_t rights) const;
  void AllowIfPresent(const char* path, std::uint64_t rights) const;
  void AllowReading(const std::string& path, int fd) const;
  void AllowStreams() const;

  const Plan& plan_;
  std::uint64_t handled_ = 0;
  Fd ruleset_;
};

}  // namespace paddock::launcher
