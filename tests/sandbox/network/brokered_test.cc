// A session's loopback where there is no network namespace.
#include "tests/sandbox/fixture.h"
#include "tests/sandbox/network/peers.h"

namespace paddock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// `attempt` prints "ok" or the name of the error.
constexpr const char* kPrelude = R"(
import errno, os, select, socket as s, time
def attempt(step):
    try: step(); print("ok", end=" ")
    except OSError as error: print(errno.errorcode[error.errno], end=" ")
def server(host="127.0.0.1", port=0, family=s.AF_INET, backlog=9):
    made = s.socket(family); made.bind((host, port)); made.listen(backlog); return made
def call(port, host="127.0.0.1"): return s.create_connection((host, port))
)";

class Brokered : public BackendWorld {
 protected:
  void SetUp() override {
    BackendWorld::SetUp();
    machine.network_namespaces = false;
    if (machine.landlock_abi < 4) GTEST_SKIP() << "this kernel's Landlock does not govern TCP";
  }
  Command Python(const std::string& script) const {
    return {.argv = {"python3", "-c", Cat(kPrelude, "HOSTS = ", port, "\n", script)},
            .timeout = std::chrono::seconds(120)};
  }
  std::string Printed(const std::string& script) {
    const Execution execution = Must(executor().Execute(Python(script), confinement));
    return execution.stdout_text + execution.stderr_text;
  }

  TestServer hosts{TestServer::Saying("the host's")};
  const std::uint16_t port = hosts.address().port;
};
PADDOCK_ON_EACH_BACKEND(Brokered);

TEST_P(Brokered, ACommandTalksToItsOwnServerAndSeesTheEnd) {
  const Execution execution = Must(executor().Execute(Python(R"(
own = server("0.0.0.0"); client = call(own.getsockname()[1], "localhost")
attempt(lambda: client.connect(own.getsockname()))
client.send(b"hello"); client.close()
print(own.getsockname()[0], own.accept()[0].makefile().read()))"),
                                                      confinement));

  EXPECT_THAT(execution, RanClean());
  EXPECT_EQ(execution.stdout_text, "EISCONN 127.0.0.1 hello\n");
  EXPECT_THAT(execution.sandbox.gaps, testing::Contains("shared-ports"));
}

TEST_P(Brokered, AServerOfBothFamiliesAnswersAtBothAddresses) {
  if (!exists(fs::path("/proc/net/if_inet6"))) GTEST_SKIP() << "this kernel has no IPv6";

  EXPECT_EQ(Printed(R"(
both = s.create_server(("::", 0), family=s.AF_INET6, dualstack_ipv6=True)
for host in ("127.0.0.1", "::1", "::"):
    call(both.getsockname()[1], host).sendall(host.encode())
    print(both.accept()[0].recv(9).decode(), end=" ")
four = server(); attempt(lambda: call(four.getsockname()[1], "::1"))
attempt(lambda: call(HOSTS, "::1")))"),
            "127.0.0.1 ::1 :: ECONNREFUSED ECONNREFUSED ");
  EXPECT_EQ(hosts.connections(), 0);
}

TEST_P(Brokered, NoWayLeadsToTheHostsServer) {
  for (const bool witness : {true, false}) {
    Restart();
    options.witness = witness;
    EXPECT_EQ(Printed(R"(
there = ("127.0.0.1", HOSTS)
attempt(lambda: call(HOSTS)); attempt(lambda: call(HOSTS, "0.0.0.0"))
attempt(lambda: s.socket().sendto(b"x", s.MSG_FASTOPEN, there))
attempt(lambda: s.socket().sendmsg([b"x"], [], s.MSG_FASTOPEN, there))
attempt(lambda: s.socket().setsockopt(s.IPPROTO_TCP, 30, 1))
attempt(lambda: s.socket(proto=262))
own = server(); used = call(own.getsockname()[1])
import ctypes; ctypes.CDLL(None).connect(used.fileno(), bytes(16), 16)
attempt(lambda: used.connect(there))
)"),
              "ECONNREFUSED ECONNREFUSED ENOTSUP ENOTSUP ENOPROTOOPT EPROTONOSUPPORT EISCONN ");
  }
  EXPECT_EQ(hosts.connections(), 0);
  confinement.network = Network::kHost;
  EXPECT_EQ(Printed("attempt(lambda: call(HOSTS))"), "ok ");
}

