#pragma once

#include "sandbox/launcher/witness/caller.h"
#include "sandbox/launcher/witness/testimony.h"

namespace paddock::launcher {

// Answers a call that changes a mode, an owner, times, extended attributes or flags.
//
// Under bwrap the mounts hold these, and an allowed call proceeds. Landlock does not hold them, so
// there no call ever proceeds, which would let its arguments be swapped after the check: the file
// is opened here, judged by its descriptor, and changed through that descriptor.
Response DecideMetadata(const Caller& caller, Testimony& testimony);

}  // namespace paddock::launcher
