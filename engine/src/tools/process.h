// What the users of the sandbox share: bash, search, jobs and hooks.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/sandbox.h>

#include "engine/src/tools/transcript.h"
#include "engine/src/tools/work.h"

namespace paddock {

inline constexpr std::size_t kLongestCommand = std::size_t{1} << 20U;

// The argv that has bash run `script`.
std::vector<std::string> ShellArgv(std::string_view script);

inline std::chrono::milliseconds ToMilliseconds(double seconds) {
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

// What became of `run`, in fields and in notes. `transcript` has its output, unless it is null.
Report ReportExecution(const work::RunCommand& run, Result<Execution> execution,
                       Transcript* transcript);

}  // namespace paddock
