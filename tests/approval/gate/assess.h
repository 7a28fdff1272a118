// No command in these tests is ever run.
#pragma once

#include <string_view>
#include <vector>

#include "approval/src/gate/classifier.h"
#include "tests/support/testing.h"

namespace paddock {

inline void PrintTo(CommandClass value, std::ostream* out) { *out << Name(value); }

inline Assessment Assessed(std::string_view command, std::vector<GateRule> rules = {}) {
  return Assess(command, {"/home/me/ws",
                          "/home/me/ws",
                          std::move(rules),
                          "/home/me",
                          {"/state/scratch/s"},
                          "/state/scratch/s/tmp"});
}

inline CommandClass ClassOf(std::string_view command, std::vector<GateRule> rules = {}) {
  return Assessed(command, std::move(rules)).explanation.command_class;
}

}  // namespace paddock
