// Each test runs again in a network namespace of its own, which has a test host and no way out.
#include <netinet/in.h>
#include <poll.h>

#include <csignal>

#include "events/src/base/io.h"
#include "sandbox/src/backends/recipe.h"
#include "tests/sandbox/network/fixture.h"

namespace paddock {
namespace {

using testing::HasSubstr;
using enum Network;

constexpr const char* kTestHost = "192.0.2.10";

// Its arguments: a directory, the test host, and the command.
constexpr const char* kIsolation = R"sh(
  [ "$(id -u)" = 0 ] || user=--map-root-user
  echo 'nameserver 127.0.0.53' >"$1/resolv.conf"
  exec unshare $user --net --mount sh -ec '
    ip link set lo up
    ip address add "$2" dev lo
    echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start
    mount --bind "$1/resolv.conf" /etc/resolv.conf
    shift 2
    exec env PADDOCK_TEST_IN_NAMESPACE=1 "$@"' sh "$@")sh";

// Says that every name is the test host.
void AnswerDns(const std::stop_token& stop, const Fd& socket) {
  using std::string_literals::operator""s;
  while (!stop.stop_requested()) {
    pollfd readable{.fd = socket.get(), .events = POLLIN};
    if (::poll(&readable, 1, 20) != 1) continue;
    std::string message(512, '\0');
    sockaddr client{};
    socklen_t size = sizeof client;
    message.resize(::recvfrom(socket.get(), message.data(), message.size(), 0, &client, &size));
    message[2] = '\x85';  // An authoritative response.
    if (message.ends_with("\0\1\0\1"s)) {
      message[7] = 1;  // One answer, of type A.
      message += "\xc0\x0c\0\1\0\1\0\0\0\0\0\4\xc0\0\2\x0a"s;
    }
    ::sendto(socket.get(), message.data(), message.size(), 0, &client, size);
  }
}

// The slirp4netns processes that this one has started.
std::vector<pid_t> Helpers() {
  std::vector<pid_t> helpers;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const std::string status = ReadFile(entry.path() / "status", 65536).value_or("");
    if (status.starts_with("Name:\tslirp4netns\n") &&
        status.find(Cat("\nPPid:\t", ::getpid(), '\n')) != std::string::npos) {
      helpers.push_back(std::stoi(entry.path().filename()));
    }
  }
  return helpers;
}

class InNamespace : public NetworkFixture {
 protected:
  void SetUp() override {
    if (!CanOpenTun()) GTEST_SKIP() << "this user may not open /dev/net/tun";
    if (!Inside()) NetworkFixture::SetUp();
  }

  static bool Inside() { return std::getenv("PADDOCK_TEST_IN_NAMESPACE") != nullptr; }

  // False in the outer process, which has then run this test inside and checked its verdict.
  bool Isolate(const std::vector<std::string>& wrapper = {}) const {
    if (Inside()) return true;
    const auto& test = *testing::UnitTest::GetInstance()->current_test_info();
    std::vector<std::string> arguments = {root.path(), kTestHost};
    arguments.insert(arguments.end(), wrapper.begin(), wrapper.end());
    arguments.push_back(fs::read_symlink("/proc/self/exe"));
    arguments.push_back(Cat("--gtest_filter=", test.test_suite_name(), '.', test.name()));
    EXPECT_THAT(Unconfined(kIsolation, arguments),
                testing::AllOf(testing::Not(testing::StartsWith("failed: ")),
                               HasSubstr("[  PASSED  ] 1 test")));
    return false;
  }

