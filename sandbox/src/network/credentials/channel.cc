#include "sandbox/src/network/credentials/channel.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>

#include "events/src/base/fail.h"
#include "sandbox/src/network/credentials/libssl.h"

namespace paddock {

// OpenSSL's way to the socket. A write always succeeds, so several records leave in one send.
struct ProxyChannel::Bio {
  static ProxyChannel& Of(BIO* bio) { return *static_cast<ProxyChannel*>(Ssl().BIO_get_data(bio)); }

  static int Read(BIO* bio, char* buffer, int size) {
    const ssize_t count = Of(bio).ReadSocket({buffer, static_cast<size_t>(size)});
    const bool again = count < 0 && errno == EAGAIN;
    (again ? Ssl().BIO_set_flags : Ssl().BIO_clear_flags)(bio,
                                                          BIO_FLAGS_READ | BIO_FLAGS_SHOULD_RETRY);
    return static_cast<int>(count);
  }

  static int Write(BIO* bio, const char* bytes, int size) {
    Of(bio).unsent_.append(bytes, size);
    return size;
  }

  static long Control(BIO* /*bio*/, int command, long /*number*/, void* /*data*/) {
    return command == BIO_CTRL_FLUSH ? 1 : 0;
  }

  static const BIO_METHOD* Method() {
    static const BIO_METHOD* const kMethod = [] {
      BIO_METHOD* const method = Ssl().BIO_meth_new(BIO_TYPE_SOURCE_SINK, "paddock");
      if (method == nullptr) return method;
      Ssl().BIO_meth_set_read(method, Read);
      Ssl().BIO_meth_set_write(method, Write);
      Ssl().BIO_meth_set_ctrl(method, Control);
      return method;
    }();
    return kMethod;
  }
};

ProxyChannel::ProxyChannel(WatchedFd& socket, std::string early, std::function<void()> wake)
    : socket_(socket), early_(std::move(early)), wake_(std::move(wake)) {
  const int on = 1;
  ::setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

ProxyChannel::~ProxyChannel() = default;

bool ProxyChannel::UseTls(TlsSession session) {
  BIO* const bio = session && Bio::Method() != nullptr ? Ssl().BIO_new(Bio::Method()) : nullptr;
  if (bio == nullptr) return false;
  Ssl().BIO_set_data(bio, this);
  Ssl().BIO_set_init(bio, 1);
  Ssl().SSL_set_bio(session.get(), bio, bio);
  tls_ = std::move(session);
  return true;
}

Result<bool> ProxyChannel::Handshake() {
  const Libssl& ssl = Ssl();
  if (ssl.SSL_is_init_finished(tls_.get()) == 1) return true;
  ssl.ERR_clear_error();
  const int outcome = ssl.SSL_get_error(tls_.get(), ssl.SSL_do_handshake(tls_.get()));
  Flush();
  if (outcome == SSL_ERROR_NONE || outcome == SSL_ERROR_WANT_READ) return outcome == SSL_ERROR_NONE;
  if (const long verdict = ssl.SSL_get_verify_result(tls_.get()); verdict != X509_V_OK) {
    return Fail(Code::kIoError,
                "its certificate does not verify: ", ssl.X509_verify_cert_error_string(verdict));
  }
  const char* const reason = ssl.ERR_reason_error_string(ssl.ERR_peek_error());
  return Fail(Code::kIoError, reason == nullptr ? "the connection was closed" : reason);
}

std::string_view ProxyChannel::server_name() const {
  const char* const name = Ssl().SSL_get_servername(tls_.get(), TLSEXT_NAMETYPE_host_name);
  return name == nullptr ? "" : name;
}

ssize_t ProxyChannel::ReadSocket(std::span<char> buffer) {
  if (!early_.empty()) {
    const size_t count = early_.copy(buffer.data(), buffer.size());
    early_.erase(0, count);
    return static_cast<ssize_t>(count);
  }
  const ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
  socket_ended_ = count == 0;
  if (count < 0 && errno == EAGAIN) {
    Await(awaits_input_, &WatchedFd::WhenReadable);
    errno = EAGAIN;
  }
  return count;
}

ProxyChannel::Received ProxyChannel::Receive(std::span<char> buffer) {
  size_t filled = 0;
  const auto with = [&](Input then) { return Received{{buffer.data(), filled}, then}; };
  while (filled < buffer.size() && !tls_) {
    const ssize_t count = ReadSocket(buffer.subspan(filled));
    if (count == 0) return with(Input::kEnded);
    if (count < 0) return with(errno == EAGAIN ? Input::kBlocked : Input::kBroken);
    filled += count;
  }
  while (filled < buffer.size()) {
    const Libssl& ssl = Ssl();
    size_t count = 0;
    ssl.ERR_clear_error();
    if (ssl.SSL_read_ex(tls_.get(), &buffer[filled], buffer.size() - filled, &count) != 1) {
      const int outcome = ssl.SSL_get_error(tls_.get(), 0);
      if (outcome == SSL_ERROR_WANT_READ) return with(Input::kBlocked);
      if (outcome == SSL_ERROR_ZERO_RETURN) return with(Input::kEnded);
      return with(socket_ended_ ? Input::kUnannounced : Input::kBroken);
    }
    filled += count;
  }
  return with(Input::kMore);
}

void ProxyChannel::Send(std::string& bytes) {
  size_t written = 0;
  if (!tls_) {
    unsent_ += bytes;
  } else if (!bytes.empty() &&
             Ssl().SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &written) != 1) {
    broken_ = true;
  }
  bytes.clear();
}

bool ProxyChannel::Flush() {
  while (sent_ < unsent_.size() && !broken_) {
    const ssize_t count =
        ::send(socket_.get(), &unsent_[sent_], unsent_.size() - sent_, MSG_NOSIGNAL);
    if (count < 0 && errno == EAGAIN) {
      Await(awaits_room_, &WatchedFd::WhenWritable);
      return false;
    }
    broken_ = count < 0;
    sent_ += std::max<ssize_t>(count, 0);
  }
  unsent_.clear();
  sent_ = 0;
  return true;
}

void ProxyChannel::AnnounceEnd() {
  if (tls_) Ssl().SSL_shutdown(tls_.get());
}

void ProxyChannel::ResetOnClose() {
  const linger reset{.l_onoff = 1, .l_linger = 0};
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
}

void ProxyChannel::Await(bool& waiting, void (WatchedFd::*when)(std::function<void()>)) {
  if (std::exchange(waiting, true)) return;
  (socket_.*when)([&waiting, wake = wake_] {
    waiting = false;
    wake();
  });
}

}  // namespace paddock
