#pragma once

namespace paddock::launcher {

// Replaces a standard input that is a file or a terminal, through which the command could change
// that file or terminal, with a pipe that carries the same bytes. /dev/null is opened afresh.
void IsolateInput();

// Leaves the input to the command, which has begun. Until now none of it has been read.
void ReleaseInput();

}  // namespace paddock::launcher
