#include "sandbox/src/network/tunnel.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "sandbox/src/network/http.h"

namespace paddock {

Tunnel::Tunnel(boost::asio::io_context& io, WatchedFd& client, WatchedFd& server, Options options,
               std::function<void()> done)
    : up_{client, server, std::move(options.to_server)},
      down_{server, client, std::move(options.to_client), options.http},
      idle_(options.idle),
      tally_(options.tally),
      last_moved_(std::chrono::steady_clock::now()),
      alarm_(io),
      done_(std::move(done)) {
  for (Direction* direction : {&up_, &down_}) {
    const int on = 1;  // The sender has already chosen how to batch its bytes.
    ::setsockopt(direction->to.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    direction->to.WhenWritable([this, direction] { Send(*direction); });
  }
  AwaitIdleness();
}

void Tunnel::Receive(Direction& direction) {
  std::array<char, 65536> buffer;
  const ssize_t count = ::recv(direction.from.get(), buffer.data(), buffer.size(), 0);
  if (count < 0 && errno != EAGAIN) {
    // A reset must not reach the other side as an orderly end, or a cut download looks whole.
    const linger reset{.l_onoff = 1, .l_linger = 0};
    ::setsockopt(direction.to.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    return Finish();
  }
  direction.drained = count == 0;
  if (count > 0 && tally_ != nullptr && &direction == &down_) tally_->bytes_in += count;
  if (count > 0)
    (direction.in_head ? direction.head : direction.unsent).append(buffer.data(), count);
  PassHeads(direction);
  Send(direction);
}

void Tunnel::PassHeads(Direction& direction) {
  while (direction.in_head) {
    const auto response = ParseProxyResponse(direction.head);
    if (response && !*response && !direction.drained) return;
    if (!response || !*response) {
      direction.unsent += ProxyReply(
          "502 Bad Gateway", response ? "the server sent no reply" : response.error().message);
      direction.drained = true;
      direction.in_head = false;
      return;
    }
    const ProxyResponse& parsed = response->value();
    direction.unsent += parsed.head;
    direction.head.erase(0, parsed.consumed);
    direction.in_head = parsed.interim;
    if (!direction.in_head) direction.unsent += std::exchange(direction.head, {});
  }
}

void Tunnel::Send(Direction& direction) {
  last_moved_ = std::chrono::steady_clock::now();
  std::string& unsent = direction.unsent;
  const ssize_t count =
      unsent.empty() ? 0 : ::send(direction.to.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
  if (count > 0) unsent.erase(0, count);
  if (count > 0 && tally_ != nullptr && &direction == &up_) tally_->bytes_out += count;
  if (count < 0 && errno != EAGAIN) {
    if (&direction == &down_) return Finish();
    // A server that stops reading may still have a reply on its way.
    unsent.clear();
    direction.drained = true;
  }

  if (!unsent.empty()) {
    direction.to.WhenWritable([this, &direction] { Send(direction); });
  } else if (!direction.drained) {
    direction.from.WhenReadable([this, &direction] { Receive(direction); });
  } else {
    ::shutdown(direction.to.get(), SHUT_WR);
    direction.ended = true;
    if (up_.ended && down_.ended) Finish();
  }
}

void Tunnel::AwaitIdleness() {
  const auto left = last_moved_ + idle_ - std::chrono::steady_clock::now();
  alarm_.Set(std::chrono::ceil<std::chrono::milliseconds>(left), [this, seen = last_moved_] {
    if (last_moved_ == seen) return Finish();
    AwaitIdleness();
  });
}

void Tunnel::Finish() { std::exchange(done_, {})(); }

}  // namespace paddock
