#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include <paddock/tool.h>

#include "engine/src/config/config.h"
#include "engine/src/tools/jobs.h"
#include "engine/src/tools/tool.h"
#include "events/src/base/thread_pool.h"

namespace paddock {

using Tools = std::vector<std::shared_ptr<const Tool>>;

// Each keeps the references that it is given.
std::shared_ptr<const Tool> MakeBashTool(const Config& config, bool jobs_allowed);
Tools MakeFileTools(const Config& config, const fs::path& state);
Tools MakeJobTools(const Config& config, const Jobs& jobs);
[[nodiscard]] Result<std::shared_ptr<const Tool>> MakeHostTool(HostTool tool, const Config& config,
                                                               Executor callbacks);

// An engine's tools: the built-in ones, and then the host's. Thread-safe.
class Toolbox {
 public:
  explicit Toolbox(const std::vector<Tools>& built_in);

  // Fails with kAlreadyExists.
  [[nodiscard]] Status Add(std::shared_ptr<const Tool> tool);
  // Fails with kUnknownTool.
  [[nodiscard]] Result<std::shared_ptr<const Tool>> Find(std::string_view name) const;
  Tools All() const;
  void Clear();

 private:
  mutable std::mutex mutex_;
  Tools tools_;
};

}  // namespace paddock
