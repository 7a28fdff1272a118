// What the wider kinds of confinement cost.
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <random>
#include <thread>

#include <openssl/ssl.h>

#include "tools/bench/bench.h"

namespace paddock::bench {
namespace {

// The whole program for each call, so that no launcher is started ahead.
Workload Running(const Bench& bench, const Session& session, const std::string& command,
                 std::vector<std::string> argv = {}) {
  std::ranges::move(bench.Program({"run", "-s", session.id(), "-c", command}),
                    std::back_inserter(argv));
  return [argv] { Await(Spawn(argv)); };
}

// Answers each connection with 500 MiB: over TLS if it is given a file with a certificate and key.
class LargeFileServer {
 public:
  explicit LargeFileServer(const fs::path& certificate = {}) {
    if (!certificate.empty()) {
      tls_.reset(SSL_CTX_new(TLS_server_method()));
      SSL_CTX_use_certificate_file(tls_.get(), certificate.c_str(), SSL_FILETYPE_PEM);
      SSL_CTX_use_PrivateKey_file(tls_.get(), certificate.c_str(), SSL_FILETYPE_PEM);
    }
    socklen_t size = sizeof address_;
    auto* const address = reinterpret_cast<sockaddr*>(&address_);
    if (::bind(listener_, address, size) != 0 || ::listen(listener_, 1) != 0 ||
        ::getsockname(listener_, address, &size) != 0) {
      throw std::runtime_error("cannot listen on the loopback");
    }
    thread_ = std::thread([this] {
      sigset_t all;
      ::sigfillset(&all);
      ::pthread_sigmask(SIG_BLOCK, &all, nullptr);  // For SIGPIPE.
      for (int client = -1; (client = ::accept(listener_, nullptr, nullptr)) >= 0;
           ::close(client)) {
        Answer(client);
      }
    });
  }
  LargeFileServer(const LargeFileServer&) = delete;
  LargeFileServer& operator=(const LargeFileServer&) = delete;
  ~LargeFileServer() {
    ::shutdown(listener_, SHUT_RDWR);
    thread_.join();
    ::close(listener_);
  }

  std::string host() const { return "127.0.0.1:" + std::to_string(ntohs(address_.sin_port)); }

 private:
  void Answer(int client) const {
    const std::unique_ptr<SSL, decltype(&SSL_free)> tls(tls_ ? SSL_new(tls_.get()) : nullptr,
                                                        SSL_free);
    if (tls && (SSL_set_fd(tls.get(), client) != 1 || SSL_accept(tls.get()) != 1)) return;
    const auto send = [&](std::string_view bytes) {
      return tls ? SSL_write(tls.get(), bytes.data(), static_cast<int>(bytes.size()))
                 : ::send(client, bytes.data(), bytes.size(), 0);
    };
    std::string piece(1 << 20, ' ');
    tls ? SSL_read(tls.get(), piece.data(), 1 << 20)
        : ::recv(client, piece.data(), piece.size(), 0);
    std::ranges::generate(
        piece, [random = std::minstd_rand()]() mutable { return static_cast<char>(random()); });
    send("HTTP/1.1 200 OK\r\nContent-Length: 524288000\r\n\r\n");
    for (int i = 0; i < 500; ++i) send(piece);
  }

  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> tls_{nullptr, SSL_CTX_free};
  int listener_ = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address_{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  std::thread thread_;
};

}  // namespace

void Isolated(Bench& bench) {
  const Engine engine = bench.Open();
  const Session isolated =
      Must(engine.CreateSession({.workspace = bench.workspace(), .isolated = true}));
  const std::vector<double> times = Medians(
      300, {Calling(bench.NewSession(engine), Bash("true")), Calling(isolated, Bash("true"))});
  bench.Report("an isolated call, against another", times[1] / times[0], "x", 1.3);
}

void ManyPaths(Bench& bench) {
  const Engine engine = bench.Open();
  std::vector<Workload> jobs;
  for (const int count : {100, 1000}) {
    const Session session = bench.NewSession(engine);
    for (int i = 0; i < count; ++i) {
      const fs::path path = bench.root() / "granted" / std::to_string(i);
      fs::create_directories(path);
      Must(session.GrantPath(path));
    }
    jobs.push_back(Running(bench, session, "true"));
  }
  const std::vector<double> times = Medians(5, jobs);
  bench.Report("a call with 1,000 granted paths", times[1], "ms");
  bench.Report("  against 100", times[1] / times[0], "x", 10);
}

void Download(Bench& bench) {
  const LargeFileServer server;
  const Engine engine = bench.Open();
  const Session session = bench.NewSession(engine);
  Must(session.SetPolicy({.network = Network::kAllowlist}));
  Must(session.GrantHost(server.host()));
  const std::string fetch = "curl -sfo /dev/null http://" + server.host();
  const std::vector<double> times =
      Medians(7, {Running(bench, session, fetch),
                  Running(bench, session, fetch,
                          {"bwrap", "--unshare-user", "--disable-userns", "--uid", "1000", "--gid",
                           "1000", "--dev-bind", "/", "/"})});
  bench.Report("through the proxy, with namespaces", 500'000 / times[0], "MiB/s");
  bench.Report("the time without them, against that", times[1] / times[0], "x", 1 / 0.9);
}

void BoundDownload(Bench& bench) {
  const fs::path certificate = bench.root() / "server.pem";
  Await(Spawn({"sh",
               "-c",
               R"(exec "$@" 2>/dev/null)",
               "-",
               "openssl",
               "req",
               "-x509",
               "-newkey",
               "ec",
               "-pkeyopt",
               "ec_paramgen_curve:P-256",
               "-nodes",
               "-keyout",
               certificate,
               "-out",
               certificate,
               "-subj",
               "/CN=bench",
               "-addext",
               "subjectAltName=IP:127.0.0.1"}));
  const LargeFileServer server(certificate);
  ::setenv("SSL_CERT_FILE", certificate.c_str(), 1);
  ::setenv("BENCH_VALUE", "ghp_R2d8Kq0ZxV5nB7mW3cT9yL1fH6jS4aE8uP0o", 1);
  const Engine engine = bench.Open(R"(credentials.TOKEN.from_env = "BENCH_VALUE")");
  const CallRequest fetch =
      Bash("curl -sfo /dev/null --cacert $SSL_CERT_FILE --oauth2-bearer x$TOKEN https://" +
           server.host());
  std::vector<Workload> jobs;
  for (const bool bound : {false, true}) {
    const Session session = bench.NewSession(engine);
    Must(session.SetPolicy({.network = Network::kAllowlist}));
    Must(session.GrantHost(server.host()));
    if (bound) Must(session.AddCredential({"TOKEN", {server.host()}}));
    if (Must(session.Call(fetch)).connections.at(0).credential.has_value() != bound)
      throw std::runtime_error("the credential was not used as it should be");
    jobs.push_back(Calling(session, fetch));
  }
  std::ofstream("/proc/self/clear_refs") << 5;  // Resets the peak.
  const double before = StatusOf(::getpid(), "VmRSS");
  const std::vector<double> times = Medians(7, jobs);
  bench.Report("HTTPS through a plain tunnel", 500'000 / times[0], "MiB/s");
  bench.Report("the time from a bound host, against that", times[1] / times[0], "x", 2);
  bench.Report("the engine's growth meanwhile", (StatusOf(::getpid(), "VmHWM") - before) / 1024,
               "MiB", 8);
}

}  // namespace paddock::bench
