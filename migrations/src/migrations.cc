#include "migrations/src/migrations.h"

#include <array>

namespace paddock {
namespace embedded {
std::string_view Migration0001();
std::string_view Migration0002();
}  // namespace embedded

std::span<const std::string_view> Migrations() {
  static const std::array kScripts{embedded::Migration0001(), embedded::Migration0002()};
  return kScripts;
}

}  // namespace paddock
