// The store of every EngineWorld. It takes each liberty that the Store interface allows a database
// server, so that the engine cannot come to rely on SQLite's manners: each write's body is run and
// rolled back before it is run for good, and each Peek's is run twice.
#pragma once

#include <string_view>

namespace paddock {

// The next write that appends an event of `type` is kept, but reported as having failed.
void LoseTheReplyToACommitOf(std::string_view type);

// The next `count` such writes fail, and are not kept.
void FailCommitsOf(std::string_view type, int count);

void EndStoreFaults();

}  // namespace paddock
