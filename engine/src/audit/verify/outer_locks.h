// The locks that hold a session from outside: the store's and its ancestors'. Different chains
// have no common order but their times, so these go by the clock.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "events/src/log/store.h"

namespace paddock {

class OuterLocks {
 public:
  explicit OuterLocks(const Snapshot& snapshot) : snapshot_(snapshot) {}

  // Chooses the session, which was made in this store, that HolderAt is about.
  [[nodiscard]] Status Select(const std::string& session);
  void SelectNone() { selected_.clear(); }

  // The chain whose lock was on both before and after `time`, or null.
  const std::string* HolderAt(std::int64_t time) const;

 private:
  struct Locks {
    std::map<std::int64_t, std::int64_t> spans;  // From the time of a lock to that of its end.
    std::optional<std::string> parent;
  };
  using Chains = std::map<std::string, Locks>;

  Result<const Chains::value_type*> Load(const std::string& name);

  const Snapshot& snapshot_;
  Chains loaded_;
  std::vector<const Chains::value_type*> selected_;
};

}  // namespace paddock
