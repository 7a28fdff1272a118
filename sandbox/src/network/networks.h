// Gives each call the network that its Confinement allows.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <paddock/confinement.h>
#include <paddock/diagnostics.h>
#include <paddock/result.h>

#include "sandbox/src/network/credentials/call_credentials.h"
#include "sandbox/src/network/upstream.h"

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace paddock {

// One call's use of its session's network. Keep it until the call's processes are dead: destroying
// it closes the call's proxy and tunnels.
//
// To join a namespace, the first process that the call spawns (bwrap, or the launcher itself) calls
// setns(user_namespace(), CLONE_NEWUSER) unless that is -1, then setns(net_namespace(),
// CLONE_NEWNET), and then execs. Both calls work in a vfork child.
//  - Root gets no user namespace, which would void its rights over other users' files. It must
//    give up CAP_NET_ADMIN, CAP_NET_RAW and CAP_SYS_ADMIN before the command runs.
//  - An ordinary user gets one that maps its own ids to themselves. The exec drops the
//    capabilities that joining gave, and bwrap nests its own user namespace as it always does.
// bwrap must not unshare the network again, and the command must inherit neither descriptor.
class NetworkLease {
 public:
  NetworkLease() = default;
  NetworkLease(const NetworkLease&) = delete;
  NetworkLease& operator=(const NetworkLease&) = delete;
  virtual ~NetworkLease() = default;

  // Both are close-on-exec, and belong to the lease.
  virtual int user_namespace() const = 0;
  virtual int net_namespace() const = 0;
  // Where no namespace can be made, both are -1 and this is the set behind SessionPorts.
  virtual int port_set() const = 0;
  // Tells the network from every other that there has been.
  virtual std::uint64_t id() const = 0;

  // To be set over the command's other variables. They hold the call's proxy password, so they
  // must never travel in an argv, which other calls can read.
  virtual std::map<std::string, std::string> Environment() const = 0;

  // What the proxy has refused so far: distinct, and at most one more than a result holds, so
  // that a cut shows. A connection that goes around the proxy fails in the kernel, and is not among
  // them.
  virtual std::vector<Denial> Denials() const = 0;
  // Adds what the proxy has let through, and its notes.
  virtual void Describe(Execution& execution) const = 0;

  virtual void RevokeCredential(const std::string& name) = 0;
  // For a call that is being stopped.
  virtual void WithdrawCredentials() = 0;
};

// Keeps a network for each scratch directory, and a second for Network::kOutbound: while a call
// uses it, and afterwards in a small cache. It and its leases are used only on the thread that runs
// `io`, or while none does. Destroy the leases first, then this, then `io`.
class Networks {
 public:
  // Null under Network::kHost.
  using Lease = std::unique_ptr<NetworkLease>;

  Networks(boost::asio::io_context& io, LogSink log, bool use_namespaces = true,
           UpstreamRoutes upstream = {});
  ~Networks();

  // Calls `done` once, never from within this call and never after this object's end, when the
  // network is ready for use. Fails with kSandboxUnavailable.
  void Acquire(const Confinement& confinement, std::function<void(Result<Lease>)> done,
               CredentialAccess credentials = {});

 private:
  class Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace paddock
