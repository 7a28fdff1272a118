#pragma once

#include <cstddef>
#include <string>

namespace paddock::cli {

// Up to 256 digits and lower-case letters that cannot be guessed, of five bits each. Throws
// std::system_error if the kernel gives no randomness.
std::string RandomName(std::size_t length);

}  // namespace paddock::cli
