#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/src/files/files.h"

namespace paddock {

class Log;

// Which version of each file a session last saw. Its calls may come from any process, so that is
// kept in the log, as Report::seen.
struct SeenFiles {
  [[nodiscard]] Result<Freshness> Compare(const FileVersion& version) const;
  std::map<std::string, std::string> ToLog(const std::vector<FileVersion>& versions) const;

  std::shared_ptr<const Log> log;  // Shared, since work on a slow disk can outlast the engine.
  std::string session;
};

}  // namespace paddock
