// A fuzz target is a function that takes any bytes and checks what must hold for all of them:
//
//   FUZZ_TARGET(name, input) { FUZZ_CHECK(Decode(Encode(input)) == input); }
//
// It lives in name_fuzz.cc, and its seeds are the files in corpus/name.
#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

namespace paddock::fuzz {

using Target = void (*)(std::string_view input);

// The targets that are linked into this program, by name.
inline std::map<std::string, Target>& Targets() {
  static std::map<std::string, Target> targets;
  return targets;
}

// The exception fails a replayed seed, and libFuzzer reports it as a crash.
inline void Check(bool holds, const char* condition) {
  if (!holds) throw std::logic_error(condition);
}

}  // namespace paddock::fuzz

#define FUZZ_CHECK(...) ::paddock::fuzz::Check(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__)

#define FUZZ_TARGET(name, input)                                                           \
  void Fuzz_##name(std::string_view);                                                      \
  const bool kFuzz_##name = ::paddock::fuzz::Targets().emplace(#name, Fuzz_##name).second; \
  void Fuzz_##name(std::string_view input)
