#pragma once

#include <string>
#include <string_view>

namespace paddock::sqlite {

// Who keeps writers out of the log `file` at this moment: "process 4711 (sqlite3)", or "another
// program" if the kernel does not say, as for one in another PID namespace.
std::string LockHolder(std::string_view file);

}  // namespace paddock::sqlite
