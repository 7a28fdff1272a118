#include "sandbox/src/network/connection_log.h"

#include "events/src/base/strings.h"

namespace paddock {

HostTally& ConnectionLog::Open(const Destination& destination) {
  const std::string host = destination.Text();
  const bool listed = tallies_.contains(host);
  const bool room = hosts_.size() < kMostHosts;
  if (!listed && room) hosts_.push_back(host);
  HostTally& tally = listed || room ? tallies_[host] : beyond_;
  ++tally.count;
  return tally;
}

void ConnectionLog::Note(std::string note) {
  constexpr size_t kMostNotes = 10;
  if (notes_.size() < kMostNotes && !Contains(notes_, note)) notes_.push_back(std::move(note));
}

std::vector<HostConnections> ConnectionLog::Entries() const {
  std::vector<HostConnections> entries;
  for (const std::string& host : hosts_) {
    const HostTally& tally = tallies_.at(host);
    entries.push_back({host, tally.count, tally.bytes_out, tally.bytes_in});
    for (const std::string& name : tally.credentials) {
      if (entries.back().credential) entries.push_back({host});
      entries.back().credential = name;
    }
  }
  return entries;
}

}  // namespace paddock
