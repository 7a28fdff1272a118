#include "engine/src/tools/toolbox.h"

#include "events/src/base/utf8.h"

namespace paddock {

Toolbox::Toolbox(const std::vector<Tools>& built_in) {
  for (const Tools& more : built_in) {
    tools_.insert(tools_.end(), more.begin(), more.end());
  }
}

Status Toolbox::Add(std::shared_ptr<const Tool> tool) {
  const std::scoped_lock lock(mutex_);
  const std::string& name = tool->spec().name;
  if (std::ranges::any_of(tools_, [&](const auto& other) { return other->spec().name == name; })) {
    return Fail(Code::kAlreadyExists, "there is a tool named ", name,
                ", and none can be replaced; choose another name");
  }
  tools_.push_back(std::move(tool));
  return {};
}

Result<std::shared_ptr<const Tool>> Toolbox::Find(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string_view> names;
  for (const auto& tool : tools_) {
    if (tool->spec().name == name) return tool;
    names.emplace_back(tool->spec().name);
  }
  return Fail(Code::kUnknownTool, "unknown tool \"", FirstChars(name, 80),
              "\"; choose from: ", Join(names));
}

void Toolbox::Clear() {
  Tools dropped;  // Destroyed outside the lock.
  const std::scoped_lock lock(mutex_);
  dropped.swap(tools_);
}

Tools Toolbox::All() const {
  const std::scoped_lock lock(mutex_);
  return tools_;
}

}  // namespace paddock
