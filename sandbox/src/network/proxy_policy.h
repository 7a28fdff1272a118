// What one call's proxy lets through, and what it has refused. Does no input or output.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <paddock/confinement.h>

#include "sandbox/src/network/hosts.h"

namespace paddock {

// The calls of a session share a loopback, so any of them can connect to this call's proxy. A
// password tells them apart. Since not every client can send one, it is asked for only where it
// matters: for a host that some call which has run alongside this one may not reach.
class ProxyPolicy {
 public:
  enum class Ruling { kRefuse, kAskPassword, kAllow };

  explicit ProxyPolicy(std::vector<std::string> hosts);

  // Says that a call which may reach only `hosts` shares the loopback from now on.
  void RunAlongside(const std::vector<std::string>& hosts);
  // Says that such a call lacks a credential that this one has for `hosts`.
  void Guard(const std::vector<std::string>& hosts);

  // Whether a client that sent `credentials` may ask for `destination`.
  Ruling Judge(const Destination& destination, std::string_view credentials) const;
  // The same for an address that an allowed name resolved to.
  Ruling JudgeResolved(const Destination& address, std::string_view credentials) const;

  void Deny(const Destination& destination);

  // "user:password", for the proxy's URL.
  const std::string& login() const { return login_; }
  const std::vector<std::string>& hosts() const { return hosts_; }
  const std::vector<Denial>& denials() const { return denials_; }

  // The value of no_proxy: the loopback's names, so that clients go straight to the session's own
  // servers. A listed one is left out, because it means the host's loopback.
  std::string Bypassed() const;

 private:
  std::vector<std::string> hosts_;
  std::vector<std::string> common_hosts_;   // Those that need no password,
  std::vector<std::string> guarded_hosts_;  // but for these.
  std::string login_;
  std::vector<Denial> denials_;
};

}  // namespace paddock
