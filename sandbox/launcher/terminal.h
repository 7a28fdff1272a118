#pragma once

#include <string>

namespace paddock::launcher {

// Replaces the three standard streams with a new pseudo-terminal. What comes on the former input
// is typed into it, with an end of file after it, and what it shows goes to the former output.
// It is made here, within the sandbox, since only here does it have a name under bwrap.
void OpenTerminal();

// Its path. Empty if there is none.
const std::string& TerminalPath();

// The command is dead. Passes on the rest of its output, unless the library wants it stopped first.
void DrainTerminal(bool stopped);

}  // namespace paddock::launcher
