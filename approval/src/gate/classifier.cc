#include "approval/src/gate/classifier.h"

#include "approval/src/gate/walk/walker.h"

namespace paddock {

Assessment Assess(std::string_view command, const CommandContext& context) {
  return gate::Walker(context).Assess(command);
}

}  // namespace paddock
