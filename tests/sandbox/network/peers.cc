#include "tests/sandbox/network/peers.h"

#include <fcntl.h>
#include <poll.h>

#include <future>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>

#include "sandbox/src/async/waits.h"

namespace paddock {

Peer::Peer(Fd socket) : socket_(std::move(socket)) {
  ::fcntl(socket_.get(), F_SETFL, 0);
  const timeval patience{.tv_sec = 30};
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
}

Peer Peer::To(const Destination& address, const SocketMaker& make, int type) {
  Fd socket = Must(BeginConnecting(make, type, address));
  pollfd connected{.fd = socket.get(), .events = POLLOUT};
  TEMP_FAILURE_RETRY(::poll(&connected, 1, -1));
  Must(FinishConnecting(socket.get()));
  return Peer(std::move(socket));
}

void Peer::Send(std::string_view bytes) const {
  ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

void Peer::StopSending() const { ::shutdown(socket_.get(), SHUT_WR); }

std::string Peer::ReadSome() const {
  std::string bytes(65536, '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(::recv(socket_.get(), bytes.data(), bytes.size(), 0));
  if (count < 0 && errno == EAGAIN) throw std::runtime_error("nothing arrived");
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

std::string Peer::ReadHead() const {
  std::string head;
  char byte = 0;
  while (!head.ends_with("\r\n\r\n") && TEMP_FAILURE_RETRY(::recv(socket(), &byte, 1, 0)) == 1) {
    head += byte;
  }
  return head;
}

std::string Peer::ReadToEnd() const {
  std::string all;
  for (std::string some = ReadSome(); !some.empty(); some = ReadSome()) all += some;
  return all;
}

TestServer::Handler TestServer::Saying(const std::string& body) {
  return [body](const Peer& client) {
    client.ReadHead();
    client.Send(Cat("HTTP/1.1 200 OK\r\nContent-Length: ", body.size(), "\r\n\r\n", body));
  };
}

void TestServer::Echo(const Peer& client) {
  for (auto bytes = client.ReadSome(); !bytes.empty(); bytes = client.ReadSome())
    client.Send(bytes);
}

TestServer::TestServer(Handler handler, const Destination& at, const SocketMaker& make)
    : listener_(Must(ListenAt(make, SOCK_STREAM, at))),
      address_{at.host, BoundPort(listener_.get())} {
  ::fcntl(listener_.get(), F_SETFL, 0);
  thread_ = std::thread([this, handler = std::move(handler)] {
    while (Fd client{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
      ++connections_;
      handler(Peer(std::move(client)));
    }
  });
}

TestServer::~TestServer() {
  ::shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

struct TestLoop::State {
  boost::asio::io_context io;
  std::thread thread{[this] {
    const auto keep_running = boost::asio::make_work_guard(io);
    io.run();
  }};
};

TestLoop::TestLoop() : state_(std::make_unique<State>()) {}

TestLoop::~TestLoop() {
  Do([this] { state_->io.stop(); });
  state_->thread.join();
}

boost::asio::io_context& TestLoop::io() const { return state_->io; }

void TestLoop::Do(const std::function<void()>& step) const {
  const auto task = std::make_shared<std::packaged_task<void()>>(step);
  auto done = task->get_future();
  PostTo(io(), [task] { (*task)(); });
  done.get();
}

}  // namespace paddock