TEST_P(Brokered, NoDatagramLeaves) {
  const Fd receiver = Must(ListenAt(HostSocket, SOCK_DGRAM, {"127.0.0.1"}));
  const std::string send = Cat("attempt(lambda: s.socket(type=s.SOCK_DGRAM).sendto(b'x', ",
                               "('127.0.0.1', ", BoundPort(receiver.get()), ")))");
  char byte = 0;

  EXPECT_EQ(Printed(send), "EINVAL ");
  EXPECT_EQ(::recv(receiver.get(), &byte, 1, 0), -1);
  confinement.network = Network::kHost;
  EXPECT_EQ(Printed(send), "ok ");
  EXPECT_EQ(::recv(receiver.get(), &byte, 1, 0), 1);
}

TEST_P(Brokered, ItCannotStandInForAServerOfTheHosts) {
  const std::uint16_t down = TestServer(TestServer::Echo).address().port;
  const std::string bind = Cat("attempt(lambda: server(port=", down, "))\n");
  EXPECT_EQ(Printed(bind), "ok ");

  Restart();
  options.reserved_ports = {down};
  EXPECT_EQ(Printed(bind + R"(
attempt(lambda: server(port=HOSTS)); attempt(lambda: server("127.0.0.2", HOSTS))
attempt(lambda: s.socket().setsockopt(s.SOL_SOCKET, s.SO_REUSEPORT, 1))
attempt(lambda: s.socket().setsockopt(s.SOL_SOCKET, s.SO_BINDTODEVICE, b""))
unbound = s.socket(); unbound.listen(); print(unbound.getsockname()[0]))"),
            "EADDRINUSE EADDRINUSE EADDRINUSE ENOPROTOOPT EPERM 127.0.0.1\n");
}

TEST_P(Brokered, APortThatItGaveUpIsNoLongerItsOwn) {
  Process job = executor().Start(Python(R"(
own = server(); port = own.getsockname()[1]; own.shutdown(s.SHUT_RDWR)
open("next", "w").write(str(port)); os.rename("next", "port"); time.sleep(600))"),
                                 confinement, {.on_end = [](const Result<Execution>&) {}});
  job.Release();
  ASSERT_TRUE(Eventually([&] { return exists(workspace / "port"); }));
  const auto freed = static_cast<std::uint16_t>(std::stoi(Get(workspace / "port")));
  const TestServer successor(TestServer::Echo, {"127.0.0.1", freed});

  EXPECT_EQ(Printed(Cat("attempt(lambda: call(", freed, "))")), "ECONNREFUSED ");
  EXPECT_EQ(successor.connections(), 0);
}

TEST_P(Brokered, AConnectionThatWaitsHoldsUpNoOtherCall) {
  EXPECT_EQ(Printed(R"(
import threading
full = server(backlog=0); first = call(full.getsockname()[1])
waiter = threading.Thread(target=call, args=[full.getsockname()[1]]); waiter.start()
other = server(); attempt(lambda: call(other.getsockname()[1])); open("file", "w")
print(waiter.is_alive()); full.accept(); waiter.join())"),
            "ok True\n");
}

TEST_P(Brokered, ManySocketsAndRetriesWork) {
  EXPECT_EQ(Printed(R"(
for _ in range(2000): s.socket().close()
probe = s.socket(); probe.bind(("127.0.0.1", 0)); free = probe.getsockname(); probe.close()
client = s.socket(); attempt(lambda: client.connect(free))
own = server(*free); attempt(lambda: client.connect(free))
own.close(); attempt(lambda: call(free[1])))"),
            "ECONNREFUSED ok ECONNREFUSED ");
}

TEST_P(Brokered, ADenialNamesTheHost) {
  EXPECT_THAT(Bash(": </dev/tcp/packages.invalid/443").sandbox.denials,
              ElementsAre(Denial{.op = Op::kConnect, .host = "packages.invalid"}));
  EXPECT_THAT(Bash("getent ahosts localhost"), RanClean());
}

TEST_P(Brokered, WithoutAListenerTheAllowListRunsNothing) {
  machine.seccomp_listener = false;
  EXPECT_THAT(Printed("s.socket()"), HasSubstr("Permission denied"));

  confinement.network = Network::kAllowlist;
  EXPECT_THAT(Try("touch ran"), FailsWith(Code::kSandboxUnavailable, "listener"));
  EXPECT_FALSE(exists(workspace / "ran"));
}

TEST(LoopbackPorts, AreThoseThatPatternsAndProxiesName) {
  EXPECT_THAT(LoopbackPorts(std::vector<std::string>{"127.0.0.1:5000", "[::1]:80", "localhost",
                                                     "example.org:443", "*.example.org:1",
                                                     "http://localhost:3128/", ""}),
              ElementsAre(5000, 80, 3128));
}

}  // namespace
}  // namespace paddock
