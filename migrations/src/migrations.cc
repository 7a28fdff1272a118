#include "migrations/src/migrations.h"

#include <array>

namespace paddock {
namespace embedded {
std::string_view Migration0001();
}  // namespace embedded

std::span<const std::string_view> Migrations() {
  static const std::array kScripts{embedded::Migration0001()};
  return kScripts;
}

}  // namespace paddock
