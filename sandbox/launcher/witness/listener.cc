#include "sandbox/launcher/witness/listener.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include "sandbox/launcher/privileges.h"
#include "sandbox/launcher/system.h"
#include "sandbox/launcher/witness/files.h"
#include "sandbox/launcher/witness/metadata.h"
#include "sandbox/launcher/witness/terminals.h"

namespace paddock::launcher {
namespace {

// From Linux 6.6: hands the processor straight from caller to listener and back.
constexpr unsigned long kSetFlags = SECCOMP_IOW(4, __u64);
constexpr unsigned long kSyncWakeUp = 1;

const Syscall* FindSyscall(const seccomp_data& data) {
  const auto table = data.arch == kNativeArch ? &Numbers::native : &Numbers::i386;
  const auto* found = std::ranges::find_if(
      kSyscalls, [&](const Syscall& call) { return call.numbers.*table == data.nr; });
  return found == kSyscalls.end() ? nullptr : found;
}

bool HasCallers(int listener) {
  pollfd state{.fd = listener};
  return ::poll(&state, 1, 0) == 0;
}

}  // namespace

bool Listener::CanReadCommands() {
  char byte = 0;
  const iovec itself{&byte, 1};
  const int yama = LeadingNumber(ReadText("/proc/sys/kernel/yama/ptrace_scope"));
  return ::process_vm_readv(::getpid(), &itself, 1, &itself, 1, 0) == 1 &&
         yama < (MayTraceAnything() ? 3 : 2);
}

Listener::Listener(const Plan& plan) : broker_(plan), testimony_(plan) {
  if (!plan.listen) return;
  ::sem_init(&serving_, 0, 0);
  StartThread(
      [](void* self) -> void* {
        static_cast<Listener*>(self)->Loop();
        return nullptr;
      },
      this);
}

void Listener::Serve(int listener) {
  if (listener < 0) return;
  listener_ = listener;
  ::ioctl(listener_, kSetFlags, kSyncWakeUp);
  ::sem_post(&serving_);
}

void Listener::Finish() {
  const std::scoped_lock lock(mutex_);
  connections_.Finish();
  testimony_.Finish();
}

void Listener::Loop() {
  TEMP_FAILURE_RETRY(::sem_wait(&serving_));
  while (true) {
    seccomp_notif request{};
    if (::ioctl(listener_, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) {
      if (HasCallers(listener_)) continue;  // That caller was interrupted.
      return;
    }
    const std::scoped_lock lock(mutex_);
    const Syscall* call = FindSyscall(request.data);
    if (call == nullptr) {
      Reply(request, Response::Return(ENOSYS));
      continue;
    }
    const Caller caller(listener_, request, *call, shortcuts_);
    Reply(request, Dispatch(caller));
    if (caller.eluded()) testimony_.Missed();
  }
}

Response Listener::Dispatch(const Caller& caller) {
  using enum Syscall::Kind;
  const Syscall::Kind kind = caller.call().kind;
  if (kind == kMake || kind == kMkdir || kind == kLink || kind == kRename) shortcuts_.ForgetNames();
  switch (kind) {
    case kOpen:
    case kCreat:
    case kOpenHow:
      return SeeOpen(caller, testimony_);
    case kMake:
      SeeMake(caller, testimony_);
      break;
    case kMkdir:
      return SeeMkdir(caller, testimony_);
    case kBind:
      return Bind(caller);
    case kLink:
      SeeLink(caller, testimony_);
      break;
    case kUnlink:
    case kRmdir:
      SeeRemove(caller, testimony_);
      break;
    case kRename:
      return SeeRename(caller, testimony_);
    case kTruncate:
      SeeTruncate(caller, testimony_);
      break;
    case kSocket:
      return brokered() ? broker_.Socket(caller) : connections_.RefuseSocket(caller);
    case kListen:
      return broker_.Listen(caller);
    case kConnect:
      return Connect(caller);
    case kSend:
      connections_.SeeSend(caller);
      break;
    case kSendMany:
      connections_.SeeSendMany(caller);
      break;
    case kIoctl:
      if (caller.Int(1) == TIOCGPTPEER) return OpenPeerTerminal(testimony_.plan(), caller);
      [[fallthrough]];
    default:
      return DecideMetadata(caller, testimony_);
  }
  return Response::Proceed();
}

Response Listener::Bind(const Caller& caller) {
  const std::optional<Endpoint> local = brokered() ? caller.ReadEndpoint(1) : std::nullopt;
  if (local) return broker_.Bind(caller, *local);
  SeeBind(caller, testimony_);
  return Response::Proceed();
}

Response Listener::Connect(const Caller& caller) {
  const std::optional<Endpoint> peer = caller.ReadEndpoint(1);
  if (!peer) return Response::Proceed();
  Response seen = connections_.SeeConnect(caller, *peer);
  return seen.proceed && brokered() ? broker_.Connect(caller, *peer) : std::move(seen);
}

void Listener::Reply(const seccomp_notif& request, const Response& answer) const {
  if (answer.deferred) return;
  seccomp_notif_resp response{.id = request.id, .error = -answer.error};
  if (answer.proceed) response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  if (answer.opened) {
    const seccomp_notif_addfd gift{.id = request.id,
                                   .srcfd = static_cast<uint32_t>(answer.opened.get()),
                                   .newfd_flags = answer.close_on_exec ? O_CLOEXEC : 0U};
    response.val = ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_ADDFD, &gift);
    if (response.val < 0) response = {.id = request.id, .error = -errno};
  }
  ::ioctl(listener_, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

}  // namespace paddock::launcher
