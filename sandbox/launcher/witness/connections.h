#pragma once

#include <map>
#include <string>
#include <vector>

#include "sandbox/launcher/witness/caller.h"
#include "sandbox/launcher/witness/testimony.h"

namespace paddock::launcher {

// Notes what a command with only a loopback tries to reach. Its namespace or the Broker refuses it.
class Connections {
 public:
  explicit Connections(Testimony& testimony) : testimony_(testimony) {}

  // Lets the call proceed, except that a datagram socket seems to connect to a name server: the
  // resolver then fails one call later, when it has shown which name it wants.
  Response SeeConnect(const Caller& caller, const Endpoint& peer);
  void SeeSend(const Caller& caller);
  void SeeSendMany(const Caller& caller);

  // Where there is neither, the socket itself is refused, before any host has been named.
  Response RefuseSocket(const Caller& caller);

  // Reports the name server itself, if one was called and no query was seen.
  void Finish();

 private:
  void SeeQuery(const Caller& caller, std::uint64_t address, std::size_t size);

  Testimony& testimony_;
  std::map<pid_t, int> resolvers_;  // The socket that each thread last aimed at a name server.
  std::string name_server_;
  std::vector<std::string> names_;
};

}  // namespace paddock::launcher
