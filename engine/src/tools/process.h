// What the users of the sandbox share: bash, search, jobs and hooks.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <paddock/sandbox.h>

#include "engine/src/model/report.h"

namespace paddock {

inline constexpr std::size_t kLongestCommand = std::size_t{1} << 20U;

// The argv that has bash run `script`.
std::vector<std::string> ShellArgv(std::string_view script);

inline std::chrono::milliseconds ToMilliseconds(double seconds) {
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

// What became of a command that had `timeout`, in fields and in notes.
Report ReportExecution(Result<Execution> execution,
                       std::optional<std::chrono::milliseconds> timeout);

}  // namespace paddock
