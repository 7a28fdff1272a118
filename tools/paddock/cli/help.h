#pragma once

#include <string>
#include <string_view>

namespace paddock::cli {

// The help for one command, for a group of them such as "session", or for the program if empty.
std::string HelpText(std::string_view command);

}  // namespace paddock::cli
