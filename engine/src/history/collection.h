// Taking contents out of a store: those that nothing needs, the oldest when room is short, and a
// deleted session's.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "engine/src/history/locked_store.h"

namespace paddock {

struct CollectionGoal {
  // Earlier turns' contents go, oldest first, until the store takes no more than this,
  std::int64_t wish = std::numeric_limits<std::int64_t>::max();
  // and the copies of present files and then this turn's contents until it takes no more than this.
  std::int64_t limit = std::numeric_limits<std::int64_t>::max();
  fs::path session;       // The directory of the session that is at work, if one is,
  std::int64_t turn = 0;  // and the seq at which its turn began.
};

// It needs no free space. A claim is always given up before its content goes.
[[nodiscard]] Status Collect(LockedStore& store, const CollectionGoal& goal);

// Removes the directories `sessions` of the store at `store`, and every content that no other
// session has seen. It can be done again after a crash.
[[nodiscard]] Status EraseContents(const fs::path& store, const std::vector<std::string>& sessions);

// Gives a new fork the contents that the events up to `at` name: a copy, if it is a new tenant.
[[nodiscard]] Status InheritContents(const Log& log, const Settings& settings, const Header& source,
                                     const Header& fork, std::int64_t at);

// Locks the store of the session that `header` began, and makes its directory there. Fails with
// kNotFound if it has been deleted, and then leaves nothing behind.
[[nodiscard]] Result<std::unique_ptr<LockedStore>> LockStoreOf(const Log& log,
                                                               const Settings& settings,
                                                               const Header& header,
                                                               const std::stop_token& stop = {});

// Fails with kNotFound unless `log` is still that of the session which `header` began.
[[nodiscard]] Status RequireSameSession(const SessionView& log, const Header& header);

}  // namespace paddock
