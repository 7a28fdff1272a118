#include "approval/src/gate/walk/scope.h"

#include <utility>

#include "events/src/base/strings.h"

namespace paddock::gate {
namespace {

// Longer values and directories are not followed, which bounds the cost of using them.
constexpr size_t kLongestValue = 4096;

}  // namespace

Scope::Scope(const CommandContext& context)
    : home_{context.home.empty() ? "/~" : context.home.native()},
      directory_{(context.workdir.empty() ? context.workspace : context.workdir).native()},
      previous_{directory_.path, false} {
  if (!context.temporary.empty()) Set("TMPDIR", {.text = context.temporary.native()});
}

NamedPath Scope::Locate(const Arg& path) const {
  const std::string& text = path.text;
  if (text.starts_with('/')) return {text};
  if (path.StartsAtHome()) {
    if (text.starts_with('$')) return {home_.path + text.substr(text.find('}') + 1)};
    const bool own = text == "~" || text.starts_with("~/");
    return {own ? home_.path + text.substr(1) : "/" + text};
  }
  return {Cat(directory_.path, "/", text), directory_.certain && path.known > 0};
}

void Scope::Enter(const Arg& directory) {
  NamedPath next = Locate(directory);
  next.path = Collapsed(next.path);
  if (next.path.size() > kLongestValue || (directory.Filled("").empty() && !next.certain)) {
    next = {directory_.path, false};
  }
  previous_ = std::exchange(directory_, std::move(next));
}

void Scope::EnterPrevious() { std::swap(directory_, previous_); }

Arg Scope::Variable(const std::string& name) const {
  if (const Arg* value = Find(name)) return *value;
  const NamedPath* place = name == "PWD" ? &directory_ : name == "OLDPWD" ? &previous_ : nullptr;
  if (place != nullptr && place->certain) return {.text = place->path, .computed = true};
  return {.text = Cat("${", name, "}"), .known = 0, .computed = true};
}

void Scope::Set(const std::string& name, Arg value) {
  if (value.text.size() > kLongestValue) value = Arg::Unknown();
  value.computed = true;
  bindings_[name] = {std::move(value), blocks_.back()};
}

void Scope::Unset(const std::string& name) {
  bindings_.erase(name);
  bindings_.erase(name + "()");
}

void Scope::DefineFunction(const std::string& name, int shell) {
  Set(name + "()", {.text = Cat(shell)});
}

bool Scope::HasFunction(const std::string& name, int shell) const {
  const Arg* definer = Find(name + "()");
  return definer != nullptr && definer->text == Cat(shell);
}

const Arg* Scope::Find(const std::string& name) const {
  const auto found = bindings_.find(name);
  if (found == bindings_.end() || !Contains(blocks_, found->second.block)) return nullptr;
  return &found->second.value;
}

// Normal() does the same, but allocates for each component of paths that may have thousands.
std::string Collapsed(std::string_view path) {
  std::string collapsed;
  for (const std::string_view component : Split(path, '/')) {
    if (component == "..") {
      collapsed.erase(std::min(collapsed.rfind('/'), collapsed.size()));
    } else if (!component.empty() && component != ".") {
      collapsed.append("/").append(component);
    }
  }
  return collapsed.empty() ? "/" : collapsed;
}

}  // namespace paddock::gate
