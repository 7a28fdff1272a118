// What the wider kinds of confinement cost.
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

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

// Answers each connection with 500 MiB.
class LargeFileServer {
 public:
  LargeFileServer() {
    socklen_t size = sizeof address_;
    auto* const address = reinterpret_cast<sockaddr*>(&address_);
    if (::bind(listener_, address, size) != 0 || ::listen(listener_, 1) != 0 ||
        ::getsockname(listener_, address, &size) != 0) {
      throw std::runtime_error("cannot listen on the loopback");
    }
    thread_ = std::thread([this] {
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
  static void Answer(int client) {
    constexpr std::string_view kHead = "HTTP/1.1 200 OK\r\nContent-Length: 524288000\r\n\r\n";
    std::string piece(1 << 20, 'x');
    ::recv(client, piece.data(), piece.size(), 0);
    ::send(client, kHead.data(), kHead.size(), MSG_NOSIGNAL);
    for (int i = 0; i < 500; ++i) ::send(client, piece.data(), piece.size(), MSG_NOSIGNAL);
  }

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

}  // namespace paddock::bench
