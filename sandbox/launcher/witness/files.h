// The calls that write, make, remove and rename files. The kernel decides them; these only look.
#pragma once

#include "sandbox/launcher/witness/caller.h"
#include "sandbox/launcher/witness/record.h"

namespace paddock::launcher {

// Lets the call proceed, unless it opens one of the command's own terminals under Landlock.
Answer SeeOpen(const Caller& caller, Record& record);

void SeeTruncate(const Caller& caller, Record& record);
void SeeMake(const Caller& caller, Record& record);
void SeeBind(const Caller& caller, Record& record);
void SeeLink(const Caller& caller, Record& record);
void SeeRemove(const Caller& caller, Record& record);
Answer SeeRename(const Caller& caller, Record& record);

}  // namespace paddock::launcher
