#pragma once

#include <paddock/diagnostics.h>

namespace paddock {

// Writes warnings and errors to stderr, through a logger that is registered nowhere.
LogSink StderrLog();

}  // namespace paddock
