#pragma once

#include <random>
#include <string>
#include <string_view>

#include "tools/paddock/operations/arguments.h"

namespace paddock::cli {

// The parameter "call_id", or else a fresh one. The engine would make one too, but a front end
// needs it before the call has ended: to cancel the call, and to name its output.
inline std::string CallIdFrom(const Arguments& arguments) {
  if (arguments.Has("call_id")) return arguments.String("call_id");
  constexpr std::string_view kDigits = "0123456789abcdefghjkmnpqrstvwxyz";
  std::random_device source("/dev/urandom");
  std::uint64_t bits = std::uniform_int_distribution<std::uint64_t>()(source);
  std::string id = "c-";
  for (int i = 0; i < 12; ++i, bits /= kDigits.size()) id += kDigits[bits % kDigits.size()];
  return id;
}

}  // namespace paddock::cli
