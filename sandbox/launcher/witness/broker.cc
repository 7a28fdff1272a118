#include "sandbox/launcher/witness/broker.h"

#include <poll.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <memory>

#include "sandbox/launcher/system.h"

namespace paddock::launcher {
namespace {

using Holder = SessionPorts::Holder;

constexpr int kMaxAttempts = 256;  // Connections that are being made at one time.
constexpr int kTypeFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

// The launcher cannot see the command close an unused socket, so its copy must not hold the port.
// And `listen` on an unbound socket passes Landlock, so none may hear beyond the loopback.
bool Restrain(int socket) {
  constexpr int kOn = 1;
  return ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &kOn, sizeof kOn) == 0 &&
         ::setsockopt(socket, SOL_SOCKET, SO_BINDTODEVICE, "lo", sizeof "lo") == 0;
}

bool IsDualStack(int socket) {
  int only = 1;
  socklen_t size = sizeof only;
  ::getsockopt(socket, IPPROTO_IPV6, IPV6_V6ONLY, &only, &size);
  return only == 0;
}

bool HasSettled(int socket, int timeout_ms) {
  pollfd state{.fd = socket, .events = POLLOUT};
  return ::poll(&state, 1, timeout_ms) > 0;
}

}  // namespace

struct Broker::Attempt {
  Broker& broker;
  Fd socket;
  Endpoint peer;
  DeferredCall call;
};

Broker::Broker(const Plan& plan) : plan_(plan) {
  if (plan.reach != Reach::kBrokered) return;
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;  // The command gets a limit of its own.
  ::setrlimit(RLIMIT_NOFILE, &files);
  max_unused_ = std::min<rlim_t>(files.rlim_max / 2, 1024);
}

Broker::Sockets::iterator Broker::Find(const Caller& caller) {
  struct stat status{};
  const bool socket = ::stat(caller.Proc(Cat("fd/", caller.Int(0))).c_str(), &status) == 0 &&
                      S_ISSOCK(status.st_mode);
  return socket ? std::ranges::find(unused_, status.st_ino, &Copy::inode) : unused_.end();
}

Response Broker::Socket(const Caller& caller) {
  const int flags = caller.Int(1) & kTypeFlags;
  const int type = caller.Int(1) & ~kTypeFlags;
  const int protocol = caller.Int(2);
  const bool tcp = type == SOCK_STREAM && (protocol == 0 || protocol == IPPROTO_TCP);
  const bool udp = type == SOCK_DGRAM && (protocol == 0 || protocol == IPPROTO_UDP);
  if (!tcp && !udp) return Response::Return(EPROTONOSUPPORT);

  // Nothing could hold a real UDP socket back. With this one a program can still list the
  // interfaces, and a resolver gets far enough to show the witness which name it wants.
  Fd socket(::socket(udp ? AF_UNIX : caller.Int(0), type | flags, 0));
  if (!socket) return Response::Return(errno);
  if (tcp) {
    struct stat status{};
    Fd copy(::dup(socket.get()));
    if (!copy || !Restrain(copy.get()) || ::fstat(copy.get(), &status) != 0) {
      return Response::Return(errno);
    }
    if (unused_.size() >= max_unused_) unused_.pop_front();
    unused_.push_back({status.st_ino, std::move(copy)});
  }
  return {.opened = std::move(socket), .close_on_exec = (flags & SOCK_CLOEXEC) != 0};
}

// Returns an error number, or 0.
int Broker::BindCopy(int socket, Endpoint local) const {
  if (local.is_unspecified()) {
    local = Endpoint::Loopback(local.any.sa_family, local.port(),
                               local.is_ipv4() || IsDualStack(socket));
  }
  if (!local.is_loopback()) return EADDRNOTAVAIL;
  // The kernel would allow ::1 beside another's 127.0.0.1, and clients of "localhost" try it first.
  if (Contains(plan_.reserved_ports, local.port()) ||
      (local.port() != 0 && ports_.HolderOf(local) == Holder::kAnother)) {
    return EADDRINUSE;
  }
  return ::bind(socket, &local.any, local.size()) == 0 ? 0 : errno;
}

Response Broker::Bind(const Caller& caller, Endpoint local) {
  const auto found = Find(caller);
  return Response::Return(found == unused_.end() ? EACCES : BindCopy(found->socket.get(), local));
}

Response Broker::Listen(const Caller& caller) {
  const auto found = Find(caller);
  if (found == unused_.end()) return Response::Proceed();
  const int socket = found->socket.get();
  if (const Endpoint local = LocalEndpoint(socket); local.port() == 0) {
    if (const int error = BindCopy(socket, local)) return Response::Return(error);
  }
  if (Contains(plan_.reserved_ports, LocalEndpoint(socket).port())) {
    return Response::Return(EADDRINUSE);
  }
  const bool listens = ::listen(socket, caller.Int(1)) == 0 && ports_.Add(socket);
  if (!listens) return Response::Return(errno);
  unused_.erase(found);
  return Response::Return(0);
}

Response Broker::Connect(const Caller& caller, Endpoint peer) {
  if (peer.is_unspecified()) {
    peer = Endpoint::Loopback(peer.any.sa_family, peer.port(), peer.is_ipv4());
  }
  if (!peer.is_loopback()) return Response::Return(ENETUNREACH);
  const auto found = Find(caller);
  // Some programs call again to learn how a connection went.
  if (found == unused_.end()) return Response::Return(caller.UsesTcp() ? EISCONN : EACCES);
  // A server that asked for both families expects clients at ::1 too, but has only one address.
  if (!peer.is_ipv4() && ports_.HasDualStackListener(peer.port()) &&
      ports_.HolderOf(peer) != Holder::kSession) {
    peer = Endpoint::Loopback(AF_INET6, peer.port(), true);
  }
  if (ports_.HolderOf(peer) != Holder::kSession) return Response::Return(ECONNREFUSED);
  if (attempts_ >= kMaxAttempts) return Response::Return(EAGAIN);

  // Whether `connect` blocks is the command's choice, and the listener's thread must not.
  auto attempt =
      std::make_unique<Attempt>(Attempt{*this, std::move(found->socket), peer, caller.Defer()});
  unused_.erase(found);
  const auto finish = [](void* argument) -> void* {
    const std::unique_ptr<Attempt> own(static_cast<Attempt*>(argument));
    own->broker.Finish(*own);
    --own->broker.attempts_;
    return nullptr;
  };
  pthread_t thread{};
  if (const int error = ::pthread_create(&thread, nullptr, finish, attempt.get())) {
    return Response::Return(error);
  }
  std::ignore = attempt.release();
  ++attempts_;
  ::pthread_detach(thread);
  return {.deferred = true};
}

void Broker::Finish(Attempt& attempt) {
  const int socket = attempt.socket.get();
  int error = ::connect(socket, &attempt.peer.any, attempt.peer.size()) == 0 ? 0 : errno;
  const bool slow = error == EINPROGRESS && !HasSettled(socket, 0);
  if (slow) {
    attempt.call.Return(error);
    HasSettled(socket, -1);
  }
  // Meanwhile the session may have given the port up, and another have taken it.
  if (ports_.HolderOf(attempt.peer) == Holder::kAnother) {
    const sockaddr nowhere{.sa_family = AF_UNSPEC};
    std::ignore = ::connect(socket, &nowhere, sizeof nowhere);
    error = ECONNREFUSED;
  }
  attempt.socket.Reset();
  if (!slow) attempt.call.Return(error);
}

}  // namespace paddock::launcher
