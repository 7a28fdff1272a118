#pragma once

#include <string>
#include <string_view>

#include "tools/paddock/operations/operation.h"

namespace paddock::cli {

// The help for one command, for a group of them such as "session", or for the program if empty.
// It is painted for `fd`.
std::string HelpText(const Topics& topics, std::string_view command, int fd);

}  // namespace paddock::cli
