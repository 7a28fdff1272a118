// What the gate makes of one part of a command line.
#pragma once

#include <string>
#include <string_view>

#include "approval/src/gate/classifier.h"

namespace paddock::gate {

enum class Danger { kPrivilege, kDisks, kPower, kForcePush, kDownload, kRemoval, kForkBomb };

struct Judgement {
  // In each of these, `reason` is a clause that names the part: "`touch` changes files".
  static Judgement Reads() { return {.command_class = CommandClass::kReadOnly}; }
  static Judgement Writes(std::string reason);
  static Judgement UsesNetwork(std::string reason);
  static Judgement RunsUnknownCode(std::string reason);
  static Judgement Obscure(std::string reason);
  static Judgement Dangerous(Danger danger, std::string_view subject);

  // Takes on the other's needs, and its class and reason if those are stricter.
  void Include(Judgement other);

  CommandClass command_class = CommandClass::kDangerous;
  bool needs_write = false;
  bool needs_network = false;
  std::string reason;
  std::string_view advice;
  const GateRule* rule = nullptr;  // The rule that set the class.
};

}  // namespace paddock::gate
