// What the gate makes of one part of a command line.
#pragma once

#include <string>
#include <string_view>

#include "approval/src/gate/classifier.h"

namespace paddock::gate {

enum class Danger { kPrivilege, kDisks, kPower, kForcePush, kDownload, kRemoval, kForkBomb };

struct Verdict {
  // In each of these, `reason` is a clause that names the part: "`touch` changes files".
  static Verdict Reads() { return {.command_class = CommandClass::kReadOnly}; }
  static Verdict Writes(std::string reason);
  static Verdict UsesNetwork(std::string reason);
  static Verdict RunsUnknownCode(std::string reason);
  static Verdict Obscure(std::string reason);
  static Verdict Dangerous(Danger danger, std::string_view subject);

  // Takes on the other's needs, and its class and reason if those are stricter.
  void Include(Verdict other);

  CommandClass command_class = CommandClass::kDangerous;
  bool needs_write = false;
  bool needs_network = false;
  std::string reason;
  std::string_view advice;
  const GateRule* rule = nullptr;  // The rule that set the class.
};

}  // namespace paddock::gate
