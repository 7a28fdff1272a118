// Which machine a session's files are on. Engines that share a log on a server need not share a
// disk.
#pragma once

#include <string>
#include <string_view>

#include "engine/src/runtime/settings.h"

namespace paddock {

[[nodiscard]] Status CheckMachineName(std::string_view name);

// `given`, or else the host's name.
[[nodiscard]] Result<std::string> NameThisMachine(const std::string& given);

// Empty if any engine of the log will do.
[[nodiscard]] Result<std::string> MachineOf(const Snapshot& snapshot, const Header& header);

// Whatever needs a session's files calls this before it looks at them or logs anything, and again
// within its write, since the session may have moved. Fails with kWrongMachine.
[[nodiscard]] Status RequireThisMachine(const Settings& settings, const Snapshot& snapshot,
                                        const Header& header);

}  // namespace paddock
