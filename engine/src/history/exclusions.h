#pragma once

#include <string>
#include <vector>

namespace paddock {

// What history.exclude, and the rule for .git, leave out.
class Exclusions {
 public:
  explicit Exclusions(const std::vector<std::string>& globs);

  // Whether `path`, as in Transition, is itself left out. Its directories are not considered.
  bool Take(const std::string& path, bool directory) const;

 private:
  struct Rule {
    std::string glob;
    bool by_path = false;
    bool only_directories = false;
  };

  std::vector<Rule> rules_;
};

}  // namespace paddock
