// The operator's values as a person reads them: whole lines, with foreign text made printable.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <paddock/operator.h>

namespace paddock::cli {

std::string LiveCallsText(const std::vector<LiveCall>& calls);
std::string PathAccessText(const PathAccess& access);
std::string HostAccessText(const HostAccess& access);
std::string ForecastText(const CommandForecast& forecast);
std::string UsagesText(const std::vector<SessionUsage>& usages);
std::string StatsText(const Stats& stats);

// "512 B", "1.5 MiB".
std::string FormatBytes(std::int64_t bytes);

}  // namespace paddock::cli
