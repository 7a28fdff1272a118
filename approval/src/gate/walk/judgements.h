// Gathers the verdicts on the parts of a command line, and the paths that they change.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "approval/src/gate/classifier.h"
#include "approval/src/gate/walk/judgement.h"

namespace paddock::gate {

class Judgements {
 public:
  void Add(Judgement judgement);
  void AddTarget(std::string path, PathUse use);

  // Runs `walk` over text that is only a guess at what will run. Of its verdicts, the dangerous
  // ones count.
  template <typename Walk>
  void Guessing(Walk walk) {
    ++guessing_;
    walk();
    --guessing_;
  }

  Assessment Summary() const;

 private:
  std::map<CommandClass, Judgement> by_class_;
  std::set<std::string> targets_;
  std::set<std::pair<std::string, PathUse>> uses_;
  int guessing_ = 0;
};

}  // namespace paddock::gate
