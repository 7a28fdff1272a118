#include "approval/src/gate/glob.h"

#include <fnmatch.h>

#include <string>
#include <vector>

#include "events/src/base/strings.h"

namespace paddock::gate {

bool MatchesGlob(std::string_view pattern, std::string_view path) {
  std::vector<std::string_view> wanted = Split(pattern, '/');
  if (wanted.size() > 1 && wanted.back().empty()) wanted.back() = "**";
  std::erase_if(wanted, [](std::string_view part) { return part.empty() || part == "."; });
  if (!wanted.empty() && wanted.back() == "**") wanted.emplace_back("*");
  const std::vector<std::string_view> names = Split(path, '/');

  // On a mismatch, only the last "**" has to take one more component.
  size_t part = 0;
  size_t name = 0;
  size_t resume_part = 0;
  size_t resume_name = 0;
  while (name < names.size()) {
    if (part < wanted.size() && wanted[part] == "**") {
      resume_part = ++part;
      resume_name = name;
    } else if (part < wanted.size() && ::fnmatch(std::string(wanted[part]).c_str(),
                                                 std::string(names[name]).c_str(), 0) == 0) {
      ++part;
      ++name;
    } else if (resume_part > 0) {
      part = resume_part;
      name = ++resume_name;
    } else {
      return false;
    }
  }
  return part == wanted.size();
}

}  // namespace paddock::gate
