// Times for a person. They come in as milliseconds.
#pragma once

#include <cstdint>
#include <string>

namespace paddock::cli {

std::int64_t NowMs();

// "2026-11-01 09:30:00", in the local zone.
std::string FormatTime(std::int64_t epoch_ms);

// "9 ms", "2.5 s", "12 min", "3 h", "40 d".
std::string FormatDuration(std::int64_t ms);

}  // namespace paddock::cli
