// What one call's proxy has let through, and what it has to tell. Does no input or output.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <paddock/confinement.h>

#include "sandbox/src/network/hosts.h"

namespace paddock {

// Of all the connections to one host.
struct HostTally {
  std::int64_t count = 0;
  std::int64_t bytes_out = 0;
  std::int64_t bytes_in = 0;
  std::vector<std::string> credentials;  // The names of those that it was sent.
};

class ConnectionLog {
 public:
  static constexpr std::size_t kMostHosts = 1000;

  // Counts one more connection. The tally lives as long as this.
  HostTally& Open(const Destination& destination);
  // A sentence for the call's result. The first few distinct ones are kept.
  void Note(std::string note);

  std::vector<HostConnections> Entries() const;
  bool cut() const { return beyond_.count > 0; }
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  std::map<std::string, HostTally> tallies_;
  std::vector<std::string> hosts_;  // In the order of their first connections.
  HostTally beyond_;
  std::vector<std::string> notes_;
};

}  // namespace paddock
