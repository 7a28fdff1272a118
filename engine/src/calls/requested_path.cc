#include "engine/src/calls/requested_path.h"

#include <sys/stat.h>

#include "events/src/base/fail.h"
#include "sandbox/src/policy/location.h"

namespace paddock {

RequestedPath ResolveRequested(const fs::path& path) {
  const Location place = Locate(path, LastLink::kFollow);
  if (place.status || place.kernel_files) return {place.path};
  if (place.error != 0 || place.names.empty()) return {place.directory_path};
  return {place.directory_path, place.directory_path / place.names.front()};
}

Status MakeApprovedDirectories(const std::vector<fs::path>& directories) {
  for (const fs::path& path : directories) {
    const Location place = Locate(path, LastLink::kFollow);
    if (place.path != path || (!place.status && place.names.size() != 1)) {
      return Fail(Code::kRootChanged, path, " is no longer where it was approved; make a new call");
    }
    if (!place.status && ::mkdirat(place.directory.get(), place.names[0].c_str(), 0777) != 0 &&
        errno != EEXIST) {
      return FailErrno(Code::kIoError, "cannot make the directory ", path);
    }
  }
  return {};
}

}  // namespace paddock