  void ExpectNamesToResolve(const Confinement& confinement) const {
    const Fd resolver = Must(ListenAt(HostSocket, SOCK_DGRAM, {"127.0.0.53", 53}));
    const std::jthread dns(AnswerDns, std::cref(resolver));
    const TestServer host(TestServer::Saying("reached"), {kTestHost, 80});

    const Execution result = Bash(confinement, "curl -sS http://www.example.test/");

    EXPECT_EQ(result.stdout_text, "reached") << result.stderr_text;
    EXPECT_THAT(result.sandbox.denials, testing::IsEmpty());
  }
};
INSTANTIATE_FOR_EACH_BACKEND(InNamespace);

TEST_P(InNamespace, OutboundIsReadyForEveryNewSessionUnderLoad) {
  if (!Isolate()) return;
  const TestServer host(TestServer::Saying("reached"), {kTestHost});
  const auto spin = [](const std::stop_token& stop) {
    while (!stop.stop_requested()) continue;
  };
  const std::jthread load[] = {std::jthread(spin), std::jthread(spin)};

  int reached = 0;
  for (int i = 0; i < 40; ++i) {
    const Execution result =
        Bash(Under(kOutbound, {}, Cat("session", i)), "curl -sS " + host.url());
    if (result.stdout_text == "reached") ++reached;
  }

  EXPECT_EQ(reached, 40);
  EXPECT_TRUE(Eventually([] { return Helpers().size() <= 8; }));
  EXPECT_EQ(Bash(Under(kOff), "curl -s " + host.url()).stdout_text, "");
}

TEST_P(InNamespace, OutboundDoesNotReachTheEnginesLoopback) {
  if (!Isolate()) return;
  const TestServer server(TestServer::Saying("reached"));
  const Fd datagrams = Must(ListenAt(HostSocket, SOCK_DGRAM, server.address()));
  const std::string script = Cat("port=", server.address().port, R"sh(
      gateway=$(ip route show default | cut -d' ' -f3)
      for address in 127.0.0.1 $gateway ${gateway%.*}.3; do
        curl -sm 1 http://$address:$port/
        echo >/dev/udp/$address/$port
      done
      python3 -c "from socket import *
out = socket(AF_INET, SOCK_DGRAM)
out.setsockopt(SOL_SOCKET, SO_BINDTODEVICE, b'tap0')
out.sendto(b'past the loopback route', ('127.0.0.1', $port))"
      echo $gateway)sh");

  EXPECT_EQ(Bash(Under(kOutbound), script).stdout_text, "198.19.213.2\n");
  // The helper works in order, so once this is answered it has dealt with all of the above.
  const TestServer host(TestServer::Saying("reached"), {kTestHost});
  EXPECT_EQ(Bash(Under(kOutbound), "curl -s " + host.url()).stdout_text, "reached");
  EXPECT_EQ(server.connections(), 0);
  char byte = 0;
  EXPECT_EQ(::recv(datagrams.get(), &byte, 1, 0), -1);
  EXPECT_EQ(Bash(Under(kHost), "curl -s " + server.url()).stdout_text, "reached");
}

TEST_P(InNamespace, OutboundUsesAResolverOnTheEnginesLoopback) {
  if (Isolate()) ExpectNamesToResolve(Under(kOutbound));
}

// As under systemd, though cut off from the real host's mounts by Isolate.
TEST_P(InNamespace, SharedMountsAreLeftAsTheyWere) {
  if (!Isolate({"sh", "-ec", R"(
        mount -t tmpfs outer "$1"; mkdir "$1/inner"; mount -t tmpfs inner "$1/inner"
        mount --make-rshared /; shift; exec "$@")",
                "sh", root.Make("volume")})) {
    return;
  }
  const std::string before = Get("/proc/self/mountinfo");
  ASSERT_THAT(before, testing::ContainsRegex("/volume/inner [^ ]+ shared:"));

  EXPECT_TRUE(sandbox.Diagnose().ok);
  for (const Network level : {kOff, kAllowlist, kHost}) {
    EXPECT_EQ(Bash(Under(level), "true").exit_code, 0);
  }
  ExpectNamesToResolve(Under(kOutbound));

  EXPECT_EQ(Get("/proc/self/mountinfo"), before);
}

TEST_P(InNamespace, OutboundWorksWithoutPrivileges) {
  if (Isolate({"unshare", "--map-user=1000", "--map-group=1000"})) {
    ExpectNamesToResolve(Under(kOutbound));
  }
}

TEST_P(InNamespace, TheProxyReachesAPublicAddressByItsListedName) {
  if (Isolate()) ExpectNamesToResolve(Under(kAllowlist, {"*.example.test:80"}));
}

TEST_P(InNamespace, AHelperThatDiedIsReplacedAndNoneOutlivesTheSandbox) {
  if (!Isolate()) return;
  const TestServer host(TestServer::Saying("reached"), {kTestHost});
  const Process job = Job(Under(kOutbound), "echo >started; sleep 60");
  AwaitLine("started");
  ASSERT_EQ(Helpers().size(), 1U);
  EXPECT_EQ(Get(Cat("/proc/", Helpers().front(), "/environ")), "");

  ::kill(Helpers().front(), SIGKILL);
  ASSERT_TRUE(Eventually([] { return Helpers().empty(); }));

  EXPECT_EQ(Bash(Under(kOutbound), "curl -s " + host.url()).stdout_text, "reached");
  sandbox = Must(Sandbox::Create({}));
  EXPECT_THAT(Helpers(), testing::IsEmpty());
}

TEST_P(InNamespace, WithoutNamespacesOnlyOutboundRunsNothing) {
  if (!Isolate({"unshare", "--map-root-user", "sh", "-ec",
                R"(echo 0 >/proc/sys/user/max_net_namespaces; exec "$@")", "sh"})) {
    return;
  }
  const TestServer host(TestServer::Saying("reached"), {kTestHost});

  EXPECT_EQ(Bash(Under(kOff), "curl -s " + host.url()).stdout_text, "");
  EXPECT_EQ(Bash(Under(kHost), "curl -s " + host.url()).stdout_text, "reached");
  const Confinement listed = Under(kAllowlist, {host.host()});
  if (Machine::Detect().landlock_abi >= 4) {
    EXPECT_EQ(Bash(listed, "curl -s " + host.url()).stdout_text, "reached");
  } else {
    EXPECT_THAT(sandbox.Run({.argv = {"touch", "ran"}}, listed),
                FailsWith(Code::kSandboxUnavailable, "Linux 6.7"));
  }
  EXPECT_THAT(sandbox.Run({.argv = {"touch", "ran"}}, Under(kOutbound)),
              FailsWith(Code::kSandboxUnavailable, "limit on namespaces"));
  EXPECT_FALSE(exists(workspace / "ran"));
}

}  // namespace
}  // namespace paddock
