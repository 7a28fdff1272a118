// What is known of the shell's state at a point in a command line.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "approval/src/gate/classifier.h"
#include "approval/src/gate/walk/arg.h"

namespace paddock::gate {

struct NamedPath {
  std::string path;     // Absolute. It keeps "..", whose meaning depends on links.
  bool certain = true;  // If not, the path is a guess: it was relative to an unknown directory.
};

// A directory is assumed to be entered whenever `cd` names it. A variable's value is known only
// within the block that set it, since after that the block may or may not have run.
class Scope {
 public:
  explicit Scope(const CommandContext& context);

  NamedPath Locate(const Arg& path) const;
  const NamedPath& home() const { return home_; }
  const NamedPath& directory() const { return directory_; }
  void Enter(const Arg& directory);
  void EnterPrevious();

  Arg Variable(const std::string& name) const;
  void Set(const std::string& name, Arg value);
  void Unset(const std::string& name);
  // A function is known only to the `shell` that defined it, and not to one started from there.
  void DefineFunction(const std::string& name, int shell);
  bool HasFunction(const std::string& name, int shell) const;

  void OpenBlock() { blocks_.push_back(++last_block_); }
  void CloseBlock() { blocks_.pop_back(); }

  // Runs `walk`, and then forgets its variables and its changes of directory.
  template <typename Walk>
  void InSubshell(Walk walk) {
    NamedPath directory = directory_;
    NamedPath previous = previous_;
    OpenBlock();
    walk();
    CloseBlock();
    directory_ = std::move(directory);
    previous_ = std::move(previous);
  }

 private:
  struct Binding {
    Arg value;
    int block = 0;
  };

  const Arg* Find(const std::string& name) const;

  NamedPath home_;
  NamedPath directory_;
  NamedPath previous_;
  std::map<std::string, Binding> bindings_;
  std::vector<int> blocks_ = {0};
  int last_block_ = 0;
};

// An absolute path without empty, "." and ".." components.
std::string Collapsed(std::string_view path);

}  // namespace paddock::gate
