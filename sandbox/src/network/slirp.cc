#include "sandbox/src/network/slirp.h"

#include <fcntl.h>

#include <array>

#include "events/src/base/fail.h"
#include "sandbox/src/spawn/programs.h"

namespace paddock {
namespace {

constexpr auto kSlirpStartTimeout = std::chrono::seconds(30);

// The descriptors are those of Slirp::Start.
std::vector<std::string> SlirpArguments(const fs::path& program, bool has_user_namespace) {
  return {program, "--configure", "--mtu=65520",
          // Its usual range, 10.0.2.0/24, would shadow hosts of many real networks.
          "--cidr=198.19.213.0/24", "--disable-host-loopback", "--disable-dns", "--enable-seccomp",
          "--exit-fd=3", "--ready-fd=4", "--netns-type=path",
          // Its own sandbox needs user 0, which an ordinary user's namespace does not map.
          has_user_namespace ? "--userns-path=/proc/self/fd/6" : "--enable-sandbox",
          "/proc/self/fd/5", "tap0"};
}

}  // namespace

Result<fs::path> FindSlirp(const Confinement& confinement) {
  auto program = FindProgram("slirp4netns", confinement);
  if (!program) {
    return Fail(Code::kSandboxUnavailable, program.error().message,
                "; use the system's slirp4netns package, or the allowlist network");
  }
  if (::faccessat(AT_FDCWD, "/dev/net/tun", R_OK | W_OK, AT_EACCESS) != 0) {
    const int error = errno;
    return Fail(
        Code::kSandboxUnavailable, "slirp4netns cannot open /dev/net/tun: ", ErrnoText(error), "; ",
        error == ENOENT ? "load the tun module (in a container, add --device /dev/net/tun)"
                        : "give it the mode 0666 (a container's has the mode of the host's)",
        ", or use the allowlist network");
  }
  return program;
}

Result<std::unique_ptr<Slirp>> Slirp::Start(boost::asio::io_context& io, const fs::path& program,
                                            const NetNamespace& space, Observer observer) {
  TRY(space.ConfineLoopback());
  FdPair lifeline = TRY(MakePipe());
  std::swap(lifeline.ours, lifeline.theirs);  // It is the child that reads this one.
  FdPair ready = TRY(MakePipe());
  FdPair messages = TRY(MakePipe());
  // They are read only when it has ended, and a full pipe must not stop it.
  for (const Fd* end : {&messages.ours, &messages.theirs}) ::fcntl(end->get(), F_SETFL, O_NONBLOCK);
  // Its own sandbox makes only the root mount private, and then covers /tmp and detaches the rest.
  const bool has_user_namespace = space.user() >= 0;
  Child child = TRY(Spawn({.argv = SlirpArguments(program, has_user_namespace),
                           .descriptors = {-1, -1, messages.theirs.get(), lifeline.theirs.get(),
                                           ready.theirs.get(), space.net(), space.user()},
                           .own_mounts = !has_user_namespace}));
  return std::make_unique<Slirp>(io, std::move(child), std::move(lifeline.ours),
                                 std::move(ready.ours), std::move(messages.ours),
                                 std::move(observer));
}

Slirp::Slirp(boost::asio::io_context& io, Child child, Fd lifeline, Fd ready, Fd messages,
             Observer observer)
    : child_(std::move(child)),
      lifeline_(std::move(lifeline)),
      messages_(std::move(messages)),
      ready_(io, std::move(ready)),
      ended_(io, Fd(::fcntl(child_.pidfd(), F_DUPFD_CLOEXEC, 0))),
      deadline_(io),
      observer_(std::move(observer)) {
  deadline_.Set(kSlirpStartTimeout, [this] { child_.Kill(); });
  ended_.WhenReadable([this] { Notify(Epitaph()); });
  ready_.WhenReadable([this] {
    char byte = 0;
    if (::read(ready_.get(), &byte, 1) != 1) return;
    is_ready_ = true;
    deadline_.Cancel();
    Notify({});
  });
}

void Slirp::Stop(std::function<void()> on_end) {
  observer_ = [on_end = std::move(on_end)](const Status& status) {
    if (!status) on_end();
  };
  child_.Kill();
}

void Slirp::Notify(Status status) {
  const Observer observer = observer_;  // It may destroy this.
  observer(std::move(status));
}

Status Slirp::Epitaph() const {
  std::array<char, 1024> buffer{};
  const ssize_t count = ::read(messages_.get(), buffer.data(), buffer.size());
  std::vector<std::string_view> lines =
      Split({buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))}, '\n');
  std::erase_if(lines, [](auto line) { return line.empty() || line.starts_with("WARNING"); });
  return Fail(Code::kSandboxUnavailable, "slirp4netns ", is_ready_ ? "ended" : "did not start",
              lines.empty() ? "" : ": ", Join(lines),
              "; check that it is version 1.0 or later, or use the allowlist network");
}

}  // namespace paddock
