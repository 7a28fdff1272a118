#include "sandbox/launcher/witness/connections.h"

#include <sys/socket.h>

#include <array>
#include <cctype>
#include <climits>

#include "sandbox/launcher/system.h"

namespace paddock::launcher {
namespace {

constexpr int kDnsPort = 53;
constexpr size_t kMaxResolvers = 1024;

bool IsLocal(const Endpoint& peer) { return peer.is_loopback() || peer.is_unspecified(); }

// The name that a DNS query asks about, or nothing if it is not a host's.
std::string QueriedName(std::string_view query) {
  constexpr size_t kHeaderBytes = 12;
  std::string name;
  for (size_t at = kHeaderBytes; at < query.size();) {
    const size_t length = static_cast<unsigned char>(query[at]);
    if (length == 0) return name;
    if (!name.empty()) name += '.';
    for (const unsigned char c : query.substr(at + 1, length)) {
      if (std::isalnum(c) == 0 && c != '-' && c != '_') return "";
      name += static_cast<char>(std::tolower(c));
    }
    at += length + 1;
  }
  return "";
}

// Programs look up their own machine in passing.
bool IsOwnName(std::string_view name) {
  std::array<char, HOST_NAME_MAX + 1> own{};
  ::gethostname(own.data(), own.size() - 1);
  const std::string label(name.substr(0, name.find('.')));
  own.at(std::strcspn(own.data(), ".")) = '\0';
  return ::strcasecmp(label.c_str(), own.data()) == 0 || label == "localhost" ||
         name.ends_with(".arpa");
}

}  // namespace

Response Connections::SeeConnect(const Caller& caller, const Endpoint& peer) {
  if (peer.port() == kDnsPort && caller.UsesDatagrams()) {
    if (resolvers_.size() == kMaxResolvers) resolvers_.clear();
    resolvers_[caller.pid()] = caller.Int(0);
    name_server_ = peer.Text();
    const bool real = IsLocal(peer) && testimony_.plan().reach == Reach::kLoopback;
    return real ? Response::Proceed() : Response::Return(0);
  }
  resolvers_.erase(caller.pid());
  // getaddrinfo connects to port 0 only to learn which addresses have a route.
  if (!IsLocal(peer) && peer.port() != 0) testimony_.Denied(Op::kConnect, peer.Text());
  return Response::Proceed();
}

void Connections::SeeSend(const Caller& caller) {
  bool query = false;
  if (caller.Word(4) == 0) {
    const auto resolver = resolvers_.find(caller.pid());
    query = resolver != resolvers_.end() && resolver->second == caller.Int(0);
  } else if (const std::optional<Endpoint> peer = caller.ReadEndpoint(4)) {
    query = peer->port() == kDnsPort;
    if (!query && !IsLocal(*peer)) testimony_.Denied(Op::kConnect, peer->Text());
  }
  if (query) SeeQuery(caller, caller.Word(1), caller.Word(2));
}

void Connections::SeeSendMany(const Caller& caller) {
  const auto resolver = resolvers_.find(caller.pid());
  msghdr message{};
  iovec part{};
  if (resolver != resolvers_.end() && resolver->second == caller.Int(0) &&
      caller.Read(caller.Word(1), &message, sizeof message) &&
      caller.Read(reinterpret_cast<uintptr_t>(message.msg_iov), &part, sizeof part)) {
    SeeQuery(caller, reinterpret_cast<uintptr_t>(part.iov_base), part.iov_len);
  }
}

void Connections::SeeQuery(const Caller& caller, uint64_t address, size_t size) {
  resolvers_.erase(caller.pid());
  std::string query(std::min<size_t>(size, 512), '\0');
  if (!caller.Read(address, query.data(), query.size())) return;
  const std::string name = QueriedName(query);
  // After a failure the resolver tries the name again under each search domain.
  const auto repeats = [&](const std::string& earlier) {
    return name == earlier || name.starts_with(earlier + ".");
  };
  if (name.empty() || std::ranges::any_of(names_, repeats)) return;
  if (names_.size() < kMaxDenialReports) names_.push_back(name);
  if (!IsOwnName(name)) testimony_.Denied(Op::kConnect, name);
}

Response Connections::RefuseSocket(const Caller& caller) {
  // The JVM makes a plain one as it starts, only to learn whether there is IPv4.
  if (caller.Int(1) != SOCK_STREAM || caller.Int(2) != 0) testimony_.Denied(Op::kConnect, "*");
  return Response::Return(EACCES);
}

void Connections::Finish() {
  if (names_.empty() && !name_server_.empty()) testimony_.Denied(Op::kConnect, name_server_);
}

}  // namespace paddock::launcher
