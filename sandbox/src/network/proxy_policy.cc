#include "sandbox/src/network/proxy_policy.h"

#include "events/src/base/crypto.h"
#include "events/src/base/strings.h"
#include "sandbox/launcher/protocol.h"
#include "sandbox/src/network/address.h"

namespace paddock {
namespace {

// Takes as long wherever they differ.
bool SameSecret(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  int difference = 0;
  for (size_t i = 0; i < a.size(); ++i) difference |= a[i] ^ b[i];
  return difference == 0;
}

}  // namespace

ProxyPolicy::ProxyPolicy(std::vector<std::string> hosts)
    : hosts_(std::move(hosts)), common_hosts_(hosts_), login_(Cat("paddock:", RandomHex(16))) {}

void ProxyPolicy::RunAlongside(const std::vector<std::string>& hosts) {
  std::erase_if(common_hosts_, [&](const std::string& host) {
    return !Contains(hosts, host) && !AnyHostCovers(hosts, host);
  });
}

void ProxyPolicy::Guard(const std::vector<std::string>& hosts) {
  for (const std::string& host : hosts) {
    if (!Contains(guarded_hosts_, host)) guarded_hosts_.push_back(host);
  }
}

ProxyPolicy::Ruling ProxyPolicy::Judge(const Destination& destination,
                                       std::string_view credentials) const {
  const std::string text = destination.Text();
  if (!AnyHostCovers(hosts_, text)) return Ruling::kRefuse;
  const bool common = AnyHostCovers(common_hosts_, text) && !AnyHostCovers(guarded_hosts_, text);
  return common || SameSecret(credentials, Base64(login_)) ? Ruling::kAllow : Ruling::kAskPassword;
}

ProxyPolicy::Ruling ProxyPolicy::JudgeResolved(const Destination& address,
                                               std::string_view credentials) const {
  return IsPublicAddress(address.host) ? Ruling::kAllow : Judge(address, credentials);
}

void ProxyPolicy::Deny(const Destination& destination) {
  Denial denial{.op = Op::kConnect, .host = destination.Text()};
  if (denials_.size() <= launcher::kMaxDenials && !Contains(denials_, denial)) {
    denials_.push_back(std::move(denial));
  }
}

std::string ProxyPolicy::Bypassed() const {
  std::vector<std::string> names = {"localhost", "127.0.0.1", "::1", "0.0.0.0"};
  for (const std::string& pattern : hosts_) {
    if (const auto listed = ParseDestination(pattern)) std::erase(names, listed->host);
  }
  return Join(names, ",");
}

}  // namespace paddock
