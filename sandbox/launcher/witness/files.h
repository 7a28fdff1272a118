// The calls that write, make, remove and rename files. The kernel decides them; these only look.
#pragma once

#include "sandbox/launcher/witness/caller.h"
#include "sandbox/launcher/witness/testimony.h"

namespace paddock::launcher {

// Lets the call proceed, unless it opens one of the command's own terminals under Landlock.
Response SeeOpen(const Caller& caller, Testimony& testimony);

void SeeTruncate(const Caller& caller, Testimony& testimony);
void SeeMake(const Caller& caller, Testimony& testimony);
Response SeeMkdir(const Caller& caller, Testimony& testimony);
void SeeBind(const Caller& caller, Testimony& testimony);
void SeeLink(const Caller& caller, Testimony& testimony);
void SeeRemove(const Caller& caller, Testimony& testimony);

// Lets the call proceed, unless the launcher can commit a lock file of git's in its place.
Response SeeRename(const Caller& caller, Testimony& testimony);

}  // namespace paddock::launcher
