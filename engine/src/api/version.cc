#include <paddock/engine.h>

namespace paddock {

std::string_view Version() { return PADDOCK_VERSION; }

}  // namespace paddock
