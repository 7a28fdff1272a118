#include "sandbox/src/network/session_ports.h"

#include <netinet/tcp.h>
#include <sys/epoll.h>

#include <cinttypes>
#include <cstdio>
#include <memory>
#include <optional>

namespace paddock {
namespace {

// One of the kernel's tables, read no further than is needed.
class KernelTable {
 public:
  explicit KernelTable(const std::string& path)
      : file_(std::fopen(path.c_str(), "re"), std::fclose) {}

  explicit operator bool() const { return file_ != nullptr; }
  const char* NextLine() {
    return file_ ? std::fgets(line_.data(), sizeof line_, file_.get()) : nullptr;
  }

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
  std::array<char, 256> line_{};
};

struct ListeningSocket {
  Endpoint local{};
  std::uint64_t inode = 0;
};

// Nothing for a socket in another state. The kernel lists those last.
std::optional<ListeningSocket> ParseListener(const char* line, sa_family_t family) {
  ListeningSocket row;
  std::array<char, 33> address{};
  std::uint16_t port = 0;
  unsigned state = 0;
  if (line == nullptr ||
      std::sscanf(line, "%*s %32[0-9A-F]:%" SCNx16 " %*s %x %*s %*s %*s %*s %*s %" SCNu64,
                  address.data(), &port, &state, &row.inode) != 4 ||
      state != TCP_LISTEN) {
    return std::nullopt;
  }
  row.local.six = {.sin6_family = family, .sin6_port = htons(port)};
  std::uint32_t* words =
      family == AF_INET ? &row.local.four.sin_addr.s_addr : row.local.six.sin6_addr.s6_addr32;
  for (size_t i = 0; i < (family == AF_INET ? 1 : 4); ++i) {
    std::sscanf(&address.at(8 * i), "%8" SCNx32, words + i);
  }
  return row;
}

}  // namespace

bool SessionPorts::Add(int listener) const {
  epoll_event member{.data = {.u64 = LocalEndpoint(listener).port()}};
  return ::epoll_ctl(set_, EPOLL_CTL_ADD, listener, &member) == 0;
}

// Membership is not enough: a socket that was shut down stays in the set, and loses its port.
SessionPorts::Holder SessionPorts::HolderOf(const Endpoint& endpoint) const {
  Holder holder = Holder::kNobody;
  for (const sa_family_t family : std::array<sa_family_t, 2>{AF_INET, AF_INET6}) {
    KernelTable table(family == AF_INET ? "/proc/self/net/tcp" : "/proc/self/net/tcp6");
    if (!table && (family == AF_INET || errno != ENOENT)) return Holder::kAnother;
    table.NextLine();  // The headings.
    while (const std::optional<ListeningSocket> row = ParseListener(table.NextLine(), family)) {
      if (row->local.port() != endpoint.port()) continue;
      if (!Has(endpoint.port(), row->inode)) {
        holder = Holder::kAnother;
      } else if (row->local.Text() == endpoint.Text()) {
        return Holder::kSession;
      }
    }
  }
  return holder;
}

bool SessionPorts::HasDualStackListener(std::uint16_t port) const {
  const std::string wanted = Endpoint::Loopback(AF_INET6, port, true).Text();
  KernelTable table("/proc/self/net/tcp6");
  table.NextLine();  // The headings.
  while (const std::optional<ListeningSocket> row = ParseListener(table.NextLine(), AF_INET6)) {
    if (row->local.Text() == wanted && Has(port, row->inode)) return true;
  }
  return false;
}

bool SessionPorts::Has(std::uint16_t port, std::uint64_t inode) const {
  KernelTable table(Cat("/proc/self/fdinfo/", set_));
  while (const char* line = table.NextLine()) {
    std::uint64_t data = 0;
    std::uint64_t member = 0;
    std::sscanf(line, "tfd: %*s events: %*s data: %" SCNx64 " pos:%*s ino:%" SCNx64, &data,
                &member);
    if (data == port && member == inode) return true;
  }
  return false;
}

}  // namespace paddock
