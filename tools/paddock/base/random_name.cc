#include "tools/paddock/base/random_name.h"

#include <sys/random.h>

#include <cerrno>
#include <string_view>
#include <system_error>

namespace paddock::cli {

std::string RandomName(std::size_t length) {
  constexpr std::string_view kDigits = "0123456789abcdefghjkmnpqrstvwxyz";
  std::string name(length, '\0');
  // Unlike std::random_device, this needs no descriptor.
  if (getentropy(name.data(), name.size()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a random name");
  }
  for (char& digit : name) digit = kDigits[static_cast<unsigned char>(digit) % kDigits.size()];
  return name;
}

}  // namespace paddock::cli
