#include <cstddef>
#include <cstdint>

#include "tests/fuzz/fuzz.h"

// Each libFuzzer program holds one target.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  paddock::fuzz::Targets().begin()->second({reinterpret_cast<const char*>(data), size});
  return 0;
}
