#include "migrations/src/migrations.h"

#include <array>

namespace paddock {
namespace embedded {
std::string_view Migration0001();
std::string_view Migration0002();
std::string_view SealSql();
std::string_view PostgresMigration0001();
}  // namespace embedded

std::span<const std::string_view> Migrations() {
  static const std::array kScripts{embedded::Migration0001(), embedded::Migration0002()};
  return kScripts;
}

std::string_view SealScript() { return embedded::SealSql(); }

std::span<const std::string_view> PostgresMigrations() {
  static const std::array kScripts{embedded::PostgresMigration0001()};
  return kScripts;
}

}  // namespace paddock
