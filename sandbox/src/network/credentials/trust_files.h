// The files by which one command's programs trust the proxy's authority.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "sandbox/src/backends/environment.h"

namespace paddock {

// They lie in the scratch directory, which every confinement shows, and go when this does.
class TrustFiles {
 public:
  // Writes them, and points `environment` to them. Fails with kSandboxUnavailable.
  [[nodiscard]] static Result<std::shared_ptr<const TrustFiles>> Write(const fs::path& scratch,
                                                                       std::string_view bundle,
                                                                       Environment& environment);
  TrustFiles() = default;
  TrustFiles(const TrustFiles&) = delete;
  TrustFiles& operator=(const TrustFiles&) = delete;
  ~TrustFiles();

 private:
  Status Add(const fs::path& path, std::string_view content);

  std::vector<fs::path> paths_;
};

}  // namespace paddock
