#pragma once

#include <string>
#include <string_view>

#include <paddock/result.h>

#include "events/src/base/fd.h"
#include "events/src/base/paths.h"

namespace paddock::sqlite {

// Tells a dead process from a slow one. Each holder locks one byte of a shared, empty file, at the
// offset that is its name. The kernel drops the lock with the process, and nothing is left to tidy.
class Presence {
 public:
  // Takes a fresh name.
  [[nodiscard]] static Result<Presence> Announce(const fs::path& file);
  // Takes no name, and creates nothing.
  static Presence Observe(const fs::path& file);

  const std::string& name() const { return name_; }
  bool IsHeld(std::string_view name) const;

 private:
  Fd file_;
  std::string name_;
};

}  // namespace paddock::sqlite
