#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include <paddock/tool.h>

#include "engine/src/tools/tool.h"

namespace paddock {

using Tools = std::vector<std::shared_ptr<const Tool>>;

std::shared_ptr<const Tool> MakeBashTool(const Config& config);
Tools MakeFileTools();
Tools MakeJobTools();
[[nodiscard]] Result<std::shared_ptr<const Tool>> MakeHostTool(HostTool tool);

// An engine's tools: the built-in ones, and then the host's. Thread-safe.
class Toolbox {
 public:
  explicit Toolbox(const Config& config);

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
